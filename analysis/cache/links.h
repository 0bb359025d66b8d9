/*
 * Circular lists threaded through one array, with a link for each block. The heads of the lists
 * follow the blocks in the same array. From a head, `next` is the oldest and `previous` the newest.
 */
#pragma once

#include <stdbool.h>

#include "stctrace/memory.h"

struct list_link {
    uint32_t previous, next;
};

/* The head of list N is blocks + N. */
static inline struct list_link *links_create(uint32_t blocks, uint32_t lists)
{
    struct list_link *links = allocate((size_t)blocks + lists, sizeof *links);
    for (uint32_t head = blocks; head < blocks + lists; head++)
        links[head] = (struct list_link){head, head};
    return links;
}

static inline bool list_is_empty(const struct list_link *links, uint32_t head)
{
    return links[head].next == head;
}

/* Links `block` in just before `head`, which may be any member of a list. */
static inline void list_append(struct list_link *links, uint32_t head, uint32_t block)
{
    uint32_t newest = links[head].previous;
    links[block] = (struct list_link){newest, head};
    links[newest].next = block;
    links[head].previous = block;
}

static inline void list_remove(struct list_link *links, uint32_t block)
{
    struct list_link link = links[block];
    links[link.previous].next = link.next;
    links[link.next].previous = link.previous;
}

static inline void list_move_to_end(struct list_link *links, uint32_t head, uint32_t block)
{
    list_remove(links, block);
    list_append(links, head, block);
}
