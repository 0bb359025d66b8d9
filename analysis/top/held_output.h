/*
 * What the command and the tracer write to the terminal while the live view has it.
 *
 * They write to a memfd, which never makes them wait, outlives us, and does not count as file I/O.
 * It is emptied into a scratch file as it grows.
 */
#pragma once

#include "stctrace/buffer.h"
#include "stctrace/failure.h"

struct held_output {
    int terminal; /* What standard error was. */
    int memory;
    off_t moved;
    FILE *scratch;
    struct buffer tail;
};

/* Replaces those of the standard descriptors that are terminals. Input becomes /dev/null. */
bool held_output_begin(struct held_output *held, struct failure *failure);

/* Returns whether there is anything new. */
bool held_output_collect(struct held_output *held);

/* Replaces `out` with the last line so far. */
const char *held_output_last_line(const struct held_output *held, struct buffer *out);

/* Gives standard error back, and writes it all there. */
void held_output_end(struct held_output *held);
