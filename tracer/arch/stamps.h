/* The stub's clock is the processor's time-stamp counter. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stamp_clock {
    uint64_t first_stamp, stamp;
    int64_t first_time, time;
    double nanoseconds_per_tick;
};

/* Whether the counter orders events across cores, and the stub's instructions exist. */
bool stamps_usable(void);

/* No later load is made before it. */
uint64_t stamp_now(void);

/* Ties the counter to CLOCK_MONOTONIC afresh. Stamps are converted from the latest such tie. */
void stamp_clock_update(struct stamp_clock *clock);

/* For a time that is not after the latest tie. */
static inline uint64_t time_to_stamp(const struct stamp_clock *clock, int64_t time)
{
    return clock->stamp - (uint64_t)((double)(clock->time - time) / clock->nanoseconds_per_tick);
}

static inline int64_t stamp_to_time(const struct stamp_clock *clock, uint64_t stamp)
{
    uint64_t age = stamp < clock->stamp ? clock->stamp - stamp : 0;
    if (age > clock->stamp - clock->first_stamp)
        return clock->first_time;
    return clock->time - (int64_t)((double)age * clock->nanoseconds_per_tick);
}
