/* What happens between a probe on a function and the probe on its return, thread by thread. */
#pragma once

#include "stctrace/event.h"
#include "stctrace/map.h"

enum work_field {
    WORK_TIME,
    WORK_CALLS,
    WORK_READS,
    WORK_WRITES,
    WORK_BYTES_READ,
    WORK_BYTES_WRITTEN,
    WORK_FIELDS
};

struct work {
    uint64_t amount[WORK_FIELDS];
};

struct probed_function {
    char *name;
    uint64_t entries, returns;
    struct work inside; /* A recursive call adds nothing to the one that it is inside. */
};

/* All zeros is empty. */
struct functions {
    ARRAY(struct probed_function) list;
    struct map threads;
};

void functions_add_hit(struct functions *functions, const struct event *event);

/* The running totals of the event's thread, for the caller to add to; NULL until it hits a probe.
 */
struct work *functions_thread_work(const struct functions *functions, const struct event *event);

void functions_end_thread(struct functions *functions, const struct event *event);
void functions_free(struct functions *functions);
