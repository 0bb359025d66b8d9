/*
 * MRU. The victim is always the block of the reference before, which a sample would not keep. But
 * one pass can run many sizes at once, with a bit for each, so MRU never needs a sample.
 */
#include "analysis/cache/policy.h"

_Static_assert(MAX_SWEEP < 16, "a uint16_t has a bit for each size, and one more");

struct mru {
    uint16_t *resident; /* 0 for a block not yet seen, since the top bit is never cleared. */
    uint32_t capacities[MAX_SWEEP + 1];
    uint32_t seen, latest, full_sizes;
    uint32_t outcomes[2][256]; /* How often each half of the bits took each value. */
};

static void *create(uint32_t blocks, const uint32_t *capacities, size_t count)
{
    struct mru *caches = allocate(1, sizeof *caches);
    caches->resident = allocate(blocks, sizeof *caches->resident);
    memcpy(caches->capacities, capacities, count * sizeof *capacities);
    return caches;
}

static void access_all(void *state, const uint32_t *blocks, size_t count)
{
    struct mru *caches = state;
    uint16_t *resident = caches->resident;
    uint32_t latest = caches->latest, with_room = UINT32_MAX << caches->full_sizes;
    for (size_t i = 0; i < count; i++) {
        uint16_t hits = resident[blocks[i]];
        if (caches->seen)
            resident[latest] = (uint16_t)(hits | with_room);
        resident[latest = blocks[i]] = UINT16_MAX;
        caches->outcomes[0][hits & 0xff]++;
        caches->outcomes[1][hits >> 8]++;
        if (!hits && ++caches->seen == caches->capacities[caches->full_sizes])
            with_room = UINT32_MAX << ++caches->full_sizes;
    }
    caches->latest = latest;
}

static void finish(void *state, uint32_t *misses)
{
    struct mru *caches = state;
    for (size_t size = 0; caches->capacities[size]; size++) {
        misses[size] = 0;
        for (unsigned hits = 0; hits < 256; hits++)
            misses[size] += hits >> size % 8 & 1 ? 0 : caches->outcomes[size / 8][hits];
    }
    free(caches->resident);
    free(caches);
}

const struct policy mru_policy = {.name = "mru", .sweep = {create, access_all, finish}};
