/* ARC (Megiddo and Modha, 2003), with a real-valued target. */
#include "analysis/cache/policy.h"
#include "analysis/cache/queues.h"

/* T1, T2, B1 and B2 in the paper. */
enum { RECENT = 1, FREQUENT, RECENT_GHOSTS, FREQUENT_GHOSTS };

struct arc {
    struct queues queues;
    uint32_t capacity;
    double target; /* The length that RECENT should have. */
};

static struct arc create(struct cache_shape shape)
{
    return (struct arc){queues_create(shape.blocks), shape.capacity, 0};
}

static void destroy(struct arc *cache)
{
    queues_free(&cache->queues);
}

static void replace(struct arc *cache, bool recent_loses_tie)
{
    struct queues *queues = &cache->queues;
    uint32_t recent = queues->length[RECENT];
    bool over_target = recent_loses_tie ? recent >= cache->target : recent > cache->target;
    if ((recent && over_target) || !queues->length[FREQUENT])
        queue_add(queues, RECENT_GHOSTS, queue_take_oldest(queues, RECENT));
    else
        queue_add(queues, FREQUENT_GHOSTS, queue_take_oldest(queues, FREQUENT));
}

static void admit_new(struct arc *cache, uint32_t block)
{
    struct queues *queues = &cache->queues;
    uint32_t seen_once = queues->length[RECENT] + queues->length[RECENT_GHOSTS];
    uint32_t known = seen_once + queues->length[FREQUENT] + queues->length[FREQUENT_GHOSTS];
    if (queues->length[RECENT] == cache->capacity) {
        queue_take_oldest(queues, RECENT);
    } else if (known >= cache->capacity) {
        if (seen_once == cache->capacity)
            queue_take_oldest(queues, RECENT_GHOSTS);
        else if (known == 2 * cache->capacity)
            queue_take_oldest(queues, FREQUENT_GHOSTS);
        replace(cache, false);
    }
    queue_add(queues, RECENT, block);
}

static void admit_ghost(struct arc *cache, uint32_t block, uint8_t ghosts, uint8_t other_ghosts)
{
    struct queues *queues = &cache->queues;
    double own = queues->length[ghosts], other = queues->length[other_ghosts];
    double step = other > own ? other / own : 1;
    double target = cache->target + (ghosts == RECENT_GHOSTS ? step : -step);
    cache->target = target < 0 ? 0 : target > cache->capacity ? cache->capacity : target;
    queue_remove(queues, ghosts, block);
    replace(cache, ghosts == FREQUENT_GHOSTS);
    queue_add(queues, FREQUENT, block);
}

static bool hits(struct arc *cache, uint32_t block)
{
    uint8_t queue = cache->queues.queue_of[block];
    if (queue == RECENT || queue == FREQUENT) {
        queue_remove(&cache->queues, queue, block);
        queue_add(&cache->queues, FREQUENT, block);
        return true;
    }
    if (!queue)
        admit_new(cache, block);
    else if (queue == RECENT_GHOSTS)
        admit_ghost(cache, block, RECENT_GHOSTS, FREQUENT_GHOSTS);
    else
        admit_ghost(cache, block, FREQUENT_GHOSTS, RECENT_GHOSTS);
    return false;
}

DEFINE_POLICY(arc, .name = "arc");
