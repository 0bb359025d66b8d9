/* Things that a careless tracer changes, or miscounts. */
#include <linux/sched.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>

#include "tests/tracees/cases.h"

static void write_bytes(const char *name, size_t size)
{
    static const char zeros[4096];
    int fd = create_file(name, 0);
    REQUIRE(write(fd, zeros, size) == (ssize_t)size && close(fd) == 0);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static pid_t start_pestering(int number)
{
    pid_t parent = getpid(), child = fork_or_give_up();
    while (child == 0 && kill(parent, number) == 0)
        usleep(5000);
    if (child == 0)
        _exit(0);
    return child;
}

/* The signals never end, so a wait whose timeout started again with each would not either. */
static void ignored_signals(void)
{
    pid_t child = start_pestering(SIGWINCH);
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    double start = seconds();
    REQUIRE(epoll_wait(epoll_create1(0), &event, 1, 100) == 0);
    REQUIRE(sigtimedwait(&none, NULL, &(struct timespec){0, 100000000}) == -1 && errno == EAGAIN);
    REQUIRE(seconds() - start >= 0.2);
    kill(child, SIGKILL);
    reap(child);
}

static void do_nothing(int number)
{
    (void)number;
}

static void handled_signal(void)
{
    struct epoll_event event;
    signal(SIGUSR1, do_nothing);
    pid_t child = start_pestering(SIGUSR1);
    REQUIRE(epoll_wait(epoll_create1(0), &event, 1, -1) == -1 && errno == EINTR);
    kill(child, SIGKILL);
    reap(child);
}

static void stop_breaks_wait(void)
{
    pid_t child = fork_or_give_up();
    struct epoll_event event;
    if (child == 0)
        _exit(epoll_wait(epoll_create1(0), &event, 1, -1) == -1 && errno == EINTR ? 0 : 1);
    int status = 0;
    do {
        usleep(20000);
        kill(child, SIGSTOP);
        REQUIRE(waitpid(child, &status, WUNTRACED) == child);
        kill(child, SIGCONT);
    } while (WIFSTOPPED(status));
    REQUIRE(status == 0);
}

static atomic_int *interruptions;

static void count_interruption(int number)
{
    (void)number;
    ++*interruptions;
}

static void restarted_read(void)
{
    int ends[2];
    char byte;
    REQUIRE(pipe(ends) == 0);
    interruptions = shared_page();
    signal(SIGUSR1, count_interruption);
    pid_t pest = start_pestering(SIGUSR1), writer = fork_or_give_up();
    while (writer == 0 && *interruptions < 20)
        usleep(1000);
    if (writer == 0)
        _exit(write(ends[1], "x", 1) != 1);
    REQUIRE(read(ends[0], &byte, 1) == 1 && reap(writer) == 0);
    kill(pest, SIGKILL);
    reap(pest);
}

static void untraced_children(void)
{
    struct clone_args arguments = {.flags = CLONE_UNTRACED, .exit_signal = SIGCHLD};
    for (int form = 0; form < 2; form++) {
        long child = form ? syscall(SYS_clone3, &arguments, sizeof arguments)
                          : syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0);
        REQUIRE(child >= 0 && arguments.flags == CLONE_UNTRACED);
        if (child == 0) {
            write_bytes(form ? "second" : "first", 10 + form);
            _exit(0);
        }
        REQUIRE(reap((pid_t)child) == 0);
    }
}

static void own_trace_filter(void)
{
    filter_call(SYS_getppid, SECCOMP_RET_TRACE);
    filter_call(SYS_dup, SECCOMP_RET_TRACE | 7);
    REQUIRE(syscall(SYS_getppid) == -1 && errno == ENOSYS);
    REQUIRE(dup(0) == -1 && errno == ENOSYS);
}

/* The trapped call does not run, although the kernel shows its number as the result. */
static void own_trap_filter(void)
{
    int fd = create_file("trapped", 100);
    char bytes[50];
    signal(SIGSYS, do_nothing);
    REQUIRE(pread(fd, bytes, 7, 0) == 7);
    filter_call(SYS_pread64, SECCOMP_RET_TRAP);
    syscall(SYS_pread64, fd, bytes, sizeof bytes, 0, 0);
}

static void strict_mode(void)
{
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    syscall(SYS_exit, write(STDOUT_FILENO, "ok\n", 3) != 3);
}

