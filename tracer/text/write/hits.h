/* The output that shows a line for each hit of a probe. */
#pragma once

#include "stctrace/sink.h"

enum hit_lines {
    HITS_HIDDEN,  /* Another output has them. */
    HITS_AT_ONCE, /* On standard error. */
    HITS_HELD,    /* Until hits_release(). */
};

struct sink *hits_open(enum hit_lines lines, bool shows_notes);

/* Prints the lines that are held, and forgets them. Returns whether there were any. */
bool hits_release(struct sink *sink, FILE *stream);
