/* The inside of a block study, for the code that computes from it. */
#pragma once

#include "analysis/blocks/block_study.h"
#include "analysis/blocks/block_table.h"
#include "analysis/blocks/references.h"
#include "analysis/blocks/study_options.h"
#include "analysis/blocks/time_marks.h"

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
    uint64_t oversized_accesses;
    uint64_t dropped_references;
};

/* Takes in the blocks that are waiting. */
void block_study_settle(struct block_study *study);

uint32_t block_study_file_of(const struct block_study *study, uint32_t block);
