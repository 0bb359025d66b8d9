/* A few counted queues, for policies in which a block is in at most one. Queue 0 is "none". */
#pragma once

#include "analysis/cache/links.h"

enum { MAX_QUEUES = 5 };

struct queues {
    struct list_link *links;
    uint8_t *queue_of;
    uint32_t heads;
    uint32_t length[MAX_QUEUES];
};

static inline struct queues queues_create(uint32_t blocks)
{
    return (struct queues){links_create(blocks, MAX_QUEUES), allocate(blocks, 1), blocks, {0}};
}

static inline void queues_free(struct queues *queues)
{
    free(queues->links);
    free(queues->queue_of);
}

static inline uint32_t queue_oldest(const struct queues *queues, uint8_t queue)
{
    return queues->links[queues->heads + queue].next;
}

static inline void queue_add(struct queues *queues, uint8_t queue, uint32_t block)
{
    list_append(queues->links, queues->heads + queue, block);
    queues->queue_of[block] = queue;
    queues->length[queue]++;
}

static inline void queue_remove(struct queues *queues, uint8_t queue, uint32_t block)
{
    list_remove(queues->links, block);
    queues->queue_of[block] = 0;
    queues->length[queue]--;
}

static inline uint32_t queue_take_oldest(struct queues *queues, uint8_t queue)
{
    uint32_t oldest = queue_oldest(queues, queue);
    queue_remove(queues, queue, oldest);
    return oldest;
}

static inline void queue_refresh(struct queues *queues, uint8_t queue, uint32_t block)
{
    list_move_to_end(queues->links, queues->heads + queue, block);
}
