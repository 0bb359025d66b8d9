/* The call stacks as one tree of functions, whichever line of a caller made each call. */
#pragma once

#include "analysis/stats/results.h"

enum { FLAME_BYTES, FLAME_CALLS, FLAME_TIME, FLAME_WEIGHTS };

struct flame_node {
    uint32_t id, parent;             /* The root is 0, and has no frame. */
    const struct frame *frame;       /* One of those that were merged. */
    uint64_t weights[FLAME_WEIGHTS]; /* With those of all that it calls. */
    double share;                    /* The greatest that it has of any weight. */
};

/* Widest first, so that a parent comes before its children and the tail can be cut. To be freed. */
struct flame_node *flame_build(const struct results *results, size_t *count);
