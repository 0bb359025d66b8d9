/* The policies as their definitions read, with no thought for speed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* For lru, lfu, mru, fifo, clock, sieve and opt. */
uint32_t naive_misses(size_t policy, const uint32_t *trace, size_t count, size_t capacity);

uint32_t naive_clock_pro_misses(const uint32_t *trace, size_t count, int capacity);
