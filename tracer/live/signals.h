/* The signals that are sent to stctrace itself, and what the launched program gets of them. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "stctrace/failure.h"
#include "tracer/live/live.h"

struct signals {
    int fd;
    struct live_front front;
    int console_input; /* Also ends a wait when it can be read; 0 if there is none. */
    bool front_stopped;
    enum interruption interruption;
    int interrupted; /* The signal with which the user has asked for an end, or 0. */
    int64_t received_at[NSIG];

    /* As stctrace inherited them, and as the command is to. */
    sigset_t original_mask;
    struct sigaction original_child_action;
};

/* With `stay_running`, not even Ctrl-Z stops the tracer, since the program could not act on it. */
bool signals_take_over(struct signals *signals, struct live_front front, bool stay_running,
                       struct failure *failure);
void signals_restore(const struct signals *signals);

/* Sleeps until a tracee or a signal wants attention, then deals with the signals. */
void signals_wait(struct signals *signals, pid_t program, int64_t timeout);

/* Shows the user's shell that the job has stopped, or runs again. */
void signals_mirror_stop(struct signals *signals, bool stopped);
