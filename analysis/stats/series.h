/* Quantities over time, in memory that does not grow with the trace. All zeros is empty. */
#pragma once

#include "stctrace/capped.h"
#include "stctrace/event.h"
#include "stctrace/memory.h"

enum { THROUGHPUT_BINS = 1024, MAX_SAMPLES = 128 };

struct throughput_bin {
    uint64_t calls, bytes[2];
};

/* A bin covers 2^shift nanoseconds. When time runs past the last, each two become one. */
struct throughput {
    unsigned shift;
    size_t count;
    struct throughput_bin bins[THROUGHPUT_BINS];
};

void throughput_widen(struct throughput *throughput);

static inline struct throughput_bin *throughput_at(struct throughput *throughput, uint64_t time)
{
    while (time >> throughput->shift >= THROUGHPUT_BINS)
        throughput_widen(throughput);
    size_t bin = time >> throughput->shift;
    throughput->count = MAX(throughput->count, bin + 1);
    return &throughput->bins[bin];
}

struct timed_sample {
    uint64_t time;
    struct process_sample sample;
};

/* Evenly thinned, and the last is always the latest. */
struct sample_series {
    ARRAY(struct timed_sample) points;
    uint64_t seen;
    unsigned thinning;
    uint64_t peak_resident_bytes;
};

void sample_series_add(struct sample_series *series, struct timed_sample point);
