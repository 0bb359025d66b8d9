/* A hash table from names to numbers, for tables that are filled once and then only read. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct name_entry {
    const char *text; /* Borrowed for good. */
    size_t length;
    uint64_t value;
};

struct name_index {
    struct name_entry *entries;
    size_t count, capacity; /* The capacity is a power of two. */
};

/* The entry that has this name, or the empty one where it would go. */
static inline struct name_entry *name_index_probe(const struct name_index *index, const char *text,
                                                  size_t length)
{
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (unsigned char)text[i];
    for (hash = hash * 0x9e3779b97f4a7c15U >> 32;; hash++) {
        struct name_entry *entry = &index->entries[hash & (index->capacity - 1)];
        if (!entry->text || (entry->length == length && memcmp(entry->text, text, length) == 0))
            return entry;
    }
}

/* A name keeps its first value. */
static inline void name_index_add(struct name_index *index, const char *text, size_t length,
                                  uint64_t value)
{
    assert(2 * index->count < index->capacity);
    struct name_entry *entry = name_index_probe(index, text, length);
    if (!entry->text) {
        *entry = (struct name_entry){text, length, value};
        index->count++;
    }
}
