/*
 * A replacement policy over dense block numbers. Every policy admits the block that missed, evicts
 * only when it is full, and gives the same result on every run.
 */
#pragma once

#include <stdbool.h>

#include "stctrace/memory.h"

struct cache_shape {
    uint32_t capacity;   /* At least 2: a cache of one block leaves a policy no choice. */
    uint32_t blocks;     /* Every block number is below this. */
    uint32_t references; /* How many will come in all. */
    uint32_t stands_for; /* In a miniature simulation, the capacity before it was scaled down. */
};

/*
 * 1% of the cache, and at least one block. A queue of one thrashes on two blocks used in turn, so a
 * miniature keeps two where the full-sized cache has them.
 */
static inline uint32_t one_percent(struct cache_shape shape, uint32_t round_up_by)
{
    uint32_t least = (shape.stands_for + round_up_by) / 100 >= 2 ? 2 : 1;
    return MAX((shape.capacity + round_up_by) / 100, least);
}

/* What a clairvoyant policy is given for a reference whose block never comes again. */
#define NEVER_AGAIN UINT32_MAX

enum { MAX_SWEEP = 15 };

struct policy {
    const char *name;
    bool clairvoyant; /* It is given the position of each block's next use, not its number. */
    void *(*create)(struct cache_shape shape);
    size_t (*access)(void *cache, const uint32_t *blocks, size_t count); /* Returns the misses. */
    void (*destroy)(void *cache);

    /* In place of those three, for a policy that runs up to MAX_SWEEP rising sizes in one pass. */
    struct {
        void *(*create)(uint32_t blocks, const uint32_t *capacities, size_t count);
        void (*access)(void *caches, const uint32_t *blocks, size_t count);
        void (*finish)(void *caches, uint32_t *misses);
    } sweep;
};

/* In the order of every table and legend. Of two that do equally well, the earlier is "best". */
#define FOR_EACH_POLICY(X)                                                                         \
    X(lru)                                                                                         \
    X(lfu) X(mru) X(clock_pro) X(cacheus) X(fifo) X(clock) X(arc) X(lirs) X(s3fifo) X(sieve) X(opt)

#define DECLARE_POLICY(name) extern const struct policy name##_policy;
FOR_EACH_POLICY(DECLARE_POLICY)

#define NUMBER_POLICY(name) POLICY_##name,
enum { FOR_EACH_POLICY(NUMBER_POLICY) POLICY_COUNT };

extern const struct policy *const policies[POLICY_COUNT];

/* A set of policies has bit N for policies[N]. */
enum { ALL_POLICIES = (1 << POLICY_COUNT) - 1 };

static inline bool has_policy(unsigned set, size_t policy)
{
    return set >> policy & 1;
}

/* Defines ID_policy from the file's struct ID, create(shape), destroy(cache), hits(cache, block).
 */
#define DEFINE_POLICY(id, ...)                                                                     \
    static void *create_on_heap(struct cache_shape shape)                                          \
    {                                                                                              \
        struct id *cache = allocate(1, sizeof *cache);                                             \
        *cache = create(shape);                                                                    \
        return cache;                                                                              \
    }                                                                                              \
    static void destroy_on_heap(void *cache)                                                       \
    {                                                                                              \
        destroy(cache);                                                                            \
        free(cache);                                                                               \
    }                                                                                              \
    static __attribute__((flatten)) size_t access_all(void *cache, const uint32_t *blocks,         \
                                                      size_t count)                                \
    {                                                                                              \
        struct id local = *(struct id *)cache; /* Nothing aliases it: it stays in registers. */    \
        size_t misses = 0;                                                                         \
        for (size_t i = 0; i < count; i++)                                                         \
            misses += !hits(&local, blocks[i]);                                                    \
        *(struct id *)cache = local;                                                               \
        return misses;                                                                             \
    }                                                                                              \
    const struct policy id##_policy = {                                                            \
        .create = create_on_heap, .access = access_all, .destroy = destroy_on_heap, __VA_ARGS__}
