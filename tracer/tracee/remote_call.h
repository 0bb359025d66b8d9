/*
 * Running calls of ours in a task that is stopped at the entry of one of its own. That call is put
 * off, and the task makes it again afterwards. Signals are blocked meanwhile, and a stop that
 * cannot be is put off too, so only the task's death leaves the work half done.
 */
#pragma once

#include "tracer/arch/registers.h"
#include "tracer/tracee/tracee.h"

enum remote_outcome {
    REMOTE_UNTOUCHED,   /* The task is still in its stop. */
    REMOTE_REWOUND,     /* Resume it, and it enters its call again. */
    REMOTE_INTERRUPTED, /* It is dying, and has a new wait status. */
};

struct remote {
    struct tracees *tracees;
    struct tracee *task;
    struct registers saved;
    uint64_t signal_mask;
    bool at_entry, owes_trap;
    enum remote_outcome outcome;
};

/* Does nothing to the task; the first call does. */
void remote_begin(struct remote *remote, struct tracees *tracees, struct tracee *task);

/* Returns the result, or -errno. */
int64_t remote_call(struct remote *remote, enum call_id call,
                    const uint64_t arguments[MAX_ARGUMENTS]);

#define REMOTE_CALL(remote, name, ...)                                                             \
    remote_call(remote, CALL_##name, (uint64_t[MAX_ARGUMENTS]){__VA_ARGS__})

/*
 * The first sets the task running code of ours at `ip`. The second waits until the filter stops it,
 * and gives its registers there. Further calls take the place of the one that it is then entering.
 */
bool remote_start(struct remote *remote, uint64_t ip);
bool remote_await(struct remote *remote, struct registers *registers);

/* Ends with the task going on with these registers, at the entry that remote_await() came to. */
enum remote_outcome remote_end_with(struct remote *remote, const struct registers *registers);

enum remote_outcome remote_end(struct remote *remote);
