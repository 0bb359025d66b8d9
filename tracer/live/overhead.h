/* What tracing has cost, measured on the trace itself and so under its own conditions. */
#pragma once

#include "stctrace/event.h"

enum { OVERHEAD_SAMPLES = 512 };

/* Durations, thinned so that they span the whole trace. */
struct duration_sample {
    int64_t durations[OVERHEAD_SAMPLES];
    size_t count;
    uint64_t offered;
    unsigned thinning;
};

struct overhead {
    uint64_t stops, stopped_calls, unstopped_calls;
    int64_t handling_time;
    struct duration_sample all_calls, trivial_calls;
};

void overhead_count_stopped_call(struct overhead *overhead, const struct event *call);

/* Fills in an EVENT_END. */
void overhead_report(struct overhead *overhead, struct event *end);
