/*
 * The study of block references: accesses go in as the trace runs, and statistics and cache
 * simulations come out in a second pass over the stored references.
 */
#pragma once

#include "analysis/blocks/block_table.h"
#include "analysis/blocks/references.h"
#include "analysis/blocks/study_options.h"
#include "analysis/blocks/time_marks.h"

struct block_access {
    int64_t time;  /* Nanoseconds since the trace began; 0 throughout if it has no times. */
    uint32_t file; /* A small id: it indexes an array. */
    bool write;
    uint64_t offset, length;
    bool first_touch; /* Of a mapped page, whose later uses are not seen. */
};

struct file_blocks {
    uint64_t read_references, write_references;
    uint64_t distinct, distinct_read, distinct_written; /* Re-reads: read_references less these. */
};

#define NO_FILE UINT32_MAX

/* The blocks from `first_block` up to the next run's belong to `file`. */
struct file_run {
    uint32_t first_block, file;
};

struct block_study {
    struct study_options options;
    int block_shift;
    struct block_table numbers;
    struct references references;
    uint32_t write_references;
    struct time_marks times;
    ARRAY(struct file_run) runs;
    ARRAY(struct file_blocks) files;
    struct file_blocks bare;
    uint64_t waiting[64]; /* Bare blocks whose entries are on their way from memory. */
    size_t waiting_count;
    uint64_t page_references, oversized_accesses;
    uint64_t dropped_references;
};

/* Checks --blocksize, --policies, --cache-sizes and --figures. The options outlive the study. */
struct block_study *block_study_create(const struct analysis_options *options,
                                       struct failure *failure);
void block_study_destroy(struct block_study *study);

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

/* Takes in the blocks that are waiting. */
void block_study_settle(struct block_study *study);

uint32_t block_study_file_of(const struct block_study *study, uint32_t block);
