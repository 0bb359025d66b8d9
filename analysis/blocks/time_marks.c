#include "analysis/blocks/time_marks.h"

#include "stctrace/clock.h"

enum { MAX_MARKS = 1 << 13 };

static int64_t tick_of(const struct time_marks *times, int64_t time)
{
    return (int64_t)((double)time / SECOND * times->ticks_per_second);
}

static void double_tick(struct time_marks *times)
{
    struct time_mark *marks = times->marks.items;
    size_t kept = 1;
    times->ticks_per_second /= 2;
    for (size_t i = 1; i < times->marks.count; i++)
        if (tick_of(times, marks[i].time) > tick_of(times, marks[kept - 1].time))
            marks[kept++] = marks[i];
    times->marks.count = kept;
}

void time_marks_add(struct time_marks *times, int64_t time, uint32_t position)
{
    if (!times->marks.count)
        times->ticks_per_second = 0x1p20;
    ARRAY_PUSH(times->marks, (struct time_mark){time, position});
    while (times->marks.count >= MAX_MARKS)
        double_tick(times);
    double next = (double)(tick_of(times, time) + 1) / times->ticks_per_second * SECOND;
    times->next_tick = next < 0x1p63 ? (int64_t)next : INT64_MAX;
}
