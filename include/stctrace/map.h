/* A hash table from 64-bit keys to non-null pointers, with linear probing. All zeros is empty. */
#pragma once

#include "stctrace/memory.h"

struct map_entry {
    uint64_t key;
    void *value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* The map must not change inside the loop. */
#define MAP_FOR_EACH(entry, map)                                                                   \
    for (struct map_entry * (entry) = map_next(map, NULL); (entry); (entry) = map_next(map, entry))

static inline struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
    for (size_t i = previous ? (size_t)(previous - map->entries) + 1 : 0; i < map->capacity; i++)
        if (map->entries[i].value)
            return &map->entries[i];
    return NULL;
}

static inline size_t map_home(const struct map *map, uint64_t key)
{
    return (size_t)((key ^ key >> 32) * 0x9e3779b97f4a7c15U >> 32) & (map->capacity - 1);
}

static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t i = map_home(map, key);
    while (map->entries[i].value && map->entries[i].key != key)
        i = (i + 1) & (map->capacity - 1);
    return &map->entries[i];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? map_probe(map, key)->value : NULL;
}

static inline void map_put(struct map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity) {
        struct map old = *map;
        map->capacity = old.capacity ? 2 * old.capacity : 8;
        map->entries = allocate(map->capacity, sizeof *map->entries);
        MAP_FOR_EACH (entry, &old)
            *map_probe(map, entry->key) = *entry;
        free(old.entries);
    }
    struct map_entry *entry = map_probe(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

/* Numbers keys from 0 in order of appearance. The map must hold nothing else. */
static inline size_t map_index(struct map *map, uint64_t key)
{
    uintptr_t number = (uintptr_t)map_get(map, key);
    if (!number)
        map_put(map, key, (void *)(number = map->count + 1));
    return number - 1;
}

/* Returns the value that the key had, or NULL. */
static inline void *map_remove(struct map *map, uint64_t key)
{
    void *value = map_get(map, key);
    if (!value)
        return NULL;
    size_t mask = map->capacity - 1, hole = (size_t)(map_probe(map, key) - map->entries);
    for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
        if (((i - map_home(map, map->entries[i].key)) & mask) >= ((i - hole) & mask)) {
            map->entries[hole] = map->entries[i];
            hole = i;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

static inline void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
