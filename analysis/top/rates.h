/* What was done in one period of the live view, by file, folder and process. */
#pragma once

#include "analysis/stats/waits.h"
#include "stctrace/analysis.h"
#include "stctrace/map.h"

enum rate_kind { RATES_OF_FILES, RATES_OF_FOLDERS, RATES_OF_PROCESSES, RATE_KINDS };

/* In each pair, index 0 is for reads and 1 for writes. Syncs count among the calls. */
struct rate {
    const char *name; /* NULL for a file that is not counted. */
    bool stored;      /* And not a pipe, a socket or the like. */
    uint64_t bytes[2], calls, syncs;
    uint64_t time, longest;
};

/* It holds its own copy of every name, so another thread can read it. All zeros is empty. */
struct period {
    struct map rates[RATE_KINDS];
    struct rate stored, other;
    uint64_t calls, lost_events;
    int64_t length;
    struct blocked_threads blocked;
    struct arena arena;
    struct buffer text;
};

void period_add(struct period *period, const struct analysis_options *selection,
                const struct event *event, const struct effect *effect);

/* Sums the files by folder. Nothing is added afterwards. */
void period_close(struct period *period, int64_t length);
void period_destroy(struct period *period);
