/*
 * LIRS (Jiang and Zhang, 2002), as libCacheSim runs it: 1% of the cache for resident HIR blocks,
 * and a stack of at most twice the cache. The bottom of the stack is always a LIR block.
 */
#include "analysis/cache/policy.h"
#include "analysis/cache/queues.h"

enum { RESIDENT_HIR = 1, GHOSTS }; /* A ghost is a HIR block that is in the stack only. */
enum { OFF_STACK, HIR, LIR };

struct lirs {
    struct queues queues;
    struct list_link *stack;
    uint8_t *kinds;
    uint32_t head, depth, depth_limit;
    uint32_t lir_room, hir_limit;
};

static struct lirs create(struct cache_shape shape)
{
    return (struct lirs){.queues = queues_create(shape.blocks),
                         .stack = links_create(shape.blocks, 1),
                         .kinds = allocate(shape.blocks, 1),
                         .head = shape.blocks,
                         .depth_limit = 2 * shape.capacity,
                         .lir_room = shape.capacity - one_percent(shape, 0),
                         .hir_limit = one_percent(shape, 0)};
}

static void destroy(struct lirs *cache)
{
    queues_free(&cache->queues);
    free(cache->stack);
    free(cache->kinds);
}

static void unstack(struct lirs *cache, uint32_t block)
{
    list_remove(cache->stack, block);
    cache->kinds[block] = OFF_STACK;
    cache->depth--;
}

static void push(struct lirs *cache, uint32_t block, uint8_t kind)
{
    list_append(cache->stack, cache->head, block);
    cache->kinds[block] = kind;
    if (++cache->depth > cache->depth_limit)
        unstack(cache, queue_take_oldest(&cache->queues, GHOSTS));
}

static void prune(struct lirs *cache)
{
    uint32_t bottom;
    while (cache->kinds[bottom = cache->stack[cache->head].next] == HIR) {
        if (cache->queues.queue_of[bottom] == GHOSTS)
            queue_remove(&cache->queues, GHOSTS, bottom);
        unstack(cache, bottom);
    }
}

static void add_resident_hir(struct lirs *cache, uint32_t block)
{
    if (cache->queues.length[RESIDENT_HIR] == cache->hir_limit) {
        uint32_t victim = queue_take_oldest(&cache->queues, RESIDENT_HIR);
        if (cache->kinds[victim] == HIR)
            queue_add(&cache->queues, GHOSTS, victim);
    }
    queue_add(&cache->queues, RESIDENT_HIR, block);
}

/* There must be another LIR block to take the place at the bottom. */
static void make_lir_room(struct lirs *cache)
{
    if (cache->lir_room)
        return;
    uint32_t bottom = cache->stack[cache->head].next;
    unstack(cache, bottom);
    add_resident_hir(cache, bottom);
    prune(cache);
    cache->lir_room++;
}

static void promote(struct lirs *cache, uint32_t block, uint8_t queue)
{
    queue_remove(&cache->queues, queue, block);
    list_move_to_end(cache->stack, cache->head, block);
    cache->kinds[block] = LIR;
    make_lir_room(cache);
    cache->lir_room--;
}

static bool hits(struct lirs *cache, uint32_t block)
{
    if (cache->kinds[block] == LIR) {
        list_move_to_end(cache->stack, cache->head, block);
        prune(cache);
        return true;
    }
    uint8_t queue = cache->queues.queue_of[block];
    if (cache->kinds[block] == HIR) {
        promote(cache, block, queue);
    } else if (queue == RESIDENT_HIR) {
        queue_refresh(&cache->queues, RESIDENT_HIR, block);
        /* Not in the paper. With a queue of one, it would evict the very block that hit. */
        if (cache->hir_limit > 1)
            make_lir_room(cache);
        push(cache, block, HIR);
    } else if (cache->lir_room) {
        cache->lir_room--;
        push(cache, block, LIR);
    } else {
        add_resident_hir(cache, block);
        push(cache, block, HIR);
    }
    return queue == RESIDENT_HIR;
}

DEFINE_POLICY(lirs, .name = "lirs");
