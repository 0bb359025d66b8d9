/* The function, file and line that one Python frame is at. */
#pragma once

#include "stctrace/buffer.h"
#include "tracer/stack/prefetch.h"
#include "tracer/stack/python_layout.h"

struct python_place {
    struct buffer function, file;
    uint64_t line; /* 0 in code that has no source, which the interpreter made for itself. */
};

/* False unless the frame has a code object, with all its parts as the layout says. */
bool python_place_of(struct prefetcher *memory, const struct python_layout *layout, uint64_t frame,
                     struct python_place *place);

/*
 * The line of the instruction at a byte offset, by a code object's table in the form that this
 * minor version has. An instruction with no line of its own gets the one before.
 */
int64_t python_line_at(unsigned minor, const uint8_t *table, size_t size, int64_t first_line,
                       int64_t offset);
