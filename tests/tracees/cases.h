/* For programs made of named cases that check themselves: `program CASE [ARG]` prints "ok". */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))

static inline _Noreturn void give_up(int line, const char *condition)
{
    dprintf(STDERR_FILENO, "line %d: %s is false (errno %d)\n", line, condition, errno);
    _exit(3);
}

static inline int create_file(const char *name, off_t size)
{
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
    REQUIRE(fd >= 0 && ftruncate(fd, size) == 0);
    return fd;
}

static inline pid_t fork_or_give_up(void)
{
    pid_t child = fork();
    REQUIRE(child >= 0);
    return child;
}

static inline int reap(pid_t child)
{
    int status = 0;
    REQUIRE(waitpid(child, &status, __WALL) == child);
    return status;
}

static inline void *shared_page(void)
{
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    return page;
}

static inline void run_threads(void *(*body)(void *), size_t count)
{
    pthread_t threads[64];
    for (size_t i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, body, (void *)i) == 0);
    for (size_t i = 0; i < count; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

/* Gives one call this answer, in every thread. */
static inline void filter_call(unsigned number, unsigned answer)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, answer),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {LENGTH(code), code};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) ==
            0);
}

struct named_case {
    const char *name;
    void (*run)(void);
};

static char **case_arguments;

static inline int run_named_case(const struct named_case *cases, size_t count, char **argv)
{
    for (size_t i = 0; i < count && argv[1]; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0) {
            case_arguments = argv + 2;
            cases[i].run();
            return puts("ok") < 0;
        }
    }
    fputs("no such case\n", stderr);
    return 2;
}
