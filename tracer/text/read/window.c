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

/* The stream is about to reuse its line. */
static void keep_current(struct window *window)
{
    if (!window->current || window->current == window->taken || window->current == &window->kept)
        return;
    window->kept = *window->current;
    window->kept_text.size = 0;
    buffer_add(&window->kept_text, window->kept.text.at, span_size(window->kept.text));
    line_move(&window->kept, buffer_string(&window->kept_text));
    window->current = &window->kept;
}

static bool extend(struct window *window)
{
    if (window->count == WINDOW_LINES || window->bytes >= WINDOW_BYTES)
        return false;
    keep_current(window);
    const struct line *line = read_line(window);
    if (!line)
        return false;
    size_t size = span_size(line->text);
    struct line *copy = reallocate(NULL, sizeof *copy + size, 1);
    *copy = *line;
    line_move(copy, memcpy(copy + 1, line->text.at, size));
    window->ahead[(window->first + window->count++) % WINDOW_LINES] = copy;
    window->bytes += size;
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
    buffer_free(&window->kept_text);
    window->stream->close(window->stream);
}
