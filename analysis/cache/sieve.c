/* SIEVE (Zhang and others, 2024): like CLOCK, but what the hand spares keeps its place in line. */
#include "analysis/cache/links.h"
#include "analysis/cache/policy.h"

enum { ABSENT, RESIDENT, VISITED };

struct sieve {
    struct list_link *links;
    uint8_t *states;
    uint32_t head, hand, room;
};

static struct sieve create(struct cache_shape shape)
{
    return (struct sieve){.links = links_create(shape.blocks, 1),
                          .states = allocate(shape.blocks, 1),
                          .head = shape.blocks,
                          .hand = shape.blocks,
                          .room = shape.capacity};
}

static void destroy(struct sieve *cache)
{
    free(cache->links);
    free(cache->states);
}

static void evict(struct sieve *cache)
{
    uint32_t block = cache->hand;
    while (block == cache->head || --cache->states[block] != ABSENT)
        block = cache->links[block].next;
    cache->hand = cache->links[block].next;
    list_remove(cache->links, block);
}

static bool hits(struct sieve *cache, uint32_t block)
{
    if (cache->states[block] != ABSENT) {
        cache->states[block] = VISITED;
        return true;
    }
    if (cache->room)
        cache->room--;
    else
        evict(cache);
    list_append(cache->links, cache->head, block);
    cache->states[block] = RESIDENT;
    return false;
}

DEFINE_POLICY(sieve, .name = "sieve");
