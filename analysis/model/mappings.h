/* The parts of an address space that map files: sorted, and never overlapping. */
#pragma once

#include "analysis/model/descriptors.h"
#include "stctrace/capped.h"

struct mapping {
    uint64_t start, end, offset;
    struct link *link;
    bool shared, writable; /* The second says that writes would reach the file. */
    bool by_loader;        /* It reserves room for a library's segments, which replace it. */
    bool accounted;        /* Its pages have had their last look. */
    struct trail trails[2];
};

struct address_space {
    uint32_t references;
    ARRAY(struct mapping) mappings;
};

/* A NULL original gives an empty one. */
struct address_space *space_copy(const struct address_space *original);
void space_release(struct address_space *space);

/* Replaces what the range held. With a NULL link, it is left with no file. */
void space_map(struct address_space *space, struct mapping mapping);

/* Cuts mappings at the ends of the range, and gives those inside: from `*first` up to the result.
 */
struct mapping *space_isolate(struct address_space *space, uint64_t start, uint64_t end,
                              struct mapping **first);

/* The first that ends after the address, or NULL. Valid until the next change. */
struct mapping *space_find_from(const struct address_space *space, uint64_t address);

static inline uint64_t end_of_pages(uint64_t start, uint64_t length)
{
    enum { PAGE_MASK = 4095 };
    return add_capped(capped(start), add_capped(capped(length), PAGE_MASK) & ~(uint64_t)PAGE_MASK);
}

/* Valid until the next change. */
const struct mapping *space_find(const struct address_space *space, uint64_t address);
