/* Reference strings for the tests of the block study. */
#pragma once

#include "analysis/blocks/block_results.h"

enum trace_shape { UNIFORM, SKEWED, LOOPING, HOT_AND_SCAN, COPYING, TRACE_SHAPES };

/* `count` blocks below `range`, to be freed. */
uint32_t *make_trace(enum trace_shape shape, size_t count, uint32_t range, unsigned seed);

/* The options must outlive it. */
struct block_study *study_of(const struct analysis_options *options, const uint32_t *trace,
                             size_t count);

struct block_results *must_compute(struct block_study *study);

void add_access(struct block_study *study, int64_t time, uint32_t file, bool write, uint64_t offset,
                uint64_t length);
