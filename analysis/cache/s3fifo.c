/* S3-FIFO (Yang and others, 2023): a small queue of 10%, ghosts for 90%, promotion at two hits. */
#include "analysis/cache/policy.h"
#include "analysis/cache/queues.h"

enum { SMALL = 1, MAIN, GHOSTS };
enum { HITS_TO_PROMOTE = 2, MAX_HITS = 3 };

struct s3fifo {
    struct queues queues;
    uint8_t *hit_counts;
    uint32_t capacity, main_limit, ghost_limit;
};

static struct s3fifo create(struct cache_shape shape)
{
    return (struct s3fifo){.queues = queues_create(shape.blocks),
                           .hit_counts = allocate(shape.blocks, 1),
                           .capacity = shape.capacity,
                           .main_limit = shape.capacity - MAX(shape.capacity / 10, 1),
                           .ghost_limit = shape.capacity * 9 / 10};
}

static void destroy(struct s3fifo *cache)
{
    queues_free(&cache->queues);
    free(cache->hit_counts);
}

/* False if every block in the small queue earned a place in the main one. */
static bool evict_from_small(struct s3fifo *cache)
{
    struct queues *queues = &cache->queues;
    while (queues->length[SMALL]) {
        uint32_t block = queue_take_oldest(queues, SMALL);
        if (cache->hit_counts[block] < HITS_TO_PROMOTE) {
            if (queues->length[GHOSTS] == cache->ghost_limit)
                queue_take_oldest(queues, GHOSTS);
            queue_add(queues, GHOSTS, block);
            return true;
        }
        cache->hit_counts[block] = 0;
        queue_add(queues, MAIN, block);
    }
    return false;
}

static void evict_from_main(struct s3fifo *cache)
{
    uint32_t block;
    while (cache->hit_counts[block = queue_oldest(&cache->queues, MAIN)]) {
        cache->hit_counts[block]--;
        queue_refresh(&cache->queues, MAIN, block);
    }
    queue_remove(&cache->queues, MAIN, block);
}

static bool hits(struct s3fifo *cache, uint32_t block)
{
    struct queues *queues = &cache->queues;
    uint8_t queue = queues->queue_of[block];
    if (queue == SMALL || queue == MAIN) {
        uint8_t count = cache->hit_counts[block];
        cache->hit_counts[block] = (uint8_t)(count + (count < MAX_HITS));
        return true;
    }
    if (queue == GHOSTS)
        queue_remove(queues, GHOSTS, block);
    if (queues->length[SMALL] + queues->length[MAIN] == cache->capacity &&
        (queues->length[MAIN] > cache->main_limit || !evict_from_small(cache)))
        evict_from_main(cache);
    cache->hit_counts[block] = 0;
    queue_add(queues, queue == GHOSTS ? MAIN : SMALL, block);
    return false;
}

DEFINE_POLICY(s3fifo, .name = "s3fifo");
