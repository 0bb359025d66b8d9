/*
 * Running calls of ours in a task that is stopped at the entry of one of its own. That call is put
 * off, and the task makes it again afterwards. Signals are blocked meanwhile; any stop that is not
 * the expected one ends the injection, and goes back to the waiter to be handled as usual.
 */
#pragma once

#include "tracer/live/registers.h"
#include "tracer/live/tracer.h"

enum injection_outcome {
    INJECTION_NONE,        /* The task is still in its stop. */
    INJECTION_REWOUND,     /* Resume it, and it enters its call again. */
    INJECTION_INTERRUPTED, /* It has a new wait status. */
};

struct injection {
    struct tracer *tracer;
    struct task *task;
    struct registers saved;
    uint64_t signal_mask;
    enum injection_outcome outcome;
};

/* Does nothing to the task; the first call does. */
void injection_begin(struct injection *injection, struct tracer *tracer, struct task *task);

/* Returns the result, or -errno. */
int64_t injection_call(struct injection *injection, enum call_id call,
                       const uint64_t arguments[MAX_ARGUMENTS]);

#define INJECT(injection, name, ...)                                                               \
    injection_call(injection, CALL_##name, (uint64_t[MAX_ARGUMENTS]){__VA_ARGS__})

enum injection_outcome injection_end(struct injection *injection);
