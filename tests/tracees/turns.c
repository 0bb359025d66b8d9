/*
 * Tasks that take strict turns, so that a listing of them has one possible order. They wait for
 * each other, and wake each other, only with calls that the golden listings leave out. Each task
 * adds its id and its name to the file "tasks".
 */
#include <sched.h>
#include <sys/uio.h>

#include "tests/tracees/cases.h"

enum role { MAIN, FIRST, SECOND, ROLES };

static struct board {
    atomic_int ids[ROLES], handled;
} * board;

static int pipes[ROLES][2], roster;

static void put(int fd, const char *text)
{
    REQUIRE(writev(fd, &(struct iovec){(void *)text, strlen(text)}, 1) > 0);
}

static void take_role(enum role role)
{
    static const char *const names[] = {"MAIN", "FIRST", "SECOND"};
    char line[32];
    snprintf(line, sizeof line, "%d %s\n", gettid(), names[role]);
    put(roster, line);
    board->ids[role] = gettid();
}

static void await(const atomic_int *flag)
{
    while (!*flag)
        sched_yield();
}

/* A task that waits for its tracer is in state t, so this one has been let into its call. */
static void await_blocked(enum role role)
{
    char path[32], status[256] = "";
    await(&board->ids[role]);
    snprintf(path, sizeof path, "/proc/%d/stat", board->ids[role]);
    int fd = open(path, O_RDONLY);
    for (; !strstr(status, ") S "); sched_yield())
        REQUIRE(pread(fd, status, sizeof status - 1, 0) > 0);
    close(fd);
}

static void say(const char *word)
{
    REQUIRE(write(STDOUT_FILENO, word, strlen(word)) > 0);
}

static void block(enum role role)
{
    char bytes[16];
    REQUIRE(read(pipes[role][0], bytes, sizeof bytes) > 0);
}

/* The thread then ends. Its id lasts until the tracer has seen that; pthread_join is too early. */
static void wake(enum role role, const char *word)
{
    put(pipes[role][1], word);
    while (tgkill(getpid(), board->ids[role], 0) == 0)
        sched_yield();
}

static void *block_in_role(void *role)
{
    take_role((enum role)(uintptr_t)role);
    block((enum role)(uintptr_t)role);
    return NULL;
}

static pthread_t start_thread(void *(*body)(void *), enum role role)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, (void *)(uintptr_t)role) == 0);
    return thread;
}

/* The first call is cut by the second, and the second by a write. The last one is not cut. */
static void overlapping_calls(void)
{
    start_thread(block_in_role, FIRST);
    await_blocked(FIRST);
    start_thread(block_in_role, SECOND);
    await_blocked(SECOND);
    say("both wait");
    wake(FIRST, "one");
    say("one waits");
    wake(SECOND, "two");
    put(pipes[MAIN][1], "at once");
    block(MAIN);
}

static void on_signal(int number)
{
    say("handler");
    board->handled = number;
}

static void restarted_call(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    pthread_t thread = start_thread(block_in_role, FIRST);
    await_blocked(FIRST);
    say("before");
    pthread_kill(thread, SIGUSR1);
    await(&board->handled);
    await_blocked(FIRST);
    say("after");
    wake(FIRST, "at last");
}

/* A parent hears of its child's end only after the tracer has. */
static void awaited_child(void)
{
    pid_t child = fork_or_give_up();
    if (child == 0) {
        take_role(FIRST);
        await_blocked(MAIN);
        say("child");
        _exit(7);
    }
    await(&board->ids[FIRST]);
    reap(child);
    say("parent");
}

static void killed_in_a_call(void)
{
    siginfo_t info;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    pid_t child = fork_or_give_up();
    if (child == 0)
        block_in_role((void *)FIRST);
    await_blocked(FIRST);
    say("before");
    REQUIRE(kill(child, SIGKILL) == 0 && waitid(P_PID, child, &info, WEXITED) == 0);
    say("after");
}

static void *replace_program(void *unused)
{
    take_role(FIRST);
    await_blocked(MAIN);
    execve("/proc/self/exe", (char *[]){"turns", NULL}, NULL);
    return unused;
}

static void exec_from_a_thread(void)
{
    start_thread(replace_program, FIRST);
    block(MAIN);
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {
        {"overlapping-calls", overlapping_calls},   {"restarted-call", restarted_call},
        {"awaited-child", awaited_child},           {"killed-in-a-call", killed_in_a_call},
        {"exec-from-a-thread", exec_from_a_thread},
    };
    if (argc == 1)
        return puts("ok") < 0;
    board = shared_page();
    roster = open("tasks", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0644);
    for (enum role role = 0; role < ROLES; role++)
        REQUIRE(pipe(pipes[role]) == 0);
    take_role(MAIN);
    return run_named_case(cases, LENGTH(cases), argv);
}
