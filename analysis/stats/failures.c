#include "analysis/stats/failures.h"

#include <errno.h>
#include <xxhash.h>

/* Files that are not there must leave room for the rarer errors. */
enum { MAX_NOT_FOUND = 1 << 18, MAX_NAMED = MAX_NOT_FOUND + (1 << 16) };

static const char *intern(struct failures *failures, const char *path, uint64_t key)
{
    const char *kept;
    while ((kept = map_get(&failures->paths, key)) && strcmp(kept, path) != 0)
        key++;
    if (!kept)
        map_put(&failures->paths, key, (void *)(kept = arena_string(&failures->arena, path)));
    return kept;
}

static struct failed_call *find(struct failures *failures, const struct failed_call *wanted)
{
    uint64_t path_hash = XXH3_64bits(wanted->path, strlen(wanted->path));
    uint64_t ids = (uint64_t)wanted->process << 32 | wanted->call << 12 | (unsigned)wanted->error;
    uint64_t key = XXH3_64bits_withSeed(&ids, sizeof ids, path_hash);
    struct failed_call *row;
    for (; (row = map_get(&failures->by_hash, key)); key++)
        if (row->process == wanted->process && row->call == wanted->call &&
            row->error == wanted->error && strcmp(row->path, wanted->path) == 0)
            return row;
    if (wanted->path[0] &&
        failures->list.count >= (wanted->error == ENOENT ? MAX_NOT_FOUND : MAX_NAMED))
        return NULL;
    row = arena_take(&failures->arena, sizeof *row);
    *row = *wanted;
    row->path = intern(failures, wanted->path, path_hash);
    map_put(&failures->by_hash, key, row);
    ARRAY_PUSH(failures->list, row);
    return row;
}

struct failed_call *failures_add(struct failures *failures, const struct event *call,
                                 uint32_t process, const char *path)
{
    struct failed_call wanted = {path, process, call->call, .error = (int)-call->result};
    struct failed_call *row = find(failures, &wanted);
    if (!row) {
        failures->unnamed++;
        wanted.path = "";
        row = find(failures, &wanted);
    }
    row->count++;
    row->harmless = false;
    return row;
}

void failures_free(struct failures *failures)
{
    map_free(&failures->by_hash);
    map_free(&failures->paths);
    free(failures->list.items);
    arena_free(&failures->arena);
}
