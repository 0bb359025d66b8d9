/* MRU. The victim is always the block of the reference before. */
#include "analysis/cache/policy.h"

struct mru {
    bool *resident;
    uint32_t room, latest;
};

static void *create(struct cache_shape shape)
{
    struct mru *cache = allocate(1, sizeof *cache);
    *cache = (struct mru){allocate(shape.blocks, sizeof(bool)), shape.capacity, 0};
    return cache;
}

static void destroy(void *state)
{
    struct mru *cache = state;
    free(cache->resident);
    free(cache);
}

static bool hits(struct mru *cache, uint32_t block)
{
    bool hit = cache->resident[block];
    if (cache->room)
        cache->room -= !hit;
    else
        cache->resident[cache->latest] = hit;
    cache->resident[block] = true;
    cache->latest = block;
    return hit;
}

DEFINE_POLICY(mru, .name = "mru");
