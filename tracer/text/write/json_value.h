/* strace's notation for values, turned into JSON. */
#pragma once

#include "stctrace/buffer.h"
#include "tracer/text/write/tokens.h"

/* A JSON string of any bytes. Those that are not UTF-8 become the four characters \xNN. */
void json_put_bytes(struct buffer *out, const char *bytes, size_t size);

/* Always writes exactly one valid value. Returns whether the text says that it was cut short. */
bool json_put_value(struct buffer *out, struct span text);
