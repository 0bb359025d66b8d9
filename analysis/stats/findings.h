/* What the files that make findings share. */
#pragma once

#include "analysis/stats/results.h"

struct waste {
    uint64_t calls, cost;
};

/* `share` of the time would be saved. */
struct waste waste_of(const struct results *results, uint64_t calls, double share,
                      struct timing time);

/* It has no kind yet, and no calls if no search list is worth one. */
struct finding find_search_list(const struct results *results);
