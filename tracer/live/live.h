/* The source that traces running programs. */
#pragma once

#include <sys/types.h>

#include "stctrace/memory.h"
#include "stctrace/sink.h"

struct live_options {
    char *const *command; /* NULL when attaching. */
    ARRAY(pid_t) pids;
    const char *user;
    ARRAY(const char *) environment; /* NAME=VALUE sets, and NAME removes. */
    bool no_seccomp, no_patch, attach_filter;
};

struct live_outcome {
    int exit_status; /* 126 or 127 if the command could not be run. */
    int fatal_signal;
};

/*
 * Sends the trace to the sink, and finishes the sink. That may happen before the last task has
 * gone: those that carry the filter cannot run without a tracer.
 */
bool live_run(const struct live_options *options, struct sink *sink, struct live_outcome *outcome,
              struct failure *failure);
