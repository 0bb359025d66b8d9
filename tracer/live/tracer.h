/*
 * The state of a live trace.
 *
 * Invariants:
 *  - Any ptrace request may fail with ESRCH, since SIGKILL ends a stop at any moment. That means
 *    "dying": a task is freed only on its wait status, or when it is let go.
 *  - Ids come from waitpid and PTRACE_GETEVENTMSG, never from a call's result, which is in the
 *    task's own pid namespace.
 *  - The fast path's rings are drained before a stop is handled, so events keep their order.
 */
#pragma once

#include "stctrace/map.h"
#include "tracer/live/live.h"
#include "tracer/live/overhead.h"
#include "tracer/live/signals.h"
#include "tracer/live/task.h"
#include "tracer/live/waiter.h"

enum tracer_phase {
    TRACER_STARTING, /* The command has not been executed yet; nothing has been sent. */
    TRACER_TRACING,
    TRACER_DETACHING, /* Each task is let go at its next stop. */
    TRACER_LINGERING, /* The outputs are finished. */
};

struct tracer {
    const struct live_options *options;
    struct consumer *consumer;
    struct needs needs;
    enum tracer_phase phase;
    bool leaving; /* The trace is to end now, even if the command runs on. */

    struct map tasks; /* By tid. */
    size_t spawns_in_progress, held_tasks;
    pid_t root; /* The command's process; 0 when attached, and once it has ended. */
    int root_status;
    struct launch_report *launch_report;

    struct buffer filter; /* Empty if there is none. */
    struct waiter waiter;
    struct signals signals;
    int64_t clock_origin; /* Add to CLOCK_MONOTONIC for the time since the epoch. */
    int64_t next_timeout; /* Of a restarted wait; see waits.h. */
    struct overhead overhead;

    struct task *unannounced; /* In a call that began after the last event was sent. */
    bool sent_since_flush;
    struct event_builder scratch; /* For events other than calls. */
    struct map warnings_given;

    struct map filesystems; /* From device to statfs's type. */
    bool tracee_serves_files;
    uint64_t twin_search;

    struct fastpath *fastpath;
    struct stacks *stacks;
    bool stacks_asked_for; /* By an output, and not just by a probe. */
    struct sampler *sampler;
    struct probes *probes;
};

/* A stop takes microseconds, so finer digits are noise that a recording would have to keep. */
static inline int64_t tracer_now(const struct tracer *tracer)
{
    enum { RESOLUTION = 250 };
    return (clock_nanoseconds(CLOCK_MONOTONIC) + tracer->clock_origin) / RESOLUTION * RESOLUTION;
}
