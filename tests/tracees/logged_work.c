/*
 * Moves a known number of bytes to and from the files "first", "b,) = <b>" and "sub/c", through a
 * thread, a fork, a vfork with an exec, duplicates and a copy call. The argument is the folder to
 * work in; without one, it is the child that writes a piece to its standard output.
 */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 50, PIECE = 100 };

static char bytes[PIECE] = "\"quoted\", (bracketed) = 1\n\xff";

static void moved(ssize_t count)
{
    if (count != PIECE)
        _exit(1);
}

static void *read_rounds(void *fd)
{
    for (int i = 0; i < ROUNDS; i++) {
        char piece[PIECE];
        moved(pread(*(int *)fd, piece, PIECE, i * PIECE));
    }
    return NULL;
}

static void run_child_on(int fd, char *program)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
    pid_t child;
    if (posix_spawn(&child, program, &actions, NULL, (char *[]){program, NULL}, environ))
        _exit(1);
    waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        moved(write(STDOUT_FILENO, bytes, PIECE));
        return 0;
    }
    if (chdir(argv[1]) != 0)
        return 1;
    int flags = O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC;
    int a = open("first", flags, 0600), b = open("b,) = <b>", flags, 0600);
    for (int i = 0; i < ROUNDS; i++)
        moved(write(a, bytes, PIECE));

    pthread_t thread;
    pthread_create(&thread, NULL, read_rounds, &a);
    for (int i = 0; i < ROUNDS; i++)
        moved(writev(b, &(struct iovec){bytes, PIECE}, 1));
    pthread_join(thread, NULL);

    mkdir("sub", 0700);
    if (fork() == 0) {
        int c = chdir("sub") == 0 ? open("c", flags, 0600) : -1;
        moved(sendfile(c, dup(a), &(off_t){PIECE}, PIECE));
        run_child_on(c, argv[0]);
        return 0;
    }
    int status;
    wait(&status);
    return status != 0;
}
