/* Chooses the sizes to simulate, and finds how much cache is enough and which policy suits it. */
#pragma once

#include "analysis/blocks/simulator.h"
#include "analysis/blocks/study_options.h"

/* "Enough" is this share of the hits that a cache without bounds would have. */
enum { ENOUGH_PERCENT = 95 };

struct cache_results {
    ARRAY(struct cache_row) rows; /* By rising size. */
    struct cache_row enough;      /* Its size is 0 if no block is used twice. */
    size_t best_policy;           /* At that size. Never OPT, which no real cache can follow. */
    bool compared;                /* Other policies than LRU were tried at that size. */
    uint32_t lru_enough;
    size_t estimates;
    double mean_error, largest_error;
};

/* `statistics` are those of all the references, of which there must be some. */
bool sizing_run(struct cache_results *results, struct references *references,
                const struct block_statistics *statistics, const struct study_options *options,
                struct failure *failure);

/* NULL if that size was not simulated. */
struct cache_row *find_cache_row(const struct cache_results *results, uint64_t blocks);
