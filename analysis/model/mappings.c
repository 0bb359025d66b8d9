#include "analysis/model/mappings.h"

/* The kernel's default limit is 65,530; a log that never shows munmap would go on for ever. */
enum { PAGE_MASK = 4095, MAX_MAPPINGS = 1 << 16 };

struct address_space *space_copy(const struct address_space *original)
{
    struct address_space *space = allocate(1, sizeof *space);
    space->references = 1;
    for (size_t i = 0; original && i < original->mappings.count; i++)
        ARRAY_PUSH(space->mappings, original->mappings.items[i]);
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

const struct mapping *space_find(const struct address_space *space, uint64_t address)
{
    size_t i = first_ending_after(space, address);
    bool found = i < space->mappings.count && space->mappings.items[i].start <= address;
    return found ? &space->mappings.items[i] : NULL;
}

void space_map(struct address_space *space, uint64_t start, uint64_t length, struct link *link,
               uint64_t offset)
{
    uint64_t end =
        add_capped(capped(start), add_capped(capped(length), PAGE_MASK) & ~(uint64_t)PAGE_MASK);
    if (end <= start)
        return;
    size_t count = space->mappings.count, first = first_ending_after(space, start), last = first;
    const struct mapping *old = space->mappings.items;
    while (last < count && old[last].start < end)
        last++;

    struct mapping pieces[3];
    size_t used = 0;
    if (first < last && old[first].start < start) {
        pieces[used] = old[first];
        pieces[used++].end = start;
    }
    if (link && count < MAX_MAPPINGS)
        pieces[used++] = (struct mapping){start, end, offset, link};
    if (first < last && old[last - 1].end > end) {
        pieces[used] = old[last - 1];
        pieces[used].offset += end - pieces[used].start;
        pieces[used++].start = end;
    }
    if (!used && first == last)
        return;
    struct mapping *items = ARRAY_RESERVE(space->mappings, count + used);
    memmove(items + first + used, items + last, (count - last) * sizeof *items);
    memcpy(items + first, pieces, used * sizeof *items);
    space->mappings.count = count - (last - first) + used;
}
