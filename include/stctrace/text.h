/* Numbers without the cost of printf, and other people's bytes in a form that stays text. */
#pragma once

#include <stdbool.h>

#include "stctrace/buffer.h"

/* Writes the digits so that they stop at `end`, and returns where they start. */
static inline char *digits_before(char *end, uint64_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

/* At least `width` characters, with `fill` in front. */
void text_padded(struct buffer *out, uint64_t number, size_t width, char fill);

static inline void text_unsigned(struct buffer *out, uint64_t number)
{
    text_padded(out, number, 0, ' ');
}

void text_signed(struct buffer *out, int64_t number);

/* "0x1f", but "0". */
void text_hex(struct buffer *out, uint64_t number);

/* Just the digits, at least `width` of them. */
void text_hex_digits(struct buffer *out, uint64_t number, size_t width);

/* With at least `width` characters before the point, and 0, 3, 6 or 9 `digits` after it. */
void text_seconds(struct buffer *out, int64_t nanoseconds, size_t width, int digits);

/* "HH:MM:SS", and `digits` as above. The offset is in seconds. */
void text_time_of_day(struct buffer *out, int64_t nanoseconds, int64_t utc_offset, int digits);

/* Appends the words of a command line with spaces between, cut after `limit` bytes. */
void text_command(struct buffer *out, const char *words, size_t size, size_t limit);

enum text_mode {
    TEXT_ONE_LINE,   /* For a terminal, a label or a page: \t, \n and \r are spelled out. */
    TEXT_KEEP_LINES, /* For formats that have their own way to hold those three. */
};

/* Appends valid UTF-8. Controls, marks that reorder text and stray bytes become \xNN. */
void text_escape(struct buffer *out, const char *text, enum text_mode mode);

/* Whether it is a terminal, and neither NO_COLOR nor TERM=dumb is set. */
bool terminal_takes_colour(int fd);

/* Writes the prefix as it is, the text as TEXT_ONE_LINE, and a newline. */
void print_line(FILE *stream, const char *prefix, const char *text);

/* Appends TEXT_ONE_LINE in at most `width` columns, with "..." for its middle. Returns columns. */
size_t text_fit(struct buffer *out, const char *text, size_t width);

static inline void csv_write_number(FILE *stream, int64_t value)
{
    char digits[20], *end = digits + sizeof digits;
    if (value < 0)
        putc_unlocked('-', stream);
    for (char *c = digits_before(end, value < 0 ? -(uint64_t)value : (uint64_t)value); c < end; c++)
        putc_unlocked(*c, stream);
}

/* One RFC 4180 cell of TEXT_KEEP_LINES. An apostrophe goes before what would start a formula. */
void csv_write_text(FILE *stream, const char *text);

/* The same with the bytes as they are, for tables whose readers open the files that they name. */
void csv_write_bytes(FILE *stream, const char *text, char separator);
