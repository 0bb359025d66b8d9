#include "analysis/stats/range_set.h"

#include "stctrace/capped.h"

static int compare_extents(const void *left, const void *right)
{
    uint64_t a = ((const struct extent *)left)->start, b = ((const struct extent *)right)->start;
    return (a > b) - (a < b);
}

static void tidy(struct range_set *set)
{
    struct extent *ranges = set->ranges.items;
    ARRAY_SORT(set->ranges, compare_extents);
    set->tidy = 0;
    for (size_t i = 0; i < set->ranges.count; i++) {
        if (set->tidy && ranges[i].start <= ranges[set->tidy - 1].end)
            ranges[set->tidy - 1].end = MAX(ranges[set->tidy - 1].end, ranges[i].end);
        else
            ranges[set->tidy++] = ranges[i];
    }
    set->ranges.count = set->tidy;
}

void range_set_add(struct range_set *set, uint64_t start, uint64_t end)
{
    size_t i;
    BINARY_SEARCH(i, set->tidy, set->ranges.items[i].end < end);
    if (i < set->tidy && set->ranges.items[i].start <= start)
        return;
    ARRAY_PUSH(set->ranges, (struct extent){start, end});
    if (set->ranges.count > 2 * set->tidy)
        tidy(set);
}

uint64_t range_set_size(const struct range_set *set, const struct range_set *other)
{
    struct range_set both = {0};
    for (const struct range_set *part = set; part; part = part == other ? NULL : other)
        for (size_t i = 0; i < part->ranges.count; i++)
            ARRAY_PUSH(both.ranges, part->ranges.items[i]);
    tidy(&both);
    uint64_t size = 0;
    for (size_t i = 0; i < both.ranges.count; i++)
        size = add_capped(size, both.ranges.items[i].end - both.ranges.items[i].start);
    free(both.ranges.items);
    return size;
}
