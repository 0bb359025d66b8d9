/* CLOCK, with one bit that is clear on entry. */
#include "analysis/cache/policy.h"

enum { ABSENT, RESIDENT, REFERENCED };

struct clock {
    uint8_t *states;
    uint32_t *frames;
    uint32_t capacity, used, hand;
};

static struct clock create(struct cache_shape shape)
{
    return (struct clock){.states = allocate(shape.blocks, 1),
                          .frames = allocate(shape.capacity, sizeof(uint32_t)),
                          .capacity = shape.capacity};
}

static void destroy(struct clock *cache)
{
    free(cache->states);
    free(cache->frames);
}

static uint32_t free_frame(struct clock *cache)
{
    if (cache->used < cache->capacity)
        return cache->used++;
    for (;;) {
        uint32_t frame = cache->hand;
        cache->hand = frame + 1 < cache->capacity ? frame + 1 : 0;
        if (--cache->states[cache->frames[frame]] == ABSENT)
            return frame;
    }
}

static bool hits(struct clock *cache, uint32_t block)
{
    if (cache->states[block] != ABSENT) {
        cache->states[block] = REFERENCED;
        return true;
    }
    cache->frames[free_frame(cache)] = block;
    cache->states[block] = RESIDENT;
    return false;
}

DEFINE_POLICY(clock, .name = "clock");
