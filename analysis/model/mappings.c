#include "analysis/model/mappings.h"

/* The kernel's default limit is 65,530; a log that never shows munmap would go on for ever. */
enum { MAX_MAPPINGS = 1 << 16 };

struct address_space *space_copy(const struct address_space *original)
{
    struct address_space *space = allocate(1, sizeof *space);
    space->references = 1;
    for (size_t i = 0; original && i < original->mappings.count; i++) {
        ARRAY_PUSH(space->mappings, original->mappings.items[i]);
        space->mappings.items[i].accounted = false;
    }
    return space;
}

void space_release(struct address_space *space)
{
    if (--space->references)
        return;
    free(space->mappings.items);
    free(space);
}

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
    size_t i;
    BINARY_SEARCH(i, space->mappings.count, space->mappings.items[i].end <= address);
    return i;
}

struct mapping *space_find_from(const struct address_space *space, uint64_t address)
{
    size_t i = first_ending_after(space, address);
    return i < space->mappings.count ? &space->mappings.items[i] : NULL;
}

const struct mapping *space_find(const struct address_space *space, uint64_t address)
{
    const struct mapping *mapping = space_find_from(space, address);
    return mapping && mapping->start <= address ? mapping : NULL;
}

static void replace(struct address_space *space, size_t first, size_t last,
                    const struct mapping *added)
{
    size_t count = space->mappings.count, room = added != NULL;
    struct mapping *items = ARRAY_RESERVE(space->mappings, count + room);
    memmove(items + first + room, items + last, (count - last) * sizeof *items);
    if (added)
        items[first] = *added;
    space->mappings.count = count - (last - first) + room;
}

/* Returns the index of the first mapping from the address on. */
static size_t cut_at(struct address_space *space, uint64_t address)
{
    size_t i = first_ending_after(space, address);
    if (i == space->mappings.count || space->mappings.items[i].start >= address)
        return i;
    struct mapping upper = space->mappings.items[i];
    upper.offset += address - upper.start;
    upper.start = space->mappings.items[i].end = address;
    replace(space, i + 1, i + 1, &upper);
    return i + 1;
}

struct mapping *space_isolate(struct address_space *space, uint64_t start, uint64_t end,
                              struct mapping **first)
{
    size_t from = cut_at(space, start), to = cut_at(space, MAX(start, end));
    *first = ARRAY_RESERVE(space->mappings, 1);
    *first += from;
    return space->mappings.items + to;
}

void space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.end <= mapping.start)
        return;
    size_t first = cut_at(space, mapping.start), last = cut_at(space, mapping.end);
    bool adds = mapping.link && space->mappings.count < MAX_MAPPINGS;
    if (adds || first < last)
        replace(space, first, last, adds ? &mapping : NULL);
}
