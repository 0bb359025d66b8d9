/* Turns events into the columns of one frame. */
#pragma once

#include "stctrace/map.h"
#include "tracer/record/format.h"

/* Times from different places may be rounded differently. */
enum event_clock { CLOCK_OF_STOPS, CLOCK_OF_FAST_PATH, CLOCK_OF_OTHERS, CLOCK_COUNT };

/* All zeros is ready for use. */
struct encoder {
    struct buffer columns[COLUMN_COUNT];
    uint64_t event_count;

    struct history history;
    struct map shape_ids;             /* From a hash to the id, plus 1. */
    uint8_t recent_places[1024];      /* From a word's hash to where it may be among the recent. */
    uint32_t time_units[CLOCK_COUNT]; /* Each divides its clock's times so far; 0 at first. */
    uint64_t pending_bits;
    unsigned pending_bit_count;
};

void encoder_add(struct encoder *encoder, const struct event *event);

/* Whether the frame should end before another event is added. */
bool encoder_is_full(const struct encoder *encoder);

/* Completes the columns. The next thing to do with the encoder is to reset it. */
void encoder_seal(struct encoder *encoder);

void encoder_reset(struct encoder *encoder);
void encoder_free(struct encoder *encoder);
