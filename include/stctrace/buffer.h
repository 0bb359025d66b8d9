/* A growable run of bytes. All zeros is empty. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "stctrace/memory.h"

struct buffer {
    char *bytes;
    size_t size, capacity;
};

/* Returns room for `extra` bytes and a NUL after the end. The size stays as it is. */
static inline char *buffer_room(struct buffer *buffer, size_t extra)
{
    if (!buffer->bytes || extra >= buffer->capacity - buffer->size) {
        buffer->capacity = 2 * buffer->size + extra + 64;
        buffer->bytes = reallocate(buffer->bytes, buffer->capacity, 1);
    }
    return buffer->bytes + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_room(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void buffer_add_byte(struct buffer *buffer, char byte)
{
    *buffer_room(buffer, 1) = byte;
    buffer->size++;
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline __attribute__((format(printf, 2, 3))) void buffer_format(struct buffer *buffer,
                                                                       const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer_room(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length <= room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

/* The bytes with a NUL after them, valid until the next change. */
static inline char *buffer_string(struct buffer *buffer)
{
    *buffer_room(buffer, 0) = '\0';
    return buffer->bytes;
}

static inline void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
