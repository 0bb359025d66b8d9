#include "tracer/live/overhead.h"

#include <fcntl.h>
#include <stdlib.h>

enum { MIN_SAMPLES = 3 };

static bool is_trivial(const struct event *call)
{
    switch (syscall_row(call->call)->operation) {
    case OP_SEEK:
    case OP_DUP:
    case OP_CLOSE:
        return true;
    case OP_FCNTL:
        return event_value(call, ROLE_COMMAND, 0) <= F_SETFL;
    case OP_STAT:
        return event_value(call, ROLE_FD, -1) >= 0 || event_value(call, ROLE_DIR, -1) >= 0;
    default:
        return false;
    }
}

static void offer(struct duration_sample *sample, int64_t duration)
{
    if (sample->offered++ % (UINT64_C(1) << sample->thinning) != 0)
        return;
    if (sample->count == OVERHEAD_SAMPLES) {
        sample->count /= 2;
        sample->thinning++;
        for (size_t i = 0; i < sample->count; i++)
            sample->durations[i] = sample->durations[2 * i];
    }
    sample->durations[sample->count++] = duration;
}

void overhead_count_stopped_call(struct overhead *overhead, const struct event *call)
{
    overhead->stopped_calls++;
    if (!(call->flags & KNOWN_DURATION))
        return;
    offer(&overhead->all_calls, call->duration);
    if (is_trivial(call))
        offer(&overhead->trivial_calls, call->duration);
}

static int compare_durations(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t percentile(struct duration_sample *sample, size_t percent)
{
    qsort(sample->durations, sample->count, sizeof(int64_t), compare_durations);
    return (uint64_t)sample->durations[sample->count * percent / 100];
}

/*
 * A trivial call lasts from one resume to the next stop: one round trip, less our own work. The
 * few that a program makes may all fall in a slow spell, so its quickest other calls are a bound.
 */
void overhead_report(struct overhead *overhead, struct event *end)
{
    end->end.stops = overhead->stops;
    end->end.stopped_calls = overhead->stopped_calls;
    end->end.unstopped_calls = overhead->unstopped_calls;
    if (overhead->trivial_calls.count < MIN_SAMPLES)
        return;
    uint64_t typical = percentile(&overhead->trivial_calls, 50);
    uint64_t bound = percentile(&overhead->all_calls, 20);
    end->end.duration_bias = typical < bound ? typical : bound;
    end->end.stop_cost =
        end->end.duration_bias + (uint64_t)overhead->handling_time / overhead->stops;
}
