#include "analysis/stats/offsets.h"

#include <stdbool.h>

/* Once half of the room is used, the rest is kept for files that have proved to be busy. */
enum { ALL_POINTS = 1 << 20, BUSY_FILE = 256 };

/* The same on every run, so that a replay gives the live result. */
static uint64_t random_below(struct offset_budget *budget, uint64_t limit)
{
    budget->random = budget->random * 6364136223846793005U + 1442695040888963407U;
    return (uint64_t)((__uint128_t)budget->random * limit >> 64);
}

static bool make_room(struct offset_sample *sample, struct offset_budget *budget, uint64_t seen)
{
    if (sample->count < sample->capacity)
        return true;
    if (sample->capacity == OFFSETS_KEPT ||
        budget->points >= (seen < BUSY_FILE ? ALL_POINTS / 2 : ALL_POINTS))
        return false;
    uint32_t capacity = MIN(4 * sample->capacity + 1, OFFSETS_KEPT);
    sample->points = reallocate(sample->points, capacity, sizeof *sample->points);
    budget->points += capacity - sample->capacity;
    sample->capacity = capacity;
    return true;
}

/* Reservoir sampling: unlike every Nth access, it cannot fall into step with a stride. */
void offsets_add(struct offset_sample *sample, struct offset_budget *budget, uint64_t seen,
                 struct placed_access access)
{
    uint64_t place = make_room(sample, budget, seen) ? sample->count++ : random_below(budget, seen);
    if (place < sample->count)
        sample->points[place] = access;
}
