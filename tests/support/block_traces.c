#include "tests/support/block_traces.h"

#include <criterion/criterion.h>
#include <math.h>

static uint32_t draw(enum trace_shape shape, size_t position, uint32_t range, unsigned *seed)
{
    double chance = rand_r(seed) / (RAND_MAX + 1.0);
    switch (shape) {
    case SKEWED:
        return (uint32_t)pow(range, chance) - 1;
    case LOOPING:
        return chance < 0.9 ? position % (range / 2 + 1) : rand_r(seed) % range;
    case HOT_AND_SCAN:
        return chance < 0.5 ? rand_r(seed) % (range / 8 + 1) : position % range;
    case COPYING: /* Small reads and writes in turn. */
        return (position / 16 * 2 + position % 2) % range;
    default:
        return (uint32_t)(chance * range);
    }
}

uint32_t *make_trace(enum trace_shape shape, size_t count, uint32_t range, unsigned seed)
{
    uint32_t *trace = allocate(count, sizeof *trace);
    for (size_t i = 0; i < count; i++)
        trace[i] = draw(shape, i, range, &seed);
    return trace;
}

struct block_study *study_of(const struct analysis_options *options, const uint32_t *trace,
                             size_t count)
{
    struct failure failure = {0};
    struct block_study *study = block_study_create(options, &failure);
    cr_assert(study, "%s", failure.message);
    for (size_t i = 0; i < count; i++)
        block_study_add_bare(study, trace[i]);
    return study;
}

struct block_results *must_compute(struct block_study *study)
{
    struct failure failure = {0};
    struct block_results *results = block_study_compute(study, &failure);
    cr_assert(results, "%s", failure.message);
    return results;
}

void add_access(struct block_study *study, int64_t time, uint32_t file, bool write, uint64_t offset,
                uint64_t length)
{
    block_study_add(study, &(struct block_access){time, file, write, offset, length, false});
}
