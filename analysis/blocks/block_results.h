/* Everything that the block study found, for the writers. */
#pragma once

#include "analysis/blocks/access_map.h"
#include "analysis/blocks/block_statistics.h"
#include "analysis/blocks/sizing.h"

/* Whether the trace supports advice on a cache, or else why not. */
enum cache_verdict {
    CACHE_TOO_FEW_REFERENCES,
    CACHE_FIRST_TOUCHES,
    CACHE_LITTLE_REUSE,
    CACHE_STILL_GROWING,
    CACHE_TOO_SMALL_TO_MATTER,
    CACHE_SIZED,
};

const char *cache_verdict_name(enum cache_verdict verdict);

struct block_answers {
    enum cache_verdict verdict;
    uint64_t block_size;
    uint64_t references, read_references, write_references;
    uint64_t distinct, distinct_read, distinct_written;

    /*
     * `cache_blocks` of cache get 95% of the hits that any cache could, under `policy`, which is
     * LRU unless another is better there beyond doubt. They are 0 and NULL if no block is used
     * twice.
     */
    uint64_t cache_blocks;
    const char *policy;
    double hit_ratio, lru_hit_ratio; /* At that size. */
    double best_hit_ratio;           /* Of a cache without bounds. */
    uint64_t lru_cache_blocks;       /* What LRU needs for the same 95%. Always exact. */

    bool estimated; /* Some simulations ran on a sample. */
    double error;   /* If so, the largest error measured, as a hit ratio. */

    double top_tenth_share;             /* Of the references, to the busiest tenth of the blocks. */
    double zipf_exponent, zipf_quality; /* The quality is R squared; 0 if there is no fit. */
    uint64_t peak_working_set;          /* Distinct blocks in one window. */

    /* Sentences for people. `warning` says what the limits left out, and is mostly empty. */
    char sentence[320], caveat[200], estimate_note[256], warning[320];
};

struct block_results {
    struct block_study *study;
    const struct study_options *options;
    struct block_answers answers;

    /* Where a trace only reads or only writes, that entry is the same object as ALL_REFERENCES. */
    struct block_statistics *statistics[REFERENCE_KINDS];

    struct access_map by_time, by_position; /* by_time has no columns if the trace has no times. */
    struct working_set working_set;
    struct cache_results cache;
};

/* The results so far, or NULL on failure. The study can go on afterwards. */
struct block_results *block_study_compute(struct block_study *study, struct failure *failure);

/* Of cache_verdict.c: sets the answers on caches from the rest of the results. */
void judge_cache(struct block_results *results);

void block_results_destroy(struct block_results *results);