static void *exec_writer(void *unused)
{
    REQUIRE(dup2(create_file("kept", 0), 9) == 9 && write(9, "12345", 5) == 5);
    execl("/proc/self/exe", "hazards", "write-to-nine", NULL);
    return unused;
}

static void exec_from_thread(void)
{
    run_threads(exec_writer, 1);
    REQUIRE(false);
}

static void write_to_nine(void)
{
    REQUIRE(write(9, "678", 3) == 3);
}

static void *outlive_leader(void *leader)
{
    pthread_join((pthread_t)leader, NULL);
    while (case_arguments[0] && access(case_arguments[0], F_OK) != 0)
        usleep(1000);
    write_bytes("late", 33);
    exit(puts("ok") < 0);
}

static void leader_exits_first(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, outlive_leader, (void *)pthread_self()) == 0);
    pthread_exit(NULL);
}

/* A parent that is killed inside fork sends no event for its child. */
static void killed_while_forking(void)
{
    REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    for (int round = 0; round < 100; round++) {
        pid_t parent = fork_or_give_up();
        for (int i = 0; parent == 0 && i < 50; i++)
            if (fork() == 0)
                _exit(close(dup(0)));
        if (parent == 0)
            _exit(0);
        usleep((unsigned)round * 17);
        kill(parent, SIGKILL);
        while (wait(NULL) > 0)
            continue;
    }
}

static void not_dumpable(void)
{
    REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
    write_bytes("secret", 21);
}

/* On i386 these take an offset in two registers, and the socket calls go through socketcall. */
static void far_offsets(void)
{
    const off_t far = ((off_t)5 << 30) + 3;
    char bytes[64] = "";
    int fd = create_file("far", 0), ends[2];
    REQUIRE(pwrite(fd, bytes, 40, far) == 40);
    REQUIRE(lseek(fd, far + 10, SEEK_SET) == far + 10 && read(fd, bytes, 20) == 20);
    REQUIRE(ftruncate(fd, 2 * far) == 0 && fcntl(fd, F_SETFL, O_APPEND) == 0);
    REQUIRE(write(fd, bytes, 7) == 7);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[0], bytes, 9) == 9);
}

/* The flag overrules the offset. */
static void append_once(void)
{
    int fd = open(case_arguments[0], O_WRONLY);
    REQUIRE(pwritev2(fd, &(struct iovec){"seven b", 7}, 1, 40, RWF_APPEND) == 7);
}

/* Says "ready", then answers each line from inside waits that the kernel does not restart. */
static void serve(void)
{
    char bytes[64];
    int fd = create_file("served", 1000), poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    REQUIRE(lseek(fd, 600, SEEK_SET) == 600 && dup2(fd, 9) == 9);
    REQUIRE(epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (dprintf(STDOUT_FILENO, "ready\n");; dprintf(STDOUT_FILENO, "served\n")) {
        REQUIRE(epoll_wait(poller, &event, 1, -1) == 1);
        if (read(STDIN_FILENO, bytes, sizeof bytes) <= 0)
            return;
        REQUIRE(read(fd, bytes, 10) == 10 && read(9, bytes, 20) == 20);
        for (int i = 0; i < 5000; i++)
            REQUIRE(pwrite(fd, bytes, 1, 0) == 1);
    }
}

/* Counts each SIGRTMIN until the next signal comes. Of two that wait, the lower is taken first. */
static void count_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigaddset(&set, SIGRTMIN + 1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    write_bytes("ready", 1);
    int count = 0;
    for (; sigwaitinfo(&set, NULL) == SIGRTMIN; count++)
        write_bytes("signalled", 1);
    printf("%d\n", count);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct named_case cases[] = {
        {"ignored-signals", ignored_signals},
        {"handled-signal", handled_signal},
        {"stop-breaks-wait", stop_breaks_wait},
        {"restarted-read", restarted_read},
        {"untraced-children", untraced_children},
        {"own-trace-filter", own_trace_filter},
        {"own-trap-filter", own_trap_filter},
        {"strict-mode", strict_mode},
        {"exec-from-thread", exec_from_thread},
        {"write-to-nine", write_to_nine},
        {"leader-exits-first", leader_exits_first},
        {"killed-while-forking", killed_while_forking},
        {"not-dumpable", not_dumpable},
        {"far-offsets", far_offsets},
        {"append-once", append_once},
        {"serve", serve},
        {"count-signals", count_signals},
    };
    return run_named_case(cases, LENGTH(cases), argv);
}
