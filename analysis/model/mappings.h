/* The parts of an address space that map files: sorted, and never overlapping. */
#pragma once

#include "analysis/model/files.h"
#include "stctrace/capped.h"

struct mapping {
    uint64_t start, end, offset;
    struct link *link;
};

struct address_space {
    uint32_t references;
    ARRAY(struct mapping) mappings;
};

/* A NULL original gives an empty one. */
struct address_space *space_copy(const struct address_space *original);
void space_release(struct address_space *space);

/* Replaces what the range held. A NULL link leaves it with no file. */
void space_map(struct address_space *space, uint64_t start, uint64_t length, struct link *link,
               uint64_t offset);

/* Valid until the next change. */
const struct mapping *space_find(const struct address_space *space, uint64_t address);
