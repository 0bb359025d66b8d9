/* The table of -c and -C. */
#pragma once

#include "tracer/text/write/listing.h"

struct call_times {
    uint64_t calls, errors;
    uint64_t total, least, most; /* Nanoseconds. */
};

/* All zeros is empty. */
struct summary {
    struct call_times times[ABI_COUNT][CALL_COUNT];
};

void summary_count(struct summary *summary, const struct event *call,
                   const struct listing_options *options);

/* One table for each ABI that was seen, or with --json one object for each row. */
void summary_write(const struct summary *summary, const struct listing_options *options,
                   struct buffer *out);
