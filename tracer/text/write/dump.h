/* The data of a call in full, for -e read= and -e write=. */
#pragma once

#include "tracer/abi/decoder.h"

/* Whole lines, in hexadecimal and as text. */
void write_dump(struct buffer *out, const struct event *call);

/* Hexadecimal digits alone, with nothing between the buffers. */
void write_dump_digits(struct buffer *out, const struct event *call);
