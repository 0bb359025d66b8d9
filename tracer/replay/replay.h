/* The source that reads files: strace logs, recordings and block lists. */
#pragma once

#include "tracer/input/reader.h"

struct replay_options {
    char *const *paths; /* "-" is standard input. */
    size_t path_count;
    const char *format; /* NULL finds it from the content. */
};

/* Input that is refused outright sends the consumer no event. The caller finishes the consumer. */
bool replay_run(const struct replay_options *options, struct consumer *consumer,
                struct failure *failure);

/* A list of block numbers, one to a line. The source owns the input, even if it is refused. */
struct source *block_list_open(struct input *input, struct failure *failure);

/* The events of all the sources in order of time, each trace under a host number of its own. */
struct source *merge_open(struct source *const *sources, size_t count);
