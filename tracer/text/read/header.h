/* What a logger, a launcher or grep puts before each line: "web-1 | ", "[1,0]<stderr>:". */
#pragma once

#include "tracer/text/read/span.h"

enum { MAX_HEADER_TOKENS = 48, MAX_HEADER_FIELDS = 16 };

/* Its punctuation, with a "w" for each word. */
struct header_shape {
    char tokens[MAX_HEADER_TOKENS + 1];
    bool spaced; /* A blank ends it. */
};

/* The words that could name a stream: all but dates and times. */
struct header_fields {
    struct span words[MAX_HEADER_FIELDS];
    int count;
};

/* Of the first `size` bytes of the line. False if they can be no header. */
bool header_shape_of(struct span line, size_t size, struct header_shape *shape);

/* Takes a header of this shape, if the line has one. */
bool take_header(struct span *line, const struct header_shape *shape, struct span *header);

void header_fields_of(struct span header, struct header_fields *fields);

/* Whether the text ends in a date and a blank, so that a time after it is not strace's. */
bool ends_in_date(struct span text);
