/* Text for a terminal: wrapped, cut to fit and coloured, or plain where there is none. */
#pragma once

#include "analysis/stats/results.h"

struct screen {
    const struct results *results;
    struct buffer out, text;
    size_t width; /* Where there is no terminal, names and sentences are kept whole. */
    const char *bold, *dim, *yellow, *plain;
};

struct screen screen_for(const struct results *results, FILE *stream);

/* Writes it out, and frees it. */
void screen_show(struct screen *screen, FILE *stream);

/* Ends a line that has `used` columns with somebody else's text. */
void screen_end_line(struct screen *screen, size_t used, const char *text, size_t limit);

/* Prints and empties the screen's text, broken between words. */
void screen_paragraph(struct screen *screen, const char *style, const char *indent);
