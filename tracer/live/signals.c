#include "tracer/live/signals.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "stctrace/clock.h"

/* How late the front may be in telling of a signal that the whole process group got. */
#define SAME_SIGNAL_TIME (2 * SECOND)

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};

bool signals_take_over(struct signals *signals, struct live_front front, bool stay_running,
                       struct failure *failure)
{
    sigset_t taken;
    sigfillset(&taken);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&taken, faults[i]);
    if (!stay_running && signals->interruption != INTERRUPTION_AND_STOPS_IGNORED) {
        sigdelset(&taken, SIGTSTP);
        sigdelset(&taken, SIGTTIN);
        sigdelset(&taken, SIGTTOU);
    }
    signals->front = front;
    sigprocmask(SIG_BLOCK, &taken, &signals->original_mask);
    /* While SIGCHLD is ignored, the kernel sends none for a stop. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->original_child_action);
    signals->fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
    return signals->fd >= 0 || FAIL(failure, "cannot watch for signals: %m");
}

void signals_restore(const struct signals *signals)
{
    sigaction(SIGCHLD, &signals->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

/* Returns false for a signal that is to be ignored. */
static bool note_ending(struct signals *signals, int number)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (number == endings[i] && signals->interruption >= INTERRUPTION_IGNORED)
            return false;
        if (number == endings[i])
            signals->interrupted = number;
    }
    return number != SIGTSTP || signals->interruption != INTERRUPTION_AND_STOPS_IGNORED;
}

static void read_own(struct signals *signals)
{
    struct signalfd_siginfo infos[8];
    ssize_t size;
    do {
        size = read(signals->fd, infos, sizeof infos);
        for (ssize_t i = 0; i < size / (ssize_t)sizeof infos[0]; i++) {
            if (infos[i].ssi_signo == SIGCHLD)
                continue;
            signals->received_at[infos[i].ssi_signo] = clock_nanoseconds(CLOCK_MONOTONIC);
            note_ending(signals, (int)infos[i].ssi_signo);
        }
    } while (size == sizeof infos);
}

/*
 * A signal that reached the tracer as well as the front went to the process group, as Ctrl-C does.
 * A program in that group has it already.
 */
static void pass_on(struct signals *signals, pid_t program, int number)
{
    int64_t received_at = signals->received_at[number];
    signals->received_at[number] = 0;
    bool to_group =
        received_at && clock_nanoseconds(CLOCK_MONOTONIC) - received_at < SAME_SIGNAL_TIME;
    if (note_ending(signals, number) && program && !(to_group && getpgid(program) == getpgrp()))
        kill(program, number);
}

static void read_relayed(struct signals *signals, pid_t program)
{
    unsigned char numbers[64];
    ssize_t count = recv(signals->front.socket, numbers, sizeof numbers, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
        signals->front.pid = 0;
        signals->interrupted = SIGHUP;
    }
    read_own(signals);
    for (ssize_t i = 0; i < count; i++)
        if (numbers[i] < NSIG)
            pass_on(signals, program, numbers[i]);
}

void signals_wait(struct signals *signals, pid_t program, int64_t timeout)
{
    struct pollfd sources[] = {
        {.fd = signals->fd, .events = POLLIN},
        {.fd = signals->front.pid ? signals->front.socket : -1, .events = POLLIN},
        {.fd = signals->console_input ? signals->console_input : -1, .events = POLLIN},
    };
    struct timespec limit = {timeout / SECOND, timeout % SECOND};
    if (ppoll(sources, COUNT_OF(sources), &limit, NULL) <= 0)
        return;
    if (sources[1].revents)
        read_relayed(signals, program);
    else
        read_own(signals);
}

void signals_mirror_stop(struct signals *signals, bool stopped)
{
    if (signals->front.pid && signals->front_stopped != stopped &&
        signals->interruption != INTERRUPTION_AND_STOPS_IGNORED)
        kill(signals->front.pid, stopped ? SIGSTOP : SIGCONT);
    signals->front_stopped = stopped;
}
