/* The lines of a log in the order in which they happened, from one file or from those of -ff. */
#pragma once

#include "tracer/text/read/log.h"
#include "tracer/text/read/reader.h"

struct line_stream {
    /* The line lasts until the next call. NULL at the end. */
    struct line *(*next)(struct line_stream *stream);
    void (*close)(struct line_stream *stream);

    /* Optional: whether the task has lines at all, where that is known beforehand. */
    bool (*has_task)(const struct line_stream *stream, int32_t tid);

    const char *name;
    struct failure failure; /* Why it ended early. */
    struct failure warning; /* Damage that it went past. */
    bool order_is_assumed;
};

/* Owns the input. */
struct line_stream *single_file_open(struct input *input, const struct call_set *wanted);

struct line_stream *file_set_open(const struct log_file *files, size_t count,
                                  const struct call_set *wanted, uint64_t *bytes_read,
                                  struct failure *failure);

/* Passes on to the stream whatever went wrong with one of its inputs, which has ended. */
void stream_input_ended(struct line_stream *stream, const struct input *input);
