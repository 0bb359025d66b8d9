/*
 * Writes one word to standard output from each of several kinds of stack.
 * usage: call_chain [LIBRARY FUNCTION]...
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT_APART __attribute__((noinline, used))

static volatile int after_call; /* Work after a call keeps it from becoming a jump. */

static inline __attribute__((always_inline)) void say_inline(const char *word)
{
    after_call = (int)write(STDOUT_FILENO, word, strlen(word)); /* The line of the write. */
}

KEPT_APART void say(const char *word)
{
    say_inline(word); /* The line of the inlined call. */
    after_call++;
}

KEPT_APART void recurse(int depth, const char *word)
{
    if (depth > 1)
        recurse(depth - 1, word);
    else
        say(word);
    after_call++;
}

KEPT_APART void on_signal(int number)
{
    say("handler");
    after_call = number;
}

KEPT_APART void be_interrupted(void)
{
    static char other_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    after_call++;
}

KEPT_APART void *in_thread(void *unused)
{
    prctl(PR_SET_NAME, "worker");
    say("thread");
    after_call++;
    return unused;
}

/* The vDSO cannot answer for this clock, so it makes the system call. */
KEPT_APART void ask_the_vdso(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    after_call++;
}

KEPT_APART void in_child(void)
{
    if (fork() == 0) {
        say("child");
        _exit(0);
    }
    wait(NULL);
    after_call++;
}

#ifndef WITHOUT_LIBRARIES
KEPT_APART void call_library(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*function)(void) = library ? (void (*)(void))dlsym(library, name) : NULL;
    if (!function)
        abort();
    if (getenv("REMOVE_LIBRARY"))
        unlink(path);
    function();
    dlclose(library);
    after_call++;
}
#else
#define call_library(path, name) ((void)(path), (void)(name))
#endif

int main(int count, char **words)
{
    recurse(3, "plain");
    recurse(2000, "deep");
    be_interrupted();
    ask_the_vdso();
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    in_child();
    for (int i = 1; i + 1 < count; i += 2)
        call_library(words[i], words[i + 1]);
    return 0;
}
