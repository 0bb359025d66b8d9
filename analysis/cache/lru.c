/*
 * LRU. The report takes its curve from the stack distances; this simulation runs on samples, where
 * its distance from that curve measures their error.
 */
#include "analysis/cache/policy.h"
#include "analysis/cache/queues.h"

enum { RESIDENT = 1 };

struct lru {
    struct queues queues;
    uint32_t capacity;
};

static void *create(struct cache_shape shape)
{
    struct lru *cache = allocate(1, sizeof *cache);
    *cache = (struct lru){queues_create(shape.blocks), shape.capacity};
    return cache;
}

static void destroy(void *state)
{
    struct lru *cache = state;
    queues_free(&cache->queues);
    free(cache);
}

static bool hits(struct lru *cache, uint32_t block)
{
    if (cache->queues.queue_of[block]) {
        queue_refresh(&cache->queues, RESIDENT, block);
        return true;
    }
    if (cache->queues.length[RESIDENT] == cache->capacity)
        queue_take_oldest(&cache->queues, RESIDENT);
    queue_add(&cache->queues, RESIDENT, block);
    return false;
}

DEFINE_POLICY(lru, .name = "lru");
