/* Runs policies at sizes: on the whole trace while that is within budget, else on miniatures. */
#pragma once

#include "analysis/blocks/block_statistics.h"
#include "analysis/cache/policy.h"

/* LRU's entry is always filled, and exact. */
struct cache_row {
    uint64_t blocks;
    bool listed;        /* The user asked for this size, or left the sizes to us. */
    unsigned estimated; /* A set of policies. */
    uint32_t misses[POLICY_COUNT];
    double errors[POLICY_COUNT]; /* Measured, as hit ratios. */
};

struct simulator;

/* No simulation goes through many more than `longest` references. */
struct simulator *simulator_create(struct references *references,
                                   const struct block_statistics *statistics, uint64_t longest);

/* Fills in the rows, whose sizes are set and rising, for a set of policies. */
void simulator_run(struct simulator *simulator, struct cache_row *rows, size_t count, unsigned set);

/* Frees it. False if the results cannot be trusted, since a scratch file failed. */
bool simulator_finish(struct simulator *simulator, struct failure *failure);
