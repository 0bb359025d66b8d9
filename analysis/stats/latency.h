/*
 * The spread of calls' durations. What a stop adds to a call is known only when the trace ends, so
 * stopped calls are kept apart and the bias is taken out on reading.
 */
#pragma once

#include "analysis/stats/timing.h"

/* With 64 buckets to each power of two a percentile is within 1% of a real duration; with 8, 7%. */
enum precision { FINE = 6, COARSE = 3 };

/* It has only the buckets from the shortest duration to the longest. */
struct histogram {
    uint64_t count, total, least, most;
    uint32_t first, length;
    enum precision precision;
    uint64_t buckets[];
};

/* All zeros is empty. */
struct latency {
    struct histogram *by_stop[2];
};

struct percentiles {
    uint64_t count, total, mean, least, p50, p90, p99, most;
};

/* `duration` is at most INT64_MAX. The precision of the first call stays. */
void latency_add(struct latency *latency, uint64_t duration, bool stopped,
                 enum precision precision);
struct percentiles latency_percentiles(const struct latency *latency, uint64_t bias);

/* Adds the stopped calls of `latency` to `sum`, as calls that did not stop. */
void latency_pool_stopped(struct latency *sum, const struct latency *latency);

/* The duration that a tenth of the calls stay under, or UINT64_MAX if there are none. */
uint64_t latency_first_decile(const struct latency *latency);

void latency_free(struct latency *latency);

/* Those of one file. Most files have so few calls that it is cheaper to keep each. */
enum latency_kind { READ_LATENCY, WRITE_LATENCY, SYNC_LATENCY, LATENCY_KINDS };

/* All zeros is empty. */
struct file_latency {
    uint64_t first_calls[3]; /* Each packs a duration, a kind, and whether it stopped. */
    struct latency *by_kind;
};

void file_latency_add(struct file_latency *latency, enum latency_kind kind, struct timing call);
struct percentiles file_latency_percentiles(const struct file_latency *latency,
                                            enum latency_kind kind, uint64_t bias);
void file_latency_free(struct file_latency *latency);
