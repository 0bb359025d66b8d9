/* File names and other people's text are arbitrary bytes. These keep them text. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "stctrace/buffer.h"

enum text_mode {
    TEXT_ONE_LINE,   /* For a terminal, a label or a page: \t, \n and \r are spelled out. */
    TEXT_KEEP_LINES, /* For formats that have their own way to hold those three. */
};

/* Appends valid UTF-8. Controls, marks that reorder text and stray bytes become \xNN. */
void text_escape(struct buffer *out, const char *text, enum text_mode mode);

/* Appends TEXT_ONE_LINE in at most `width` columns, with "..." for its middle. Returns columns. */
size_t text_fit(struct buffer *out, const char *text, size_t width);

/* A new JSON string of TEXT_KEEP_LINES. */
json_t *json_text(const char *text);

/* One RFC 4180 cell of TEXT_KEEP_LINES. An apostrophe goes before what would start a formula. */
void csv_write_text(FILE *stream, const char *text);

/* The same with the bytes as they are, for tables whose readers open the files that they name. */
void csv_write_bytes(FILE *stream, const char *text, char separator);
