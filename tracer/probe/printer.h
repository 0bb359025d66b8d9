/* The output that shows a line for each hit. */
#pragma once

#include "stctrace/sink.h"

enum hit_lines {
    HITS_HIDDEN,  /* Another output has them. */
    HITS_AT_ONCE, /* On standard error. */
    HITS_HELD,    /* Until printer_release(). */
};

struct sink *printer_open(enum hit_lines lines, bool shows_notes);

/* Prints the lines that are held, and forgets them. Returns whether there were any. */
bool printer_release(struct sink *printer, FILE *stream);

/* Writes a line with whatever could drive a terminal escaped. */
void printer_put_line(FILE *stream, const char *prefix, const char *text);
