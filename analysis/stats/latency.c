#include "analysis/stats/latency.h"

#include "stctrace/memory.h"

enum { FINE = 1 << LATENCY_BITS };

static size_t bucket_of(uint64_t duration)
{
    if (duration < FINE)
        return duration;
    unsigned shift = 63U - LATENCY_BITS - (unsigned)__builtin_clzll(duration);
    return ((size_t)shift << LATENCY_BITS) + (duration >> shift);
}

static uint64_t less_bias(uint64_t duration, uint64_t bias)
{
    return duration > bias ? duration - bias : 0;
}

static uint64_t middle_of(const struct histogram *histogram, size_t bucket, uint64_t bias)
{
    size_t shift = bucket < FINE ? 0 : bucket / FINE - 1;
    uint64_t middle = ((bucket - shift * FINE) << shift) + (UINT64_C(1) << shift) / 2;
    return less_bias(MIN(MAX(middle, histogram->least), histogram->most), bias);
}

void latency_add(struct latency *latency, uint64_t duration, bool stopped)
{
    struct histogram *histogram = latency->by_stop[stopped];
    if (!histogram) {
        histogram = latency->by_stop[stopped] = allocate(1, sizeof *histogram);
        histogram->least = duration;
    }
    histogram->count++;
    histogram->total = add_capped(histogram->total, duration);
    histogram->least = MIN(duration, histogram->least);
    histogram->most = MAX(duration, histogram->most);
    histogram->buckets[bucket_of(duration)]++;
}

/* Merges the two histograms in order of duration until `rank` calls have gone by. */
static uint64_t duration_at(const struct latency *latency, uint64_t bias, uint64_t rank)
{
    size_t next[2] = {0};
    for (uint64_t passed = 0;;) {
        uint64_t duration[2] = {UINT64_MAX, UINT64_MAX};
        for (int stopped = 0; stopped < 2; stopped++) {
            const struct histogram *histogram = latency->by_stop[stopped];
            while (histogram && next[stopped] < LATENCY_BUCKETS &&
                   !histogram->buckets[next[stopped]])
                next[stopped]++;
            if (histogram && next[stopped] < LATENCY_BUCKETS)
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
        uint64_t least = less_bias(histogram->least, stopped ? bias : 0);
        uint64_t most = less_bias(histogram->most, stopped ? bias : 0);
        struct timing timing = {histogram->total, stopped ? histogram->count : 0};
        uint64_t total = timing_net(timing, bias);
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

void latency_pool_stopped(struct histogram *sum, const struct latency *latency)
{
    const struct histogram *more = latency->by_stop[true];
    if (!more)
        return;
    sum->least = !sum->count || more->least < sum->least ? more->least : sum->least;
    sum->most = MAX(more->most, sum->most);
    sum->count += more->count;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        sum->buckets[i] += more->buckets[i];
}

uint64_t histogram_first_decile(struct histogram *histogram)
{
    return histogram->count
               ? duration_at(&(struct latency){{histogram}}, 0, (histogram->count + 9) / 10)
               : UINT64_MAX;
}

void latency_free(struct latency *latency)
{
    free(latency->by_stop[0]);
    free(latency->by_stop[1]);
}
