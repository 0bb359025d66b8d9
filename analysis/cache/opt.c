/*
 * Belady's optimum: evict the block whose next use is farthest off. A resident block is known by
 * the position of that use alone, so a reference hits if its own position is in the set.
 */
#include "analysis/cache/bit_tree.h"
#include "analysis/cache/policy.h"

struct opt {
    struct bit_tree awaited;
    uint32_t now;
    uint32_t room; /* A block that never comes again counts as room. */
};

static struct opt create(struct cache_shape shape)
{
    return (struct opt){bit_tree_create(shape.references), 0, shape.capacity};
}

static void destroy(struct opt *cache)
{
    bit_tree_free(&cache->awaited);
}

static bool hits(struct opt *cache, uint32_t next_use)
{
    /* Past positions stay in the set, below every one that is still awaited. */
    bool hit = bit_tree_has(&cache->awaited, cache->now++);
    cache->room += hit;
    if (!cache->room) {
        bit_tree_remove(&cache->awaited, bit_tree_highest(&cache->awaited));
        cache->room++;
    }
    if (next_use != NEVER_AGAIN) {
        bit_tree_add(&cache->awaited, next_use);
        cache->room--;
    }
    return hit;
}

DEFINE_POLICY(opt, .name = "opt", .clairvoyant = true);
