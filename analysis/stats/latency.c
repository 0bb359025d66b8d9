#include "analysis/stats/latency.h"

#include "stctrace/memory.h"

static uint32_t bucket_of(uint64_t duration, unsigned bits)
{
    if (duration >> bits == 0)
        return (uint32_t)duration;
    unsigned shift = 63U - bits - (unsigned)__builtin_clzll(duration);
    return (shift << bits) + (uint32_t)(duration >> shift);
}

/* `index` counts from the histogram's first bucket. */
static uint64_t middle_of(const struct histogram *histogram, size_t index, uint64_t bias)
{
    size_t bucket = histogram->first + index, steps = (size_t)1 << histogram->precision;
    size_t shift = bucket < steps ? 0 : bucket / steps - 1;
    uint64_t middle = ((bucket - shift * steps) << shift) + (UINT64_C(1) << shift) / 2;
    return less(MIN(MAX(middle, histogram->least), histogram->most), bias);
}

static __attribute__((noinline)) struct histogram *widen(struct histogram *old, uint64_t duration,
                                                         enum precision precision)
{
    struct histogram head = {
        .least = duration, .first = bucket_of(duration, precision), .precision = precision};
    head = old ? *old : head;
    uint32_t bucket = bucket_of(duration, head.precision), first = MIN(head.first, bucket);
    uint32_t length = MAX(head.first + head.length, bucket + 1) - first;
    struct histogram *wide = allocate(1, sizeof *wide + length * sizeof *wide->buckets);
    *wide = head;
    if (old)
        memcpy(wide->buckets + (old->first - first), old->buckets,
               old->length * sizeof *old->buckets);
    wide->first = first;
    wide->length = length;
    free(old);
    return wide;
}

static inline void add_calls(struct histogram **place, uint64_t duration, uint64_t count,
                             enum precision precision)
{
    struct histogram *histogram = *place;
    if (!histogram ||
        bucket_of(duration, histogram->precision) - histogram->first >= histogram->length)
        histogram = *place = widen(histogram, duration, precision);
    histogram->count += count;
    histogram->total = add_capped(histogram->total, duration);
    histogram->least = MIN(duration, histogram->least);
    histogram->most = MAX(duration, histogram->most);
    histogram->buckets[bucket_of(duration, histogram->precision) - histogram->first] += count;
}

void latency_add(struct latency *latency, uint64_t duration, bool stopped, enum precision precision)
{
    add_calls(&latency->by_stop[stopped], duration, 1, precision);
}

/* Merges the two histograms in order of duration until `rank` calls have gone by. */
static uint64_t duration_at(const struct latency *latency, uint64_t bias, uint64_t rank)
{
    size_t next[2] = {0};
    for (uint64_t passed = 0;;) {
        uint64_t duration[2] = {UINT64_MAX, UINT64_MAX};
        for (int stopped = 0; stopped < 2; stopped++) {
            const struct histogram *histogram = latency->by_stop[stopped];
            while (histogram && next[stopped] < histogram->length &&
                   !histogram->buckets[next[stopped]])
                next[stopped]++;
            if (histogram && next[stopped] < histogram->length)
                duration[stopped] = middle_of(histogram, next[stopped], stopped ? bias : 0);
        }
        int side = duration[1] < duration[0];
        if (!latency->by_stop[side] || duration[side] == UINT64_MAX)
            return 0;
        passed += latency->by_stop[side]->buckets[next[side]++];
        if (passed >= rank)
            return duration[side];
    }
}

struct percentiles latency_percentiles(const struct latency *latency, uint64_t bias)
{
    struct percentiles result = {0};
    for (int stopped = 0; stopped < 2; stopped++) {
        const struct histogram *histogram = latency->by_stop[stopped];
        if (!histogram)
            continue;
        uint64_t least = less(histogram->least, stopped ? bias : 0);
        uint64_t most = less(histogram->most, stopped ? bias : 0);
        struct timing timing = {.total = histogram->total,
                                .stopped_calls = stopped ? histogram->count : 0};
        uint64_t total = timing_measured(timing, bias);
        result.least = !result.count || least < result.least ? least : result.least;
        result.most = MAX(most, result.most);
        result.total = add_capped(result.total, MAX(total, most));
        result.count += histogram->count;
    }
    if (!result.count)
        return result;
    result.mean = result.total / result.count;
    result.p50 = duration_at(latency, bias, (result.count + 1) / 2);
    result.p90 = duration_at(latency, bias, (result.count * 9 + 9) / 10);
    result.p99 = duration_at(latency, bias, (result.count * 99 + 99) / 100);
    return result;
}

void latency_pool_stopped(struct latency *sum, const struct latency *latency)
{
    const struct histogram *more = latency->by_stop[true];
    for (size_t i = 0; more && i < more->length; i++)
        if (more->buckets[i])
            add_calls(&sum->by_stop[false], middle_of(more, i, 0), more->buckets[i], FINE);
}

uint64_t latency_first_decile(const struct latency *latency)
{
    uint64_t count = latency_percentiles(latency, 0).count;
    return count ? duration_at(latency, 0, (count + 9) / 10) : UINT64_MAX;
}

void latency_free(struct latency *latency)
{
    free(latency->by_stop[0]);
    free(latency->by_stop[1]);
}

enum { PACKED_STOP = 1, PACKED_KIND_SHIFT = 1, PACKED_DURATION_SHIFT = 3 };

static void unpack_first_calls(const struct file_latency *latency, struct latency *by_kind)
{
    for (size_t i = 0; i < COUNT_OF(latency->first_calls) && latency->first_calls[i]; i++) {
        uint64_t call = latency->first_calls[i];
        latency_add(&by_kind[(call >> PACKED_KIND_SHIFT & 3) - 1], call >> PACKED_DURATION_SHIFT,
                    call & PACKED_STOP, COARSE);
    }
}

void file_latency_add(struct file_latency *latency, enum latency_kind kind, struct timing call)
{
    for (size_t i = 0; !latency->by_kind; i++) {
        if (i == COUNT_OF(latency->first_calls)) {
            latency->by_kind = allocate(LATENCY_KINDS, sizeof *latency->by_kind);
            unpack_first_calls(latency, latency->by_kind);
        } else if (!latency->first_calls[i]) {
            latency->first_calls[i] =
                MIN(call.total, UINT64_MAX >> PACKED_DURATION_SHIFT) << PACKED_DURATION_SHIFT |
                (kind + 1U) << PACKED_KIND_SHIFT | (call.stopped_calls ? PACKED_STOP : 0);
            return;
        }
    }
    latency_add(&latency->by_kind[kind], call.total, call.stopped_calls, COARSE);
}

struct percentiles file_latency_percentiles(const struct file_latency *latency,
                                            enum latency_kind kind, uint64_t bias)
{
    if (latency->by_kind)
        return latency_percentiles(&latency->by_kind[kind], bias);
    struct latency by_kind[LATENCY_KINDS] = {0};
    unpack_first_calls(latency, by_kind);
    struct percentiles result = latency_percentiles(&by_kind[kind], bias);
    for (size_t i = 0; i < LATENCY_KINDS; i++)
        latency_free(&by_kind[i]);
    return result;
}

void file_latency_free(struct file_latency *latency)
{
    for (size_t i = 0; latency->by_kind && i < LATENCY_KINDS; i++)
        latency_free(&latency->by_kind[i]);
    free(latency->by_kind);
}
