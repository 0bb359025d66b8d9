/*
 * strace prints a call's arguments, lets it run, and prints its result. If the program writes to
 * the same terminal, its output lands in between: write(1, "42", 242) = 2.
 */
#pragma once

#include "tracer/input/input.h"
#include "tracer/text/read/line.h"

/* Quick, and false of nearly every call that holds none. */
static inline bool may_hold_output(const struct line *line)
{
    if (line->call != CALL_write)
        return line->call == CALL_writev || line_operation(line) == OP_COPY;
    if (line->ending != ENDING_RESULT)
        return true;
    if (line->argument_count != 3)
        return line->argument_count != 0;
    struct span count = line->arguments[2].text, data = line->arguments[1].text;
    return span_size(line->result) < span_size(count) ||
           memcmp(line->result.at, count.at, span_size(count)) != 0 || span_starts(data, "\")");
}

/* Where a write's output lies, if the call goes on just that many bytes after its count. */
struct exact_output {
    size_t start, end; /* In the line. */
    size_t ahead;      /* If it does not end there: how many more bytes of the input it takes. */
    bool ends_in_line;
};

/* This may move the input's bytes, so the line must be a copy. */
bool find_exact_output(const struct line *line, struct input *input, struct exact_output *output);

/* For a call that has been joined, less so many newlines. Empty if it seems to hold no output. */
struct span find_likely_output(const struct line *line, size_t newlines);

/*
 * What is typed lands inside a read, and a child's output inside a wait. Returns where it begins
 * in the line, if `piece` is the rest of such a call; or NULL.
 */
const char *find_echo(const struct line *line, struct span piece);
