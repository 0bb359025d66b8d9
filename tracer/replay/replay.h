/* The source that reads files: strace logs, recordings and block lists. */
#pragma once

#include "stctrace/sink.h"

struct replay_options {
    char *const *paths; /* "-" is standard input. */
    size_t path_count;
    const char *format; /* NULL finds it from the content. */
};

/* Input that is refused outright sends the sink no event. The caller finishes the sink. */
bool replay_run(const struct replay_options *options, struct sink *sink, struct failure *failure);
