#include "tracer/text/read/window.h"

enum {
    WINDOW_LINES = 1 << 15,
    WINDOW_BYTES = 16 << 20,
    CREDIT_FOR_A_LINE = 64,
    FULL_CREDIT = 256 * WINDOW_LINES,
};

void window_open(struct window *window, struct line_stream *stream)
{
    *window = (struct window){.stream = stream,
                              .ahead = reallocate(NULL, WINDOW_LINES, sizeof *window->ahead),
                              .credit = FULL_CREDIT};
}

static struct line *read_line(struct window *window)
{
    struct line *line = window->ended ? NULL : window->stream->next(window->stream);
    window->ended = !line;
    return line;
}

bool window_advance(struct window *window)
{
    if (window->taken) {
        free(window->taken);
        window->taken = NULL;
    }
    if (window->credit < FULL_CREDIT)
        window->credit += CREDIT_FOR_A_LINE;
    if (window->count == 0) {
        window->current = read_line(window);
        return window->current != NULL;
    }
    window->current = window->taken = window->ahead[window->first];
    window->first = (window->first + 1) % WINDOW_LINES;
    window->count--;
    window->bytes -= span_size(window->current->text);
    return true;
}

/* With its text, in one allocation. */
static struct line *copy_line(const struct line *line)
{
    size_t size = span_size(line->text);
    struct line *copy = reallocate(NULL, sizeof *copy + size, 1);
    *copy = *line;
    line_move(copy, memcpy(copy + 1, line->text.at, size));
    return copy;
}

static bool extend(struct window *window)
{
    if (window->count == WINDOW_LINES || window->bytes >= WINDOW_BYTES)
        return false;
    if (window->current && !window->taken) /* The stream is about to reuse its line. */
        window->current = window->taken = copy_line(window->current);
    const struct line *line = read_line(window);
    if (!line)
        return false;
    window->ahead[(window->first + window->count++) % WINDOW_LINES] = copy_line(line);
    window->bytes += span_size(line->text);
    return true;
}

const struct line *window_peek(struct window *window, size_t distance)
{
    if (window->credit == 0)
        return NULL;
    window->credit--;
    while (distance >= window->count)
        if (!extend(window))
            return NULL;
    return window->ahead[(window->first + distance) % WINDOW_LINES];
}

void window_close(struct window *window)
{
    for (size_t i = 0; i < window->count; i++)
        free(window->ahead[(window->first + i) % WINDOW_LINES]);
    free(window->ahead);
    free(window->taken);
    window->stream->close(window->stream);
}
