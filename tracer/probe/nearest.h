/* The names that someone who wrote an unknown one may have meant. */
#pragma once

#include <stdbool.h>

#include "stctrace/buffer.h"

enum { NEAREST_COUNT = 3 };

/* Set `wanted`, and leave the rest as zeros. */
struct nearest {
    const char *wanted;
    struct candidate {
        char *name;
        size_t rank;
    } best[NEAREST_COUNT];
    bool likely_slip; /* A favoured name is within a keystroke or two. */
};

/* A favoured name goes before others that are as near. */
void nearest_offer(struct nearest *nearest, const char *name, bool favoured);

/* Adds the best, with commas between them, and frees them. */
void nearest_finish(struct nearest *nearest, struct buffer *out);
