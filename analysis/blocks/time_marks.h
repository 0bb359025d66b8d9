/*
 * When the references happened, in bounded memory: a mark for the first in each tick of the clock.
 * A tick starts at a microsecond or so, and doubles whenever there are too many marks. It is a
 * power of two of seconds, so until it passes one the marks tell every reference's second exactly.
 */
#pragma once

#include "stctrace/memory.h"

struct time_mark {
    int64_t time;
    uint32_t position;
};

/* All zeros is empty. */
struct time_marks {
    ARRAY(struct time_mark) marks;
    double ticks_per_second;
    int64_t next_tick, latest;
};

void time_marks_add(struct time_marks *times, int64_t time, uint32_t position);

/* Calls overlap, so times may go back a little. Such a reference joins the latest tick. */
static inline void time_marks_note(struct time_marks *times, int64_t time, uint32_t position)
{
    times->latest = MAX(times->latest, time);
    if (times->latest >= times->next_tick)
        time_marks_add(times, times->latest, position);
}
