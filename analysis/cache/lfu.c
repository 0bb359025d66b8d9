/* LFU. A count is forgotten on eviction, and ties evict the least recently used. */
#include "analysis/cache/count_lists.h"

struct lfu {
    struct count_lists lists;
    uint32_t room;
};

static struct lfu create(struct cache_shape shape)
{
    return (struct lfu){count_lists_create(shape), shape.capacity};
}

static void destroy(struct lfu *cache)
{
    count_lists_free(&cache->lists);
}

static bool hits(struct lfu *cache, uint32_t block)
{
    if (cache->lists.counts[block]) {
        count_lists_hit(&cache->lists, block);
        return true;
    }
    if (cache->room) {
        cache->room--;
    } else {
        uint32_t victim = count_lists_lowest(&cache->lists, OLDEST_FIRST);
        list_remove(cache->lists.links, victim);
        cache->lists.counts[victim] = 0;
    }
    count_lists_add(&cache->lists, block, 1);
    return false;
}

DEFINE_POLICY(lfu, .name = "lfu");
