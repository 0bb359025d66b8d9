/*
 * Time spent in calls. What a stop adds to a call is known only when the trace ends, so stopped
 * calls are kept apart and the bias is taken out on reading.
 */
#pragma once

#include <stdbool.h>

#include "stctrace/capped.h"

struct timing {
    uint64_t total, stopped_calls;
};

static inline void timing_add(struct timing *sum, struct timing more)
{
    sum->total = add_capped(sum->total, more.total);
    sum->stopped_calls += more.stopped_calls;
}

static inline uint64_t timing_net(struct timing timing, uint64_t bias)
{
    uint64_t excess;
    if (__builtin_mul_overflow(timing.stopped_calls, bias, &excess) || excess > timing.total)
        return 0;
    return timing.total - excess;
}

/* Each power of two has 64 buckets, so a percentile is within 1% of a real duration. */
enum { LATENCY_BITS = 6, LATENCY_BUCKETS = (64 - LATENCY_BITS) << LATENCY_BITS };

struct histogram {
    uint64_t count, total, least, most;
    uint64_t buckets[LATENCY_BUCKETS];
};

/* All zeros is empty. */
struct latency {
    struct histogram *by_stop[2];
};

struct percentiles {
    uint64_t count, total, mean, least, p50, p90, p99, most;
};

/* `duration` is at most INT64_MAX. */
void latency_add(struct latency *latency, uint64_t duration, bool stopped);
struct percentiles latency_percentiles(const struct latency *latency, uint64_t bias);

/* Adds the stopped calls of `latency` to `sum`. */
void latency_pool_stopped(struct histogram *sum, const struct latency *latency);

/* The duration that a tenth of the calls stay under, or UINT64_MAX if there are none. */
uint64_t histogram_first_decile(struct histogram *histogram);

void latency_free(struct latency *latency);
