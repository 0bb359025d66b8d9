/*
 * Look-ahead in a stream of lines. It is bounded twice: in how far it reaches, which bounds
 * memory, and in how often it is used for each line taken, which keeps time linear.
 */
#pragma once

#include "tracer/text/read/stream.h"

struct window {
    struct line_stream *stream;
    struct line *current;
    struct line *taken; /* `current` if that is a copy of ours, and NULL if it is the stream's. */

    struct line **ahead; /* A ring. */
    size_t first, count, bytes;
    uint64_t credit;
    bool ended;
};

/* Owns the stream. */
void window_open(struct window *window, struct line_stream *stream);
void window_close(struct window *window);

/* Makes the next line current. False at the end. */
bool window_advance(struct window *window);

/*
 * A line after the current one, the next being 0; NULL if it is out of reach. It lasts until the
 * window advances. This may move the current line: read `current` again afterwards.
 */
const struct line *window_peek(struct window *window, size_t distance);
