/* The numbers, flags, times and strings of strace's text. */
#pragma once

#include "tracer/text/read/span.h"

/* Decimal, octal or hexadecimal, with its sign. */
bool take_number(struct span *text, uint64_t *value);

bool take_hexadecimal(struct span *text, uint64_t *value);

/* So that the sum of two times fits in 63 bits. */
#define MAX_SECONDS INT64_C(4500000000)

/* "12" or "12.000345", in nanoseconds. */
bool take_seconds(struct span *text, int64_t *nanoseconds);

/*
 * The value that the text begins with: numbers, names, makedev() and _IOC(), joined by "|". A name
 * that is not known adds nothing; the result is false if no part was known.
 */
bool read_value(struct span text, uint64_t *value);

/* Undoes C's escapes. `out` has room for as many bytes as the text; returns how many it got. */
size_t span_unescape(struct span text, char *out);

/* Finds what is between the quotes that the text begins with, and whether "..." follows. */
bool read_quoted(struct span text, struct span *inside, bool *truncated);
