/* A set of byte ranges that is added to in any order. All zeros is empty. */
#pragma once

#include "stctrace/memory.h"

struct extent {
    uint64_t start, end; /* Empty while `end` is 0. */
};

struct range_set {
    ARRAY(struct extent) ranges;
    size_t tidy; /* This many at the start are in order, and apart. */
};

void range_set_add(struct range_set *set, uint64_t start, uint64_t end);

/* The bytes that are in either. `other` may be NULL. */
uint64_t range_set_size(const struct range_set *set, const struct range_set *other);
