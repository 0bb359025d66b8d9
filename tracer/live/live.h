/* The source that traces running programs. */
#pragma once

#include <sys/types.h>

#include "stctrace/memory.h"
#include "stctrace/source.h"
#include "tracer/live/tampering.h"
#include "tracer/probe/options.h"
#include "tracer/waits/waits.h"

/* The process that the user's shell waits for, where that is not the tracer: see cli/front.c. */
struct live_front {
    pid_t pid;  /* 0 if there is none. */
    int socket; /* It sends one byte for each signal that it gets. */
};

/* -I: what a signal that asks stctrace to end does. */
enum interruption {
    INTERRUPTION_RELAYED, /* The command gets it, and the trace ends when that does. */
    INTERRUPTION_ENDS,    /* The command gets it too, but stctrace leaves at once and dies of it. */
    INTERRUPTION_IGNORED,
    INTERRUPTION_AND_STOPS_IGNORED,
};

/* -D: how far the tracer keeps away from the process that the user started. */
enum daemon_form { DAEMON_NONE, DAEMON_GRANDCHILD, DAEMON_GROUP, DAEMON_SESSION };

struct live_options {
    const struct mechanism *mechanism; /* NULL for ptrace. */
    char *const *command;              /* NULL when only attaching. */
    const char *command_name;          /* Its argv[0], if that is to differ. */
    bool scripts_need_interpreter;     /* A text file with no #! line is not given to /bin/sh. */
    ARRAY(pid_t) pids;
    bool tree;                           /* Their descendants too. */
    int64_t duration;                    /* Of the trace; 0 if there is no limit. */
    struct earlier_waits *earlier_waits; /* Filled before the trace starts. */
    const char *user;
    ARRAY(const char *) environment; /* NAME=VALUE sets, and NAME removes. */
    bool no_seccomp, no_patch, attach_filter;
    bool first_tasks_only; /* No output shows children, so follow them only if the filter must. */
    bool detach_on_exec, kill_on_exit;
    bool skips_refusals; /* One process that cannot be attached to does not cost the others. */
    enum interruption interruption;
    enum daemon_form daemon;
    struct live_front front;
    struct live_front caller; /* With -D, the process that runs the command once it gets a byte. */
    struct tampering tampering;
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

/* For the caller under -D. Returns only if the command cannot be run, with the status to exit with.
 */
int live_become_command(const struct live_options *options, struct failure *failure);

/* Whether the options call for something that a filter rules out, such as letting a task go. */
bool live_rules_out_filter(const struct live_options *options);

/* Lets the calls of the remaining tasks through, unrecorded, until the last of them has gone. */
void live_linger(struct tracer *tracer);
