/* A period as lines of text, for the screen and for plain blocks alike. */
#pragma once

#include "analysis/top/rates.h"

enum rate_order { ORDER_BYTES, ORDER_READ, ORDER_WRITTEN, ORDER_CALLS, ORDER_LATENCY, ORDER_NAME };

/* The first three are the kinds of rate. */
enum { SECTION_BLOCKED = RATE_KINDS, SECTIONS, ALL_SECTIONS = SECTIONS };

struct view {
    const char *title;
    enum rate_order order;
    int section;
    const char *filter;   /* Only rows that have this text. */
    size_t width, height; /* SIZE_MAX where there is no limit. */
};

/* The first character of each line says what it is, and is not shown. */
enum line_style { LINE_PLAIN = ' ', LINE_TITLE = '*', LINE_HEADING = '#' };

/* Appends whole lines. `elapsed` is the time since the trace began. */
void layout_period(const struct period *period, const struct view *view, int64_t elapsed,
                   struct buffer *out);
