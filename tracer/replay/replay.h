/* The source that reads files: strace logs, recordings and block lists. */
#pragma once

#include "stctrace/source.h"

struct replay_options {
    char *const *paths; /* "-" is standard input. */
    size_t path_count;
    const char *format; /* NULL finds it from the content. */
};

/* Input that is refused outright sends the consumer no event. The caller finishes the consumer. */
bool replay_run(const struct replay_options *options, struct consumer *consumer,
                struct failure *failure);
