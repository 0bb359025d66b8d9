/* FIFO. Each miss admits one block, so a block stays for exactly `capacity` more misses. */
#include "analysis/cache/policy.h"

struct fifo {
    uint32_t *leaves_at;
    uint32_t misses, capacity;
};

static void *create(struct cache_shape shape)
{
    struct fifo *cache = allocate(1, sizeof *cache);
    cache->leaves_at = allocate(shape.blocks, sizeof *cache->leaves_at);
    cache->capacity = shape.capacity;
    return cache;
}

static void destroy(void *state)
{
    struct fifo *cache = state;
    free(cache->leaves_at);
    free(cache);
}

static bool hits(struct fifo *cache, uint32_t block)
{
    if (cache->leaves_at[block] > cache->misses)
        return true;
    cache->leaves_at[block] = ++cache->misses + cache->capacity;
    return false;
}

DEFINE_POLICY(fifo, .name = "fifo");
