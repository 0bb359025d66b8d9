/* Many small objects that all end together. All zeros is empty. */
#pragma once

#include "stctrace/text.h"

struct arena {
    ARRAY(char *) chunks;
    char *next;
    size_t left;
};

/* Zeroed, and aligned to 8 bytes. */
static inline void *arena_take(struct arena *arena, size_t size)
{
    enum { CHUNK_SIZE = 1 << 16 };
    size = (size + 7) & ~(size_t)7;
    if (!arena->next || size > arena->left) {
        arena->left = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        arena->next = allocate(arena->left, 1);
        ARRAY_PUSH(arena->chunks, arena->next);
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

static inline const char *arena_string(struct arena *arena, const char *text)
{
    return memcpy(arena_take(arena, strlen(text) + 1), text, strlen(text));
}

/* A command line, cut to a length that people read. */
static inline const char *arena_command(struct arena *arena, const char *words, size_t size)
{
    enum { MAX_LENGTH = 1024 };
    struct buffer line = {0};
    text_command(&line, words, size, MAX_LENGTH);
    const char *kept = arena_string(arena, buffer_string(&line));
    buffer_free(&line);
    return kept;
}

static inline void arena_free(struct arena *arena)
{
    for (size_t i = 0; i < arena->chunks.count; i++)
        free(arena->chunks.items[i]);
    free(arena->chunks.items);
    *arena = (struct arena){0};
}
