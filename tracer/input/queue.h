/* A priority queue: the earliest time first, then the lowest rank. All zeros is empty. */
#pragma once

#include "stctrace/memory.h"

struct queue_entry {
    int64_t time, rank;
    void *item;
};

struct queue {
    ARRAY(struct queue_entry) entries; /* A binary heap. */
};

static inline const struct queue_entry *queue_first(const struct queue *queue)
{
    return queue->entries.count ? &queue->entries.items[0] : NULL;
}

void queue_add(struct queue *queue, struct queue_entry entry);

/* Gives the first entry a new time. */
void queue_delay_first(struct queue *queue, int64_t time);

void queue_remove_first(struct queue *queue);
void queue_free(struct queue *queue);
