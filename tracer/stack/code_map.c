#include "tracer/stack/code_map.h"

#include <sys/mman.h>

#include "tracer/proc/procfs.h"

enum { MOST_PATIENCE = 1024 };

static int locate_address(const void *key, const void *item)
{
    const uint64_t *address = key;
    const struct code_region *region = item;
    return *address < region->mapping.start ? -1 : *address >= region->mapping.end;
}

static struct code_region *region_at(const struct code_map *map, uint64_t address)
{
    if (map->regions.count == 0)
        return NULL;
    return bsearch(&address, map->regions.items, map->regions.count, sizeof *map->regions.items,
                   locate_address);
}

bool code_map_has_file(const struct code_map *map, const char *name)
{
    for (size_t i = 0; i < map->regions.count; i++)
        if (strcmp(basename(map->regions.items[i].mapping.name), name) == 0)
            return true;
    return false;
}

static void free_region(struct code_region *region, struct modules *modules)
{
    if (region->module)
        modules_release(modules, region->module);
    free((char *)region->mapping.name);
}

void code_map_free(struct code_map *map, struct modules *modules)
{
    for (size_t i = 0; i < map->regions.count; i++)
        free_region(&map->regions.items[i], modules);
    free(map->regions.items);
    *map = (struct code_map){0};
}

bool code_map_forget(struct code_map *map, struct modules *modules, uint64_t address,
                     uint64_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < map->regions.count; i++) {
        struct code_region *region = &map->regions.items[i];
        uint64_t start = region->mapping.start;
        if (start < address ? address < region->mapping.end : start - address < length)
            free_region(region, modules);
        else
            map->regions.items[kept++] = *region;
    }
    bool any = kept < map->regions.count;
    map->regions.count = kept;
    map->current = false;
    return any;
}

static bool is_same_mapping(const struct proc_mapping *a, const struct proc_mapping *b)
{
    return a->start == b->start && a->offset == b->offset && a->device == b->device &&
           a->inode == b->inode;
}

static void read_regions(struct code_map *map, struct modules *modules, pid_t tid)
{
    struct buffer text = {0};
    if (!procfs_read(proc_path(tid, "maps").text, &text)) {
        buffer_free(&text); /* A task that has turned non-dumpable keeps what is known of it. */
        return;
    }
    struct code_map fresh = {.current = true, .patience = map->patience};
    char *cursor = text.bytes;
    for (struct code_region region = {0}; procfs_next_mapping(&cursor, &region.mapping);) {
        if (!(region.mapping.protection & PROT_EXEC))
            continue;
        struct code_region *old = region_at(map, region.mapping.start);
        region.module = NULL;
        if (old && is_same_mapping(&old->mapping, &region.mapping)) {
            region.module = old->module;
            old->module = NULL;
        }
        region.mapping.name = copy_string(region.mapping.name);
        ARRAY_PUSH(fresh.regions, region);
    }
    buffer_free(&text);
    code_map_free(map, modules);
    *map = fresh;
}

/* Code also appears unannounced, by mprotect. Each look that finds none doubles the next wait. */
static struct code_region *look_again(struct code_map *map, struct modules *modules, pid_t tid,
                                      uint64_t address, bool guessed)
{
    if ((guessed || map->current) && map->misses_to_ignore > 0) {
        map->misses_to_ignore--;
        return NULL;
    }
    read_regions(map, modules, tid);
    struct code_region *region = region_at(map, address);
    if (region) {
        map->patience = 0;
    } else {
        map->misses_to_ignore = map->patience;
        if (map->patience < MOST_PATIENCE)
            map->patience = 2 * map->patience + 1;
    }
    return region;
}

const struct code_region *code_map_find(struct code_map *map, struct modules *modules, pid_t tid,
                                        uint64_t address, bool guessed)
{
    struct code_region *region = region_at(map, address);
    if (!region)
        region = look_again(map, modules, tid, address, guessed);
    if (region && !region->module)
        region->module = modules_acquire(modules, tid, &region->mapping);
    return region;
}
