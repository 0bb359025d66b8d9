/* The source that traces running programs. */
#pragma once

#include <sys/types.h>

#include "stctrace/memory.h"
#include "stctrace/source.h"
#include "tracer/probe/options.h"

/* The process that the user's shell waits for, where that is not the tracer: see cli/front.c. */
struct live_front {
    pid_t pid;  /* 0 if there is none. */
    int socket; /* It sends one byte for each signal that it gets. */
};

struct live_options {
    char *const *command; /* NULL when attaching. */
    ARRAY(pid_t) pids;
    const char *user;
    ARRAY(const char *) environment; /* NAME=VALUE sets, and NAME removes. */
    bool no_seccomp, no_patch, attach_filter;
    bool first_tasks_only; /* No output shows children, so follow them only if the filter must. */
    struct live_front front;
    struct probe_options probes;
};

struct tracer;

struct live_outcome {
    int exit_status; /* 126 or 127 if the command could not be run. */
    int fatal_signal;
    struct tracer *lingering; /* Not NULL if tasks remain that cannot run without their tracer. */
};

/* Sends the trace to the consumer, and finishes the consumer. */
bool live_run(const struct live_options *options, struct consumer *consumer,
              struct live_outcome *outcome, struct failure *failure);

/* Lets the calls of the remaining tasks through, unrecorded, until the last of them has gone. */
void live_linger(struct tracer *tracer);
