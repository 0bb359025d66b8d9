/* Numbers and strings as strace writes them, without the cost of printf. */
#pragma once

#include <stdbool.h>

#include "stctrace/buffer.h"

enum hex_strings { HEX_NEVER, HEX_BYTES, HEX_IF_BINARY, HEX_ALWAYS };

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

/* With C's escapes and no quotes around it. `in_angles` escapes < and > too. */
void text_escaped(struct buffer *out, const void *bytes, size_t size, enum hex_strings hex,
                  bool in_angles);

void text_quoted(struct buffer *out, const void *bytes, size_t size, enum hex_strings hex);

/* For text that is in strace's notation already, but comes from a file: escapes only raw bytes. */
void text_harmless(struct buffer *out, const char *text, size_t size);
