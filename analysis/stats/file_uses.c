#include "analysis/stats/file_uses.h"

enum { MAX_USES = 1 << 18 };

struct file_use *file_uses_find(struct file_uses *uses, uint32_t process, uint32_t file,
                                uint64_t now)
{
    uint64_t key = (uint64_t)process << 32 | file;
    struct file_use *use = map_get(&uses->by_ids, key);
    if (use)
        return use;
    if (process && uses->by_ids.count >= MAX_USES)
        return file_uses_find(uses, 0, file, now);
    use = arena_take(&uses->arena, sizeof *use);
    *use = (struct file_use){process, file, .first = now, .last = now};
    map_put(&uses->by_ids, key, use);
    ARRAY_PUSH(uses->list, use);
    uses->pooled += !process;
    return use;
}

void file_uses_free(struct file_uses *uses)
{
    map_free(&uses->by_ids);
    free(uses->list.items);
    arena_free(&uses->arena);
}
