/* A random sample of where in a file its accesses fell, and when, for the plot of offsets. */
#pragma once

#include "stctrace/memory.h"

enum { OFFSETS_KEPT = 1500 }; /* Of a file's reads, and as many of its writes. */

struct placed_access {
    uint64_t moment; /* The time, or in a trace with none the number of the event. */
    uint64_t offset;
};

/* All zeros is empty. */
struct offset_sample {
    struct placed_access *points; /* In no order. */
    uint32_t count, capacity;
};

/* Shared by all files. All zeros is ready for use. */
struct offset_budget {
    uint64_t points, random;
};

/* `seen` counts the accesses that the sample stands for, with this one. */
void offsets_add(struct offset_sample *sample, struct offset_budget *budget, uint64_t seen,
                 struct placed_access access);
