/* A reference string. Blocks are numbered from 0 in order of first touch. */
#pragma once

#include "analysis/blocks/word_store.h"

/* Within these, every count and position fits in 32 bits, and memory in a few gigabytes. */
enum { MAX_BLOCKS = 1 << 26, MAX_REFERENCES = 1 << 29, MAX_BLOCKS_PER_ACCESS = 1 << 24 };

/* A word is a block's number, with these bits for its first reference and for a write. */
enum { FIRST_TOUCH = 1 << 30, WRITE_SHIFT = 31 };

struct references {
    struct word_store words;
    uint32_t distinct;
};

static inline uint32_t reference_count(const struct references *references)
{
    return (uint32_t)word_store_count(&references->words);
}

static inline uint32_t reference_block(uint32_t word)
{
    return word & (MAX_BLOCKS - 1);
}

static inline bool reference_is_write(uint32_t word)
{
    return word >> WRITE_SHIFT;
}

/*
 * For each reference, from the last to the first, adds the position of the next one to the same
 * block, or UINT32_MAX. Read `next_uses` backwards to have them in order.
 */
void references_find_next_uses(struct references *references, struct word_store *next_uses);
