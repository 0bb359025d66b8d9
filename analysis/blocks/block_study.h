/*
 * The study of block references: accesses go in as the trace runs, and statistics and cache
 * simulations come out in a second pass over the stored references.
 */
#pragma once

#include "stctrace/analysis.h"

struct block_study;

/* All that the figures and tables show; see analysis/blocks/block_results.h. */
struct block_results;

struct block_access {
    int64_t time;  /* Nanoseconds since the trace began; 0 throughout if it has no times. */
    uint32_t file; /* A small id: it indexes an array. */
    bool write;
    uint64_t offset, length;
};

struct file_blocks {
    uint64_t read_references, write_references;
    uint64_t distinct, distinct_read, distinct_written; /* Re-reads: read_references less these. */
};

struct block_answers {
    uint64_t block_size;
    uint64_t references, read_references, write_references;
    uint64_t distinct, distinct_read, distinct_written;

    /*
     * `cache_blocks` of cache get 95% of the hits that any cache could, and `policy` is best there.
     * They are 0 and NULL if no block is used twice.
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
    char sentence[256], estimate_note[256], warning[320];
};

/* Checks --blocksize, --policies, --cache-sizes and --figures. The options outlive the study. */
struct block_study *block_study_create(const struct analysis_options *options,
                                       struct failure *failure);
void block_study_destroy(struct block_study *study);

uint64_t block_study_block_size(const struct block_study *study);

/*
 * Returns how many blocks it took, from offset / block size on: fewer than the access touches only
 * past the study's limits. A failure to store them is kept for block_study_compute().
 */
uint64_t block_study_add(struct block_study *study, const struct block_access *access);

/* One reference of a bare block trace: a read that belongs to no file. */
void block_study_add_bare(struct block_study *study, uint64_t block);

/* The dense number of a block that block_study_add() took. `index` counts blocks in the file. */
uint32_t block_study_number(struct block_study *study, uint32_t file, uint64_t index);

/* So far; all zeros for a file that made no references. */
struct file_blocks block_study_file(const struct block_study *study, uint32_t file);

/* The results so far, or NULL on failure. The study can go on afterwards. */
struct block_results *block_study_compute(struct block_study *study, struct failure *failure);
void block_results_destroy(struct block_results *results);

const struct block_answers *block_results_answers(const struct block_results *results);
