/*
 * JSON written straight into a buffer, for the outputs that have an object for each event. Those
 * are several times too large, and too hot, for a tree of jansson's.
 */
#pragma once

#include "stctrace/text.h"

/* Adds the comma that goes before a member or an item, unless that is the first. */
static inline struct buffer *json_next(struct buffer *out)
{
    char last = out->bytes[out->size - 1];
    if (last != '{' && last != '[')
        buffer_add_byte(out, ',');
    return out;
}

/* Begins a member whose key needs no escapes. Returns `out`, to write the value to. */
struct buffer *json_key(struct buffer *out, const char *key);

/* A string of any bytes. Those that are not UTF-8 become the four characters \xNN. */
void json_bytes(struct buffer *out, const char *bytes, size_t size);

/* Each leaves the member out if the text is NULL or empty, or the flag is false. */
void json_text_member(struct buffer *out, const char *key, const char *text);
void json_flag_member(struct buffer *out, const char *key, bool flag);
