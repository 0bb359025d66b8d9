/* What tracing has cost, measured on the trace itself and so under its own conditions. */
#pragma once

#include "stctrace/event.h"

enum { OVERHEAD_SAMPLES = 512 };

struct overhead {
    uint64_t stopped_calls, unstopped_calls;
    int64_t handling_time;

    /* Durations of calls that do next to nothing, thinned to span the whole trace. */
    int64_t samples[OVERHEAD_SAMPLES];
    size_t sample_count;
    uint64_t trivial_calls;
    unsigned thinning;
};

void overhead_count_stopped_call(struct overhead *overhead, const struct event *call);

/* Fills in an EVENT_END. */
void overhead_report(struct overhead *overhead, uint64_t stops, struct event *end);
