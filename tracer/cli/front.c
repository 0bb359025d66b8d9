#include "tracer/cli/front.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/proc/procfs.h"

int end_like(const struct live_outcome *outcome)
{
    if (!outcome->fatal_signal)
        return outcome->exit_status;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, outcome->fatal_signal);
    /* A core file of ours would overwrite the program's, or be taken for it. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(outcome->fatal_signal, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    kill(getpid(), outcome->fatal_signal);
    return 128 + outcome->fatal_signal;
}

static struct live_outcome reap(pid_t tracer)
{
    int status = 0;
    waitpid(tracer, &status, 0);
    if (WIFSIGNALED(status))
        return (struct live_outcome){.fatal_signal = WTERMSIG(status)};
    return (struct live_outcome){.exit_status = WEXITSTATUS(status)};
}

static void relay_signal(int signals, pid_t tracer, int socket)
{
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGCHLD ||
        (info.ssi_signo == SIGCONT && (pid_t)info.ssi_pid == tracer))
        return;
    unsigned char number = (unsigned char)info.ssi_signo;
    send(socket, &number, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static struct live_outcome serve(pid_t tracer, int socket, const sigset_t *blocked)
{
    /* Readers of the command's output must not have to wait for the front as well. */
    socket = dup2(socket, 0);
    struct number_list open = {0};
    if (syscall(SYS_close_range, 1, ~0U, 0) != 0)
        proc_list(getpid(), "fd", &open);
    for (size_t i = 0; i < open.count; i++)
        if (open.items[i] > 0)
            close(open.items[i]);
    free(open.items);
    struct pollfd sources[] = {{socket, POLLIN, 0}, {signalfd(-1, blocked, 0), POLLIN, 0}};
    while (poll(sources, COUNT_OF(sources), -1) < 0 || !sources[0].revents)
        if (sources[1].revents)
            relay_signal(sources[1].fd, tracer, socket);
    struct live_outcome outcome;
    return read(socket, &outcome, sizeof outcome) == sizeof outcome ? outcome : reap(tracer);
}

bool front_split(struct live_options *options, struct failure *failure)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(failure, "cannot make a socket pair: %m");
    sigset_t all, original_mask;
    struct sigaction original_action;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_action);

    pid_t front = getpid(), tracer = fork();
    if (tracer > 0) {
        struct live_outcome outcome = serve(tracer, ends[0], &all);
        _exit(end_like(&outcome));
    }
    if (tracer < 0)
        return FAIL(failure, "cannot start a process: %m");
    /* Killing stctrace ends a launch, filtered tasks and all, but never a process it attached to.
     */
    if (options->command && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != front)
        _exit(1);
    prctl(PR_SET_NAME, "stc-tracer"); /* So that `pkill stctrace` signals the front alone. */
    sigaction(SIGCHLD, &original_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    close(ends[0]);
    options->front = (struct live_front){front, ends[1]};
    return true;
}

void front_release(const struct live_front *front, const struct live_outcome *outcome)
{
    prctl(PR_SET_PDEATHSIG, 0);
    send(front->socket, outcome, sizeof *outcome, MSG_NOSIGNAL);
    close(front->socket);
}

bool front_daemonize(struct live_options *options, bool *is_caller, struct failure *failure)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(failure, "cannot make a socket pair: %m");
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* Yama lets only ancestors attach otherwise. */
    pid_t caller = getpid(), middle = fork();
    if (middle < 0)
        return FAIL(failure, "cannot start a process: %m");
    *is_caller = middle > 0;
    options->caller = (struct live_front){caller, ends[*is_caller]};
    close(ends[!*is_caller]);
    if (*is_caller) {
        /* The command is to find no child that it did not make, nor the signal of its end. */
        sigset_t child_ended;
        sigemptyset(&child_ended);
        sigaddset(&child_ended, SIGCHLD);
        TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
        sigtimedwait(&child_ended, NULL, &(struct timespec){0});
        return true;
    }
    pid_t tracer = fork();
    if (tracer > 0)
        _exit(0);
    if (options->daemon == DAEMON_GROUP)
        setpgid(0, 0);
    else if (options->daemon == DAEMON_SESSION)
        setsid();
    return tracer == 0 || FAIL(failure, "cannot start a process: %m");
}
