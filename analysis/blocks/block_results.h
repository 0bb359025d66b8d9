/* Everything that the block study found, for the writers. */
#pragma once

#include "analysis/blocks/access_map.h"
#include "analysis/blocks/block_statistics.h"
#include "analysis/blocks/laboratory.h"
#include "analysis/blocks/study_state.h"

struct block_results {
    const struct study_options *options;
    struct block_answers answers;

    /* Where a trace only reads or only writes, that entry is the same object as ALL_REFERENCES. */
    struct block_statistics *statistics[REFERENCE_KINDS];

    struct access_map by_time, by_position; /* by_time has no columns if the trace has no times. */
    struct working_set working_set;
    struct cache_results cache;
};
