/* A trace that is being read from files, a step at a time, so that several can be merged. */
#pragma once

#include "stctrace/source.h"
#include "tracer/input/input.h"

/* Whatever would refuse the input outright is found when the source is opened. */
struct source {
    /* Sends a few events, or none. Returns false once it has sent EVENT_END, even on failure. */
    bool (*step)(struct source *source, struct consumer *consumer, struct failure *failure);
    void (*close)(struct source *source);
};

void send_end(struct consumer *consumer, uint64_t unparsed_lines);

enum { QUOTED_LINES = 5 };

/* Adds one to `*count`, and quotes the line in a note if it is among the first few. */
void note_unreadable_line(struct consumer *consumer, uint64_t *count, const char *name,
                          uint64_t number, const char *text, size_t size);

/* Sets the warning if the input's compressed data broke off. */
void input_warn_of_damage(const struct input *input, struct failure *warning);

/* At the end of a source: makes a note of each that is set, and passes the fatal one on. */
void send_errors(const struct failure *fatal, const struct failure *warning,
                 struct consumer *consumer, struct failure *failure);
