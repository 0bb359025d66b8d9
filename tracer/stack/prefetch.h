/*
 * A stopped task's memory, for a walk along pointers that is likely to go where the last one went.
 * All that the last walk read is fetched with one call. Nothing but addresses is kept between
 * walks, so a walk never sees stale bytes.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "stctrace/map.h"

/* What the last walk in an address space read. All zeros is nothing; free(items) ends it. */
struct prefetch_plan {
    uint64_t *items; /* The numbers of chunks, in order. */
    size_t count, capacity;
};

struct prefetcher;

struct prefetcher *prefetcher_create(void);
void prefetcher_destroy(struct prefetcher *memory);

void prefetch_begin(struct prefetcher *memory, pid_t tid, const struct prefetch_plan *plan);
void prefetch_end(const struct prefetcher *memory, struct prefetch_plan *plan);

bool prefetch_read(struct prefetcher *memory, uint64_t address, void *bytes, size_t size);

/* A little-endian number of up to eight bytes; 0 if it cannot be read. */
uint64_t prefetch_number(struct prefetcher *memory, uint64_t address, size_t size);

static inline uint64_t prefetch_word(struct prefetcher *memory, uint64_t address)
{
    return prefetch_number(memory, address, sizeof(uint64_t));
}
