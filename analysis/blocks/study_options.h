/* The options that shape the block study, checked and parsed. */
#pragma once

#include "stctrace/analysis.h"

/* One of the two is 0. */
struct size_request {
    uint64_t blocks;
    double percent; /* Of the distinct blocks. */
};

struct study_options {
    const struct analysis_options *given;
    uint64_t block_size;
    unsigned policies;
    ARRAY(struct size_request) sizes;
};

bool study_options_parse(struct study_options *options, const struct analysis_options *given,
                         struct failure *failure);

/* At least 1. */
uint64_t size_in_blocks(struct size_request size, uint32_t distinct);
