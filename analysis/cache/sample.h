/*
 * A smaller reference string that stands for the whole.
 *
 * A spatial sample keeps every reference to one block in `stride`, and goes with a cache that much
 * smaller. The blocks are ranked by count and one is drawn from each `stride` neighbours, so the
 * sample has the popularity of the whole. Where that is still too long, because the cache is too
 * small to shrink further or the blocks are few, only evenly spaced windows of the trace are kept.
 */
#pragma once

#include "analysis/stats/block_statistics.h"

/* The samples of one stride share no references, so that their difference measures an error. */
enum { SAMPLE_DRAWS = 2 };

struct sample_plan {
    struct references *whole;
    const uint32_t *counts, *by_popularity;
    uint32_t stride, draw, length; /* The length is what to aim for. */
};

struct sample {
    struct references references;
    struct word_store next_uses;
    uint32_t first_touches; /* References that were their block's first in the whole trace. */
    double weight;          /* The re-references of the whole that each of its own stands for. */
};

void sample_draw(struct sample *sample, const struct sample_plan *plan);
void sample_free(struct sample *sample);
