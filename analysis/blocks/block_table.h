/*
 * A 32-bit cell for each block of each file, 0 until it is set. Neighbouring blocks share an entry
 * of the hash table, so a run of them costs one search, and a dense file about ten bytes a block.
 */
#pragma once

#include "stctrace/memory.h"

enum { BLOCKS_PER_GROUP = 13 }; /* With its key, a group fills a cache line. */

struct block_group {
    uint64_t key; /* 1 + the index of any of its blocks / BLOCKS_PER_GROUP; 0 if it is free. */
    uint32_t file;
    uint32_t cells[BLOCKS_PER_GROUP];
};

/* All zeros is empty. */
struct block_table {
    struct block_group *groups;
    size_t count, capacity;
};

void block_table_grow(struct block_table *table);
void block_table_free(struct block_table *table);

static inline size_t block_table_home(const struct block_table *table, uint32_t file, uint64_t key)
{
    uint64_t hash = ((key ^ key >> 32) + file * UINT64_C(0xd1b54a32d192ed03)) * 0x9e3779b97f4a7c15U;
    return (hash >> 32) * table->capacity >> 32;
}

static inline __attribute__((always_inline)) void
block_table_prefetch(const struct block_table *table, uint32_t file, uint64_t index)
{
    if (table->groups)
        __builtin_prefetch(
            &table->groups[block_table_home(table, file, index / BLOCKS_PER_GROUP + 1)]);
}

static inline struct block_group *block_table_probe(const struct block_table *table, uint32_t file,
                                                    uint64_t key)
{
    for (size_t i = block_table_home(table, file, key);; i = (i + 1) & (table->capacity - 1)) {
        struct block_group *group = &table->groups[i];
        if ((group->key == key && group->file == file) || !group->key)
            return group;
    }
}

/* Valid until the next call. */
static inline uint32_t *block_table_cell(struct block_table *table, uint32_t file, uint64_t index)
{
    if (4 * table->count >= 3 * table->capacity)
        block_table_grow(table);
    uint64_t key = index / BLOCKS_PER_GROUP + 1;
    struct block_group *group = block_table_probe(table, file, key);
    if (!group->key) {
        group->key = key;
        group->file = file;
        table->count++;
    }
    return &group->cells[index % BLOCKS_PER_GROUP];
}
