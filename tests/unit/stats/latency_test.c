#include "analysis/stats/latency.h"

#include "analysis/stats/series.h"
#include "tests/support/shell.h"

static void assert_near(uint64_t actual, double expected)
{
    cr_assert_float_eq((double)actual, expected, expected / 100);
}

Test(latency, percentiles_are_within_one_percent)
{
    struct latency latency = {0};
    for (uint64_t i = 1; i <= 100000; i++)
        latency_add(&latency, i * 7, i % 2, FINE);
    struct percentiles result = latency_percentiles(&latency, 0);
    assert_number(result.least, 7);
    assert_number(result.most, 700000);
    assert_number(result.mean, 350003);
    assert_near(result.p50, 350000);
    assert_near(result.p90, 630000);
    assert_near(result.p99, 693000);
    latency_free(&latency);
}

Test(latency, only_stopped_calls_lose_the_bias)
{
    struct latency latency = {0};
    for (int i = 0; i < 100; i++)
        latency_add(&latency, i < 60 ? 10500 : 2000, i < 60, FINE);
    struct percentiles result = latency_percentiles(&latency, 10000);
    assert_number(result.total, 60 * 500 + 40 * 2000);
    assert_number(result.p50, 500);
    assert_number(result.p90, 2000);
    latency_add(&latency, INT64_MAX, false, FINE);
    assert_number(latency_percentiles(&latency, 0).most, INT64_MAX);
    latency_free(&latency);
}

Test(series, throughput_keeps_its_totals_as_it_widens)
{
    static struct throughput throughput;
    for (uint64_t time = 0; time < 1 << 20; time += 16)
        throughput_at(&throughput, time)->calls++;
    assert_number(throughput.count, THROUGHPUT_BINS);
    for (size_t i = 0; i < throughput.count; i++)
        assert_number(throughput.bins[i].calls, 64);
}

Test(series, samples_are_thinned_evenly_and_end_with_the_latest)
{
    struct sample_series series = {0};
    for (uint64_t time = 0; time < 10001; time++)
        sample_series_add(&series, (struct timed_sample){time, {.resident_bytes = time == 77}});
    size_t count = series.points.count;
    cr_assert(count > MAX_SAMPLES / 2 && count <= MAX_SAMPLES);
    for (size_t i = 0; i + 1 < count; i++)
        assert_number(series.points.items[i].time, i * 128);
    assert_number(series.points.items[count - 1].time, 10000);
    assert_number(series.peak_resident_bytes, 1);
    free(series.points.items);
}
