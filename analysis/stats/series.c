#include "analysis/stats/series.h"

void throughput_widen(struct throughput *throughput)
{
    for (size_t i = 0; i < throughput->count; i++) {
        struct throughput_bin old = throughput->bins[i], *bin = &throughput->bins[i / 2];
        throughput->bins[i] = (struct throughput_bin){0};
        bin->calls += old.calls;
        bin->bytes[0] = add_capped(bin->bytes[0], old.bytes[0]);
        bin->bytes[1] = add_capped(bin->bytes[1], old.bytes[1]);
    }
    throughput->count = (throughput->count + 1) / 2;
    throughput->shift++;
}

void sample_series_add(struct sample_series *series, struct timed_sample point)
{
    series->peak_resident_bytes = MAX(series->peak_resident_bytes, point.sample.resident_bytes);
    /* The last point was kept only for being the latest, unless its turn had come. */
    if (series->seen && (series->seen - 1) % (UINT64_C(1) << series->thinning))
        series->points.count--;
    if (series->points.count == MAX_SAMPLES) {
        for (size_t i = 0; i < MAX_SAMPLES / 2; i++)
            series->points.items[i] = series->points.items[2 * i];
        series->points.count = MAX_SAMPLES / 2;
        series->thinning++;
    }
    series->seen++;
    ARRAY_PUSH(series->points, point);
}
