/*
 * CLOCK-Pro (Jiang, Chen and Zhang, 2005), as go-clockpro runs it: one ring of hot, cold and test
 * entries, and a hand for each kind. Two things differ in form, and neither changes a result.
 *
 *  - The steps of the hands call one another, as deeply as the ring is long, so what is left to do
 *    of each is kept on a stack of our own.
 *  - With few cold entries, the cold hand would walk the whole ring for each miss. So they are also
 *    in a list, in their order from the hot hand on, and the hand jumps. Stamps rise in that order:
 *    an entry takes a new one whenever it comes to lie just behind the hot hand.
 */
#include "analysis/cache/links.h"
#include "analysis/cache/policy.h"

enum { ABSENT, TEST, COLD, HOT, KIND = 3, REFERENCED = 4 };

/* Where a cold step starts, or goes on once the test hand has moved. */
enum hand_step { COLD_STEP, TRIM_TESTS, HOT_ACTION };

struct clock_pro {
    struct list_link *ring, *colds;
    uint32_t *stamps;
    uint8_t *states;
    uint32_t hot_hand, cold_hand, test_hand;
    uint32_t hot, cold, tests;
    uint32_t capacity, cold_target, clock;
    uint32_t cold_head;
    uint32_t near_cold_hand; /* Where a search of the list starts: any member, or its head. */
    uint8_t *pending;
    size_t pending_capacity;
};

static struct clock_pro create(struct cache_shape shape)
{
    return (struct clock_pro){.ring = links_create(shape.blocks, 0),
                              .colds = links_create(shape.blocks, 1),
                              .stamps = allocate(shape.blocks, sizeof(uint32_t)),
                              .states = allocate(shape.blocks, 1),
                              .capacity = shape.capacity,
                              .cold_target = shape.capacity,
                              .cold_head = shape.blocks,
                              .near_cold_hand = shape.blocks};
}

static void destroy(struct clock_pro *cache)
{
    free(cache->ring);
    free(cache->colds);
    free(cache->stamps);
    free(cache->states);
    free(cache->pending);
}

static bool is_cold(const struct clock_pro *cache, uint32_t block)
{
    return (cache->states[block] & KIND) == COLD;
}

static bool too_many_hot(const struct clock_pro *cache)
{
    return cache->hot > cache->capacity - cache->cold_target;
}

static void unlist_cold(struct clock_pro *cache, uint32_t block)
{
    if (cache->near_cold_hand == block)
        cache->near_cold_hand = cache->colds[block].next;
    list_remove(cache->colds, block);
}

static void stamp_as_last(struct clock_pro *cache, uint32_t block)
{
    cache->stamps[block] = cache->clock++;
    if (is_cold(cache, block))
        list_append(cache->colds, cache->cold_head, block);
}

static bool lies_before_cold_hand(const struct clock_pro *cache, uint32_t block)
{
    return (int32_t)(cache->stamps[block] - cache->stamps[cache->cold_hand]) < 0;
}

/* The first cold entry that the cold hand would come to. There must be one. */
static uint32_t next_cold(const struct clock_pro *cache)
{
    const struct list_link *colds = cache->colds;
    struct list_link ends = colds[cache->cold_head];
    if (!lies_before_cold_hand(cache, ends.next) || lies_before_cold_hand(cache, ends.previous))
        return ends.next;
    uint32_t block = cache->near_cold_hand;
    if (block == cache->cold_head)
        block = ends.previous;
    while (lies_before_cold_hand(cache, block))
        block = colds[block].next;
    while (!lies_before_cold_hand(cache, colds[block].previous))
        block = colds[block].previous;
    return block;
}

static void remove_test(struct clock_pro *cache, uint32_t block)
{
    uint32_t before = cache->ring[block].previous;
    if (cache->hot_hand == block) {
        cache->hot_hand = before;
        cache->stamps[before] = cache->stamps[block];
        if (is_cold(cache, before)) {
            unlist_cold(cache, before);
            list_append(cache->colds, cache->colds[cache->cold_head].next, before);
        }
    }
    if (cache->cold_hand == block)
        cache->cold_hand = before;
    if (cache->test_hand == block)
        cache->test_hand = before;
    list_remove(cache->ring, block);
    cache->states[block] = ABSENT;
    cache->tests--;
}

