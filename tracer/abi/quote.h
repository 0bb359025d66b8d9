/* Strings as strace writes them. */
#pragma once

#include <stdbool.h>

#include "stctrace/text.h"

enum hex_strings { HEX_NEVER, HEX_BYTES, HEX_IF_BINARY, HEX_ALWAYS };

/* With C's escapes and no quotes around it. `in_angles` escapes < and > too. */
void text_escaped(struct buffer *out, const void *bytes, size_t size, enum hex_strings hex,
                  bool in_angles);

/* Appends `before` as it is, and then a name with C's escapes. */
void text_name(struct buffer *out, const char *before, const char *name);

void text_quoted(struct buffer *out, const void *bytes, size_t size, enum hex_strings hex);

/* For text that is in strace's notation already, but comes from a file: escapes only raw bytes. */
void text_harmless(struct buffer *out, const char *text, size_t size);
