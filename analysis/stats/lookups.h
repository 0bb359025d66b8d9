/* Lookups that found nothing, by path and by the name searched for. */
#pragma once

#include "analysis/stats/latency.h"
#include "stctrace/arena.h"
#include "stctrace/map.h"

struct missing {
    const char *text;
    uint64_t failures;
    uint64_t paths; /* For a name: how many places it was looked for in. */
    struct timing time;
};

/* All zeros is empty. */
struct lookups {
    uint64_t attempts, failures;
    uint64_t unlisted; /* Failures on paths past the limit of the table. */
    struct timing time;
    struct map by_path, by_name;
    struct arena arena;
};

void lookups_add_failure(struct lookups *lookups, const char *path, struct timing time);
void lookups_free(struct lookups *lookups);
