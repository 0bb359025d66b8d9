#include "analysis/blocks/time_marks.h"

#include <math.h>

#include "stctrace/clock.h"

enum { MAX_MARKS = 1 << 15, FIRST_TICK_EXPONENT = -20 };

static double tick_of(const struct time_marks *times, int64_t time)
{
    return floor(ldexp((double)time / SECOND, -FIRST_TICK_EXPONENT - times->doublings));
}

static void double_tick(struct time_marks *times)
{
    struct time_mark *marks = times->marks.items;
    size_t kept = 1;
    times->doublings++;
    for (size_t i = 1; i < times->marks.count; i++)
        if (tick_of(times, marks[i].time) > tick_of(times, marks[kept - 1].time))
            marks[kept++] = marks[i];
    times->marks.count = kept;
}

void time_marks_add(struct time_marks *times, int64_t time, uint32_t position)
{
    ARRAY_PUSH(times->marks, (struct time_mark){time, position});
    while (times->marks.count >= MAX_MARKS)
        double_tick(times);
    double next = ldexp(tick_of(times, time) + 1, FIRST_TICK_EXPONENT + times->doublings) * SECOND;
    times->next_tick = next < 0x1p63 ? (int64_t)ceil(next) : INT64_MAX;
}
