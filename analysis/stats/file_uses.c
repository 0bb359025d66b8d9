#include "analysis/stats/file_uses.h"

enum { MAX_LATER_USES = 1 << 18 };

static struct file_use *add_use(struct file_uses *uses, uint32_t process, uint32_t file,
                                uint64_t now)
{
    struct file_use *use = arena_take(&uses->arena, sizeof *use);
    *use = (struct file_use){process, file, .first = now, .last = now};
    ARRAY_PUSH(uses->list, use);
    uses->pooled += !process;
    return use;
}

static struct file_use *find_later(struct file_uses *uses, uint32_t process, uint32_t file,
                                   uint64_t now)
{
    uint64_t key = (uint64_t)process << 32 | file;
    struct file_use *use = map_get(&uses->later, key);
    if (use)
        return use;
    if (process && uses->later.count >= MAX_LATER_USES)
        return find_later(uses, 0, file, now);
    use = add_use(uses, process, file, now);
    map_put(&uses->later, key, use);
    return use;
}

struct file_use *file_uses_find(struct file_uses *uses, struct file_use **first, uint32_t process,
                                uint32_t file, uint64_t now)
{
    if (!*first)
        *first = add_use(uses, process, file, now);
    return (*first)->process == process ? *first : find_later(uses, process, file, now);
}

void file_uses_free(struct file_uses *uses)
{
    map_free(&uses->later);
    free(uses->list.items);
    arena_free(&uses->arena);
}
