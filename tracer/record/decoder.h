/* Turns the content of one frame back into events. It trusts nothing that it reads. */
#pragma once

#include "stctrace/event_builder.h"
#include "tracer/record/format.h"

struct cursor {
    const uint8_t *at, *end;
};

/* All zeros is ready for frame_decoder_start(). */
struct frame_decoder {
    struct event_builder builder;
    bool damaged;

    struct cursor columns[COLUMN_COUNT];
    struct history history;
    uint64_t pending_bits;
    unsigned pending_bit_count;
};

/* The content has to stay in place while its events are read. */
void frame_decoder_start(struct frame_decoder *decoder, const void *content, size_t size);

/* NULL at the end of the frame, and once it has proved damaged. The kind may be a newer one. */
const struct event *frame_decoder_next(struct frame_decoder *decoder);

void frame_decoder_free(struct frame_decoder *decoder);
