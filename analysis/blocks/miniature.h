/*
 * Miniature simulation: a sample of the references, here called a miniature, stands for the whole
 * and is run through a cache that is scaled down to match.
 *
 * The sample is spatial: it keeps every reference to one block in `stride`. Blocks are taken in
 * small clusters by first touch, so that those used in turn stay together. The clusters are ranked
 * by count and one is drawn from each `stride` neighbours, so the sample has the popularity of the
 * whole. Where that is still too long, because the cache is too small to shrink further or the
 * blocks are few, only evenly spaced windows of the trace are kept.
 */
#pragma once

#include "analysis/blocks/block_statistics.h"

/* The miniatures of one stride share no references, so their difference measures an error. */
enum { MINIATURE_DRAWS = 2 };

/* A scaled cache holds at least a few clusters. Windows serve smaller caches better. */
enum { MIN_SCALED_CAPACITY = 24 };

struct miniature_source {
    struct references *whole;
    const struct block_statistics *statistics;
    uint32_t length; /* Of a miniature, roughly. */
    uint32_t clusters;
    uint32_t *cluster_counts, *by_popularity;
};

struct miniature {
    struct references references;
    struct word_store next_uses;
    uint32_t first_touches; /* References that were their block's first in the whole trace. */
    double weight;          /* The re-references of the whole that each of its own stands for. */
};

struct miniature_source miniature_source_create(struct references *whole,
                                                const struct block_statistics *statistics,
                                                uint32_t length);
void miniature_source_free(struct miniature_source *source);

/* `stride` is 1, or at most the distinct blocks / MIN_SCALED_CAPACITY. */
void miniature_draw(struct miniature *miniature, const struct miniature_source *source,
                    uint32_t stride, uint32_t draw);
void miniature_free(struct miniature *miniature);
