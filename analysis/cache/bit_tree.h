/* A set of small numbers that finds its highest member in a step for each six bits. */
#pragma once

#include <stdbool.h>

#include "stctrace/memory.h"

enum { BIT_TREE_MAX_LEVELS = 6 };

/* Level 0 has a bit for each number; a bit of any other says that a word below it is not 0. */
struct bit_tree {
    uint64_t *levels[BIT_TREE_MAX_LEVELS];
    int depth;
};

static inline struct bit_tree bit_tree_create(uint32_t highest)
{
    struct bit_tree tree = {0};
    do {
        highest /= 64;
        tree.levels[tree.depth++] = allocate((size_t)highest + 1, sizeof(uint64_t));
    } while (highest);
    return tree;
}

static inline void bit_tree_free(struct bit_tree *tree)
{
    for (int level = 0; level < tree->depth; level++)
        free(tree->levels[level]);
}

static inline bool bit_tree_has(const struct bit_tree *tree, uint32_t number)
{
    return tree->levels[0][number / 64] >> number % 64 & 1;
}

static inline void bit_tree_add(struct bit_tree *tree, uint32_t number)
{
    for (int level = 0; level < tree->depth; level++, number /= 64)
        tree->levels[level][number / 64] |= UINT64_C(1) << number % 64;
}

static inline void bit_tree_remove(struct bit_tree *tree, uint32_t number)
{
    uint64_t emptied = 1;
    for (int level = 0; level < tree->depth; level++, number /= 64)
        emptied = !(tree->levels[level][number / 64] &= ~(emptied << number % 64));
}

/* The set must not be empty. */
static inline uint32_t bit_tree_highest(const struct bit_tree *tree)
{
    uint32_t number = 0;
    for (int level = tree->depth - 1; level >= 0; level--)
        number = number * 64 + 63 - (uint32_t)__builtin_clzll(tree->levels[level][number]);
    return number;
}
