/*
 * Resident blocks by reference count: a list for each count, in order of last use. Counts from
 * `top` up share one list. A full cache cannot have every count above references / capacity, so
 * that list has to be searched only in a small cache on a very long trace.
 */
#pragma once

#include "analysis/cache/bit_tree.h"
#include "analysis/cache/links.h"
#include "analysis/cache/policy.h"

enum { MAX_COUNT_LISTS = 1 << 18 };

enum tie_break { OLDEST_FIRST, NEWEST_FIRST };

struct count_lists {
    struct list_link *links;
    uint32_t *counts;
    uint32_t heads, top;
    struct bit_tree used; /* Has top - N if list N has members, and for some that no longer do. */
};

static inline struct count_lists count_lists_create(struct cache_shape shape)
{
    uint32_t top = MIN(shape.references / shape.capacity + 2, MAX_COUNT_LISTS);
    return (struct count_lists){links_create(shape.blocks, top + 1),
                                allocate(shape.blocks, sizeof(uint32_t)), shape.blocks, top,
                                bit_tree_create(top)};
}

static inline void count_lists_free(struct count_lists *lists)
{
    free(lists->links);
    free(lists->counts);
    bit_tree_free(&lists->used);
}

static inline void count_lists_add(struct count_lists *lists, uint32_t block, uint32_t count)
{
    uint32_t list = MIN(count, lists->top);
    lists->counts[block] = count;
    list_append(lists->links, lists->heads + list, block);
    if (!bit_tree_has(&lists->used, lists->top - list))
        bit_tree_add(&lists->used, lists->top - list);
}

static inline void count_lists_hit(struct count_lists *lists, uint32_t block)
{
    list_remove(lists->links, block);
    count_lists_add(lists, block, lists->counts[block] + 1);
}

static inline uint32_t count_lists_step(const struct count_lists *lists, uint32_t from,
                                        enum tie_break order)
{
    return order == OLDEST_FIRST ? lists->links[from].next : lists->links[from].previous;
}

/* The block with the lowest count. There must be one. */
static inline uint32_t count_lists_lowest(struct count_lists *lists, enum tie_break order)
{
    uint32_t list = 1;
    while (list_is_empty(lists->links, lists->heads + list)) {
        bit_tree_remove(&lists->used, lists->top - list);
        list = lists->top - bit_tree_highest(&lists->used);
    }
    uint32_t head = lists->heads + list, lowest = count_lists_step(lists, head, order);
    if (list == lists->top)
        for (uint32_t block = lowest; block != head; block = count_lists_step(lists, block, order))
            if (lists->counts[block] < lists->counts[lowest])
                lowest = block;
    return lowest;
}
