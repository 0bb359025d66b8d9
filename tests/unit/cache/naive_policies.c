#include "tests/unit/cache/naive_policies.h"

#include <assert.h>

#include "analysis/cache/policy.h"

struct resident {
    uint32_t block;
    size_t uses, last_use, next_use;
    bool marked;
};

/* The residents are in order of arrival. */
struct naive_cache {
    struct resident *residents;
    size_t count, hand;
};

static bool goes_before(size_t policy, const struct resident *a, const struct resident *b)
{
    if (policy == POLICY_opt)
        return a->next_use > b->next_use;
    if (policy == POLICY_lfu && a->uses != b->uses)
        return a->uses < b->uses;
    return policy == POLICY_mru ? a->last_use > b->last_use : a->last_use < b->last_use;
}

static struct resident take(struct naive_cache *cache, size_t index)
{
    struct resident taken = cache->residents[index];
    memmove(&cache->residents[index], &cache->residents[index + 1],
            (--cache->count - index) * sizeof taken);
    return taken;
}

static void evict(struct naive_cache *cache, size_t policy)
{
    assert(cache->count);
    size_t victim = 0;
    if (policy == POLICY_clock) {
        while (cache->residents[0].marked) {
            struct resident spared = take(cache, 0);
            spared.marked = false;
            cache->residents[cache->count++] = spared;
        }
    } else if (policy == POLICY_sieve) {
        for (victim = cache->hand; cache->residents[victim].marked;) {
            cache->residents[victim].marked = false;
            victim = (victim + 1) % cache->count;
        }
        cache->hand = victim + 1 < cache->count ? victim : 0;
    } else if (policy != POLICY_fifo) {
        for (size_t i = 1; i < cache->count; i++)
            if (goes_before(policy, &cache->residents[i], &cache->residents[victim]))
                victim = i;
    }
    take(cache, victim);
}

uint32_t naive_misses(size_t policy, const uint32_t *trace, size_t count, size_t capacity)
{
    struct naive_cache cache = {.residents = allocate(capacity, sizeof *cache.residents)};
    uint32_t misses = 0;
    for (size_t now = 0; now < count; now++) {
        struct resident *entry = cache.residents;
        while (entry < cache.residents + cache.count && entry->block != trace[now])
            entry++;
        if (entry == cache.residents + cache.count) {
            misses++;
            if (cache.count == capacity)
                evict(&cache, policy);
            entry = &cache.residents[cache.count++];
            *entry = (struct resident){.block = trace[now]};
        }
        entry->marked = entry->uses++ > 0;
        entry->last_use = now;
        entry->next_use = now + 1;
        while (policy == POLICY_opt && entry->next_use < count &&
               trace[entry->next_use] != trace[now])
            entry->next_use++;
    }
    free(cache.residents);
    return misses;
}

enum kind { HOT, COLD, TEST, KINDS };

struct page {
    uint32_t block;
    enum kind kind;
    bool referenced;
};

struct ring {
    struct page *pages;
    int length, capacity, cold_target;
    int hands[KINDS], counts[KINDS];
};

static void remove_test(struct ring *ring, int index)
{
    memmove(&ring->pages[index], &ring->pages[index + 1],
            (--ring->length - index) * sizeof *ring->pages);
    ring->counts[TEST]--;
    for (int hand = 0; hand < KINDS; hand++)
        if (ring->hands[hand] >= index)
            ring->hands[hand] = (ring->hands[hand] + ring->length - 1) % ring->length;
}

static void turn(struct ring *ring, struct page *page, enum kind kind)
{
    ring->counts[page->kind]--;
    ring->counts[kind]++;
    *page = (struct page){page->block, kind, false};
}

static void step(struct ring *ring, enum kind hand)
{
    if (hand == HOT && ring->hands[HOT] == ring->hands[TEST])
        step(ring, TEST);
    if (hand == TEST && ring->hands[TEST] == ring->hands[COLD])
        step(ring, COLD);
    struct page *page = &ring->pages[ring->hands[hand]];
    if (page->kind == hand && hand == TEST) {
        remove_test(ring, ring->hands[TEST]);
        ring->cold_target -= ring->cold_target > 1;
    } else if (page->kind == hand && page->referenced) {
        turn(ring, page, HOT);
    } else if (page->kind == hand) {
        turn(ring, page, hand + 1);
        while (hand == COLD && ring->counts[TEST] > ring->capacity)
            step(ring, TEST);
    }
    assert(ring->length);
    ring->hands[hand] = (ring->hands[hand] + 1) % ring->length;
    while (hand == COLD && ring->counts[HOT] > ring->capacity - ring->cold_target)
        step(ring, HOT);
}

static void insert(struct ring *ring, uint32_t block, enum kind kind)
{
    while (ring->counts[HOT] + ring->counts[COLD] >= ring->capacity)
        step(ring, COLD);
    int index = ring->hands[HOT];
    memmove(&ring->pages[index + 1], &ring->pages[index],
            (ring->length++ - index) * sizeof *ring->pages);
    ring->pages[index] = (struct page){block, kind, false};
    ring->counts[kind]++;
    for (int hand = 0; hand < KINDS; hand++)
        ring->hands[hand] += ring->hands[hand] >= index && ring->length > 1;
    if (ring->hands[COLD] == ring->hands[HOT])
        ring->hands[COLD] = index;
}

uint32_t naive_clock_pro_misses(const uint32_t *trace, size_t count, int capacity)
{
    struct ring ring = {
        allocate(2 * capacity + 2, sizeof *ring.pages), 0, capacity, capacity, {0}, {0}};
    uint32_t misses = 0;
    for (size_t now = 0; now < count; now++) {
        int index = 0;
        while (index < ring.length && ring.pages[index].block != trace[now])
            index++;
        bool known = index < ring.length;
        if (known && ring.pages[index].kind != TEST) {
            ring.pages[index].referenced = true;
            continue;
        }
        misses++;
        if (known) {
            ring.cold_target += ring.cold_target < capacity;
            remove_test(&ring, index);
        }
        insert(&ring, trace[now], known ? HOT : COLD);
    }
    free(ring.pages);
    return misses;
}
