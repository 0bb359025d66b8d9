/* Makes process, signal and time calls, in an order that does not depend on scheduling. */
#include <linux/capability.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>

#include "tests/tracees/varied.h"

static long buffer[128];

static void ignore(int number)
{
    (void)number;
}

static void signals(void)
{
    sigset_t some, all;
    sigemptyset(&some);
    sigaddset(&some, SIGUSR2);
    sigaddset(&some, SIGALRM);
    sigaddset(&some, SIGRTMIN + 1);
    sigfillset(&all);
    struct sigaction action = {
        .sa_handler = ignore, .sa_mask = all, .sa_flags = SA_RESTART | SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, &(struct sigaction){0});
    signal(SIGALRM, ignore);
    signal(SIGHUP, SIG_IGN);
    sigaction(SIGKILL, &action, &(struct sigaction){0});
    RAW(rt_sigaction, 99, BAD, NULL, 8);
    sigprocmask(SIG_BLOCK, &some, &all);
    RAW(rt_sigprocmask, 7, &some, NULL, 4);
    raise(SIGUSR1);
    raise(SIGALRM);
    kill(getpid(), SIGUSR2);
    kill(getpid(), 0);
    sigqueue(getpid(), SIGRTMIN + 1, (union sigval){.sival_ptr = BAD});
    sigpending(&all);
    sigwaitinfo(&some, (siginfo_t *)buffer);
    sigdelset(&some, SIGUSR2);
    sigsuspend(&some);
    sigtimedwait(&some, (siginfo_t *)buffer, &(struct timespec){0, 5});
    sigtimedwait(&some, NULL, &(struct timespec){0, 5});
    close(signalfd(-1, &some, SFD_CLOEXEC));
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &(stack_t){0});
}

/* SIGCHLD stays blocked, so that it cannot land between different calls in different runs. */
static void children(void)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_SETMASK, &child, NULL);
    int status, pidfd;
    if (fork() == 0)
        _exit(3);
    wait(&status);
    if (fork() == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        __builtin_trap();
    }
    waitid(P_ALL, 0, (siginfo_t *)buffer, WEXITED | WNOWAIT);
    waitpid(-1, &status, __WALL);
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execve("/bin/true",
               (char *[]){"true", "", "an argument of more than thirty-two bytes", NULL},
               (char *[]){"A=b", NULL});
        _exit(1);
    }
    wait(NULL);
    struct clone_args arguments = {.flags = CLONE_PIDFD | CLONE_PARENT_SETTID,
                                   .pidfd = (unsigned long)&pidfd,
                                   .parent_tid = (unsigned long)&status,
                                   .exit_signal = SIGCHLD};
    if (RAW(clone3, &arguments, sizeof arguments) == 0)
        RAW(exit, 0);
    wait(&status);
    RAW(clone3, NULL, 0);
    RAW(clone, CLONE_THREAD | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID, NULL, &status, &status,
        &status);
    waitpid(-1, &status, WNOHANG | WUNTRACED);
    RAW(execve, "missing", NULL, NULL);
    RAW(execve, "missing", BAD, (char *[]){NULL});
    RAW(execveat, 99, "x", (char *[]){"x", BAD, NULL}, (char *[]){"A", "B", NULL}, 0x1000);
    unshare(CLONE_FILES | CLONE_FS);
    sigwaitinfo(&child, NULL);
}

static void settings(void)
{
    cpu_set_t cpus;
    prctl(PR_SET_NAME, "a name that is too long");
    prctl(PR_GET_NAME, buffer);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_GET_PDEATHSIG, buffer);
    prctl(PR_GET_DUMPABLE);
    prctl(PR_SET_DUMPABLE, 1);
    prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN);
    prctl(PR_CAPBSET_READ, 60);
    prctl(PR_GET_SECUREBITS);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_KILL, 0, 0);
    prctl(PR_SET_TIMERSLACK, 1000);
    prctl(999, 1, 2, 3, 4);
    personality(0xffffffff);
    RAW(capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, buffer);
    RAW(capget, &(struct __user_cap_header_struct){0, 0}, NULL);
    getrlimit(RLIMIT_NOFILE, (struct rlimit *)buffer);
    RAW(getrlimit, RLIMIT_AS, buffer);
    RAW(setrlimit, 99, &(struct rlimit){2048, 1024});
    getpriority(PRIO_PROCESS, 0);
    RAW(ioprio_get, 1, 0);
    RAW(ioprio_set, 1, 0, 2 << 13 | 4);
    sched_getaffinity(0, sizeof cpus, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    sched_getscheduler(0);
    sched_getparam(0, (struct sched_param *)buffer);
    sched_get_priority_max(SCHED_FIFO);
    RAW(sched_getattr, 0, buffer, 48, 0);
    sched_yield();
    getresuid((uid_t *)buffer, (uid_t *)buffer + 1, (uid_t *)buffer + 2);
    IGNORE(setreuid(-1, -1));
    IGNORE(getgroups(0, NULL));
    IGNORE(getgroups(64, (gid_t *)buffer));
    uname((struct utsname *)buffer);
    IGNORE(getrandom(buffer, 0, GRND_NONBLOCK));
    RAW(membarrier, 0, 0, 0);
    RAW(get_mempolicy, buffer, buffer + 1, 65, NULL, 0);
}

static void waits(void)
{
    int word = 1;
    struct timespec brief = {0, 1000};
    RAW(futex, &word, FUTEX_WAIT_PRIVATE, 1, &brief);
    RAW(futex, &word, FUTEX_WAKE, 0x7fffffff);
    RAW(futex, &word, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, 0, NULL, NULL, ~0U);
    RAW(futex, &word, FUTEX_WAKE_BITSET, 1, NULL, NULL, 5);
    RAW(futex, &word, FUTEX_CMP_REQUEUE_PRIVATE, 1, 2, buffer, 3);
    RAW(futex, &word, FUTEX_WAKE_OP_PRIVATE, 1, 1, buffer,
        FUTEX_OP(FUTEX_OP_SET, 0, FUTEX_OP_CMP_GT, 1));
    RAW(futex, &word, FUTEX_UNLOCK_PI);
    RAW(futex, &word, 77, 1, 2, 3, 4);
    RAW(nanosleep, &brief, buffer);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &brief, NULL);
    RAW(clock_getres, CLOCK_BOOTTIME, buffer);
    RAW(clock_gettime, 99, buffer);
    RAW(clock_getres, -6, buffer);
    RAW(gettimeofday, NULL, buffer);
    alarm(0);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {100, 0}}, (struct itimerval *)buffer);
    timer_t timer;
    timer_create(CLOCK_REALTIME,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL,
                                    .sigev_signo = SIGUSR1,
                                    .sigev_value.sival_ptr = BAD},
                 &timer);
    timer_gettime(timer, (struct itimerspec *)buffer);
    timer_delete(timer);
    timerfd_settime(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK), TFD_TIMER_ABSTIME,
                    &(struct itimerspec){{1, 2}, {3, 4}}, NULL);
}

int main(void)
{
    signals();
    children();
    settings();
    waits();
    return 0;
}
