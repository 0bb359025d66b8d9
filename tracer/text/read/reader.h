/* The lines of one file, with full times. A call that other text broke in two is joined again. */
#pragma once

#include "stctrace/buffer.h"
#include "tracer/input/input.h"
#include "tracer/text/read/line.h"

struct line_reader {
    struct input *input;
    const struct call_set *wanted;
    struct buffer joined;
    size_t wrap_width;    /* Of the terminal that the log was copied from; 0 if there was none. */
    uint64_t sound_calls; /* In a row. After enough, those that nobody needs are not examined. */

    enum time_base time_base; /* That of the first line with a time. */
    bool whole_seconds;       /* -r without fractions, whose times look like pids. */
    bool has_clock;
    int64_t clock; /* The time of the last line. Set it first to say which day a file starts on. */
};

/* The line lasts until the next call. False at the end, and on a failure of the input. */
bool line_reader_next(struct line_reader *reader, struct line *line);

/* As input_line() and input_peek_line(), without colours. */
bool next_text(struct input *input, struct span *text);
bool peek_text(struct input *input, size_t *offset, struct span *text);

/* Closes the input too. */
void line_reader_close(struct line_reader *reader);

/* The moment with this time of day that is nearest to `clock`. */
int64_t nearest_time_of_day(int64_t time_of_day, int64_t clock);
