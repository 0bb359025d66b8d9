/* Sizes and totals stop at INT64_MAX, whatever a damaged trace claims. */
#pragma once

#include <stdint.h>

static inline uint64_t capped(uint64_t value)
{
    return value > INT64_MAX ? INT64_MAX : value;
}

/* Both have been capped. */
static inline uint64_t add_capped(uint64_t a, uint64_t b)
{
    return capped(a + b);
}
