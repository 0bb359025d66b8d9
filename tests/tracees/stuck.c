/* Threads that block for good, each in another way. It prints the id of the one that has the mutex.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;

static void *own(void *unused)
{
    pthread_mutex_lock(&mutex);
    printf("%d\n", gettid());
    fflush(stdout);
    pthread_barrier_wait(&locked);
    sleep(100000);
    return unused;
}

static void *contend(void *unused)
{
    pthread_mutex_lock(&mutex);
    return unused;
}

static void *receive(void *socket)
{
    char byte;
    recv(*(int *)socket, &byte, 1, 0);
    return NULL;
}

int main(void)
{
    pthread_t owner, other;
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pthread_barrier_init(&locked, NULL, 2);
    pthread_create(&owner, NULL, own, NULL);
    pthread_barrier_wait(&locked);
    for (int i = 0; i < 3; i++)
        pthread_create(&other, NULL, contend, NULL);
    pthread_create(&other, NULL, receive, &ends[0]);
    return pthread_join(owner, NULL);
}
