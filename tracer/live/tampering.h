/* What -e inject= and -e fault= ask for. */
#pragma once

#include "stctrace/buffer.h"
#include "tracer/abi/contents.h"
#include "tracer/abi/selection.h"

struct tampering_rule {
    struct call_set calls[ABI_COUNT];

    /* Which of a task's calls of one kind, counting from 1. A `last` of 0 is no end. */
    uint32_t first, last, step;

    bool replaces_result;
    int64_t result;
    enum call_id substitute; /* Runs in the call's place; CALL_UNKNOWN if none does. */
    int signal;
    int64_t delays[PHASE_COUNT];                     /* Nanoseconds. */
    struct buffer pokes[PHASE_COUNT][MAX_ARGUMENTS]; /* For where each argument points. */
};

struct tampering {
    ARRAY(struct tampering_rule) rules; /* The last one for a call applies. */
    const struct call_selection *selection;
    bool warns; /* Some output other than the listing has to say that it happened. */
};
