#include "tracer/capture/overhead.h"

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

void overhead_count_stopped_call(struct overhead *overhead, const struct event *call)
{
    overhead->stopped_calls++;
    if (!(call->flags & KNOWN_DURATION) || !is_trivial(call) ||
        overhead->trivial_calls++ % (UINT64_C(1) << overhead->thinning) != 0)
        return;
    if (overhead->sample_count == OVERHEAD_SAMPLES) {
        overhead->sample_count /= 2;
        overhead->thinning++;
        for (size_t i = 0; i < overhead->sample_count; i++)
            overhead->samples[i] = overhead->samples[2 * i];
    }
    overhead->samples[overhead->sample_count++] = call->duration;
}

static int compare_durations(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* A trivial call lasts from one resume to the next stop: one round run, less our own work. */
void overhead_report(struct overhead *overhead, uint64_t stops, struct event *end)
{
    end->end.stops = stops;
    end->end.stopped_calls = overhead->stopped_calls;
    end->end.unstopped_calls = overhead->unstopped_calls;
    if (overhead->sample_count < MIN_SAMPLES)
        return;
    qsort(overhead->samples, overhead->sample_count, sizeof(int64_t), compare_durations);
    end->end.duration_bias = (uint64_t)overhead->samples[overhead->sample_count / 2];
    end->end.stop_cost = end->end.duration_bias + (uint64_t)overhead->handling_time / stops;
}
