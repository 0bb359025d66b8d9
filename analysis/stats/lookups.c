#include "analysis/stats/lookups.h"

#include <xxhash.h>

#include "analysis/stats/searches.h"

enum { MAX_ENTRIES = 1 << 17 };

static struct missing *count_failure(struct lookups *lookups, struct map *table, const char *text,
                                     struct timing time)
{
    uint64_t key = XXH3_64bits(text, strlen(text));
    struct missing *entry;
    while ((entry = map_get(table, key)) && strcmp(entry->text, text) != 0)
        key++;
    if (!entry) {
        if (table->count == MAX_ENTRIES)
            return NULL;
        entry = arena_take(&lookups->arena, sizeof *entry);
        entry->text = arena_string(&lookups->arena, text);
        map_put(table, key, entry);
    }
    entry->failures++;
    timing_add(&entry->time, time);
    return entry;
}

void lookups_add_failure(struct lookups *lookups, const char *path, struct timing time)
{
    struct missing *place = count_failure(lookups, &lookups->by_path, path, time);
    struct missing *name = count_failure(lookups, &lookups->by_name, search_name(path), time);
    lookups->failures++;
    lookups->unlisted += !place;
    timing_add(&lookups->time, time);
    if (place)
        place->paths = 1;
    if (name && (!name->paths || (place && place->failures == 1)))
        name->paths++;
}

void lookups_free(struct lookups *lookups)
{
    map_free(&lookups->by_path);
    map_free(&lookups->by_name);
    arena_free(&lookups->arena);
}
