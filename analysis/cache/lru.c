/*
 * LRU. The report takes its curve from the stack distances. This code runs only on miniatures,
 * where its distance from that curve measures their error.
 */
#include "analysis/cache/policy.h"
#include "analysis/cache/queues.h"

enum { RESIDENT = 1 };

struct lru {
    struct queues queues;
    uint32_t capacity;
};

static struct lru create(struct cache_shape shape)
{
    return (struct lru){queues_create(shape.blocks), shape.capacity};
}

static void destroy(struct lru *cache)
{
    queues_free(&cache->queues);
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
