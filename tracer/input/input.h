/* The bytes of a file or of standard input, with gzip, zstd and UTF-16 undone. */
#pragma once

#include "stctrace/failure.h"
#include "stctrace/memory.h"

enum { MAX_LINE_SIZE = 64 << 20 };

/* Unread bytes are at `next`, up to `end`. Any call below may move them. */
struct input {
    const char *name; /* For messages. */
    char *next, *end;
    uint64_t line_number; /* Of the last line returned. */
    bool ended;           /* No byte will come after `end`. */
    bool damaged;         /* Compressed data broke off; all before that point was delivered. */
    struct failure failure;

    char *bytes;
    size_t capacity;
    char line_end;
    struct codec *codec;
};

/* Adds to `*bytes_read`, unless it is NULL, as the file itself is read. */
struct input *input_open(const char *path, uint64_t *bytes_read, struct failure *failure);
void input_close(struct input *input);

static inline size_t input_available(const struct input *input)
{
    return (size_t)(input->end - input->next);
}

/* Whether `size` unread bytes could be had. */
bool input_fill(struct input *input, size_t size);

static inline bool input_starts_with(struct input *input, const void *bytes, size_t size)
{
    return (input_available(input) >= size || input_fill(input, size)) &&
           memcmp(input->next, bytes, size) == 0;
}

/* Call before input_line(): it steps over a byte order mark and learns how lines end. */
void input_expect_text(struct input *input);

/* After a line, this many more bytes are available unless the input ends first. */
enum { LINE_PEEK = 12 };

/* The next line, without its end. The caller may change it. NULL at the end and on failure. */
char *input_line(struct input *input, size_t *size);

/* The same for the line at `*offset` in the unread bytes, which stay unread. Moves `*offset` on. */
char *input_peek_line(struct input *input, size_t *offset, size_t *size);

/* Of bytes that are available. Counts the lines that end in them. */
void input_skip(struct input *input, size_t size);