static void act_on_cold(struct clock_pro *cache)
{
    uint32_t block = cache->cold_hand;
    bool referenced = cache->states[block] & REFERENCED;
    cache->near_cold_hand = block;
    unlist_cold(cache, block);
    cache->states[block] = referenced ? HOT : TEST;
    cache->cold--;
    cache->hot += referenced;
    cache->tests += !referenced;
}

static void act_on_hot(struct clock_pro *cache)
{
    uint32_t block = cache->hot_hand;
    if (is_cold(cache, block)) {
        unlist_cold(cache, block);
    } else if (cache->states[block] == HOT) {
        cache->states[block] = COLD;
        cache->hot--;
        cache->cold++;
    } else {
        cache->states[block] &= KIND;
    }
    stamp_as_last(cache, block);
    cache->hot_hand = cache->ring[block].next;
}

static void act_on_test(struct clock_pro *cache)
{
    if (cache->states[cache->test_hand] == TEST) {
        remove_test(cache, cache->test_hand);
        cache->cold_target -= cache->cold_target > 1;
    }
    cache->test_hand = cache->ring[cache->test_hand].next;
}

static void defer(struct clock_pro *cache, size_t *depth, enum hand_step step)
{
    if (*depth == cache->pending_capacity) {
        cache->pending_capacity = 2 * *depth + 64;
        cache->pending = reallocate(cache->pending, cache->pending_capacity, 1);
    }
    cache->pending[(*depth)++] = (uint8_t)step;
}

/* Starts a step of the test hand. False if the cold hand has to step first. */
static bool step_test_hand(struct clock_pro *cache, size_t *depth, enum hand_step then)
{
    if (cache->test_hand != cache->cold_hand) {
        act_on_test(cache);
        return true;
    }
    defer(cache, depth, then);
    return false;
}

/* Takes a cold step on from `step`. False if it has to wait for another inside it. */
static bool continue_cold_step(struct clock_pro *cache, size_t *depth, enum hand_step step)
{
    if (step == COLD_STEP && is_cold(cache, cache->cold_hand)) {
        act_on_cold(cache);
        if (cache->states[cache->cold_hand] == TEST)
            step = TRIM_TESTS;
    }
    while (step == TRIM_TESTS && cache->tests > cache->capacity)
        if (!step_test_hand(cache, depth, TRIM_TESTS))
            return false;
    if (step == HOT_ACTION)
        act_on_hot(cache);
    else
        cache->cold_hand = cache->ring[cache->cold_hand].next;
    while (too_many_hot(cache)) {
        if (cache->hot_hand == cache->test_hand && !step_test_hand(cache, depth, HOT_ACTION))
            return false;
        act_on_hot(cache);
    }
    return true;
}

static void step_cold_hand(struct clock_pro *cache)
{
    size_t depth = 0;
    for (enum hand_step step = COLD_STEP;;) {
        if (!continue_cold_step(cache, &depth, step)) {
            step = COLD_STEP;
        } else if (depth) {
            act_on_test(cache);
            step = cache->pending[--depth];
        } else {
            return;
        }
    }
}

static void insert(struct clock_pro *cache, uint32_t block, uint8_t kind)
{
    while (cache->hot + cache->cold >= cache->capacity) {
        if (!too_many_hot(cache) && !is_cold(cache, cache->cold_hand))
            cache->cold_hand = next_cold(cache);
        step_cold_hand(cache);
    }
    if (cache->hot + cache->cold + cache->tests) {
        list_append(cache->ring, cache->hot_hand, block);
    } else {
        cache->ring[block] = (struct list_link){block, block};
        cache->hot_hand = cache->cold_hand = cache->test_hand = block;
    }
    if (cache->cold_hand == cache->hot_hand)
        cache->cold_hand = block;
    cache->states[block] = kind;
    cache->hot += kind == HOT;
    cache->cold += kind == COLD;
    stamp_as_last(cache, block);
}

static bool hits(struct clock_pro *cache, uint32_t block)
{
    uint8_t state = cache->states[block];
    if (state >= COLD) {
        cache->states[block] = state | REFERENCED;
        return true;
    }
    if (state == TEST) {
        cache->cold_target += cache->cold_target < cache->capacity;
        remove_test(cache, block);
    }
    insert(cache, block, state == TEST ? HOT : COLD);
    return false;
}

DEFINE_POLICY(clock_pro, .name = "clock-pro");
