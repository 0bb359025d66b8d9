/* Text that is dealt out into several inputs. What outgrows memory goes to one scratch file. */
#pragma once

#include "stctrace/buffer.h"
#include "tracer/input/input.h"

struct part {
    struct parts *whole;
    char *name;
    ARRAY(uint64_t) chunks; /* Their numbers in the scratch file. */
    struct buffer tail;
    bool damaged; /* As in struct input. */
};

/* All zeros is empty. */
struct parts {
    ARRAY(struct part *) all;
    FILE *scratch;
    uint64_t chunk_count;
};

struct part *parts_add(struct parts *parts, const char *name);
bool part_add_line(struct part *part, const char *text, size_t size, struct failure *failure);

/* Reads the part from its beginning. The parts have to outlive the input. */
struct input *part_open(const struct part *part);

void parts_free(struct parts *parts);
