/* FIFO. Each miss admits one block, so a block stays for exactly `capacity` more misses. */
#include "analysis/cache/policy.h"

struct fifo {
    uint32_t *leaves_at;
    uint32_t misses, capacity;
};

static struct fifo create(struct cache_shape shape)
{
    return (struct fifo){allocate(shape.blocks, sizeof(uint32_t)), .capacity = shape.capacity};
}

static void destroy(struct fifo *cache)
{
    free(cache->leaves_at);
}

static bool hits(struct fifo *cache, uint32_t block)
{
    if (cache->leaves_at[block] > cache->misses)
        return true;
    cache->leaves_at[block] = ++cache->misses + cache->capacity;
    return false;
}

DEFINE_POLICY(fifo, .name = "fifo");
