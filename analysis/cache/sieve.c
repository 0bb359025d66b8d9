/* SIEVE (Zhang and others, 2024): like CLOCK, but what the hand spares keeps its place in line. */
#include "analysis/cache/links.h"
#include "analysis/cache/policy.h"

enum { ABSENT, RESIDENT, VISITED };

struct sieve {
    struct list_link *links;
    uint8_t *states;
    uint32_t head, hand, room;
};

static void *create(struct cache_shape shape)
{
    struct sieve *cache = allocate(1, sizeof *cache);
    cache->links = links_create(shape.blocks, 1);
    cache->states = allocate(shape.blocks, 1);
    cache->head = cache->hand = shape.blocks;
    cache->room = shape.capacity;
    return cache;
}

static void destroy(void *state)
{
    struct sieve *cache = state;
    free(cache->links);
    free(cache->states);
    free(cache);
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
