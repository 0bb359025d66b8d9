/* What happens between a probe on a function and the probe on its return, thread by thread. */
#pragma once

#include "stctrace/effect.h"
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
    const char *name;
    uint64_t entries, returns;
    struct work inside; /* A recursive call adds nothing to the one that it is inside. */
};

struct work_at_entry {
    struct work thread, credited;
};

/* One thread's runs of one function. */
struct function_runs {
    ARRAY(struct work_at_entry) entries; /* By the activation's slot. */
    struct work credited;
};

struct thread {
    struct work work;
    ARRAY(struct function_runs) by_function;
};

/* All zeros is empty. */
struct functions {
    ARRAY(struct probed_function) list;
    struct map threads;
};

void functions_add_hit(struct functions *functions, const struct event *event,
                       const struct activation *activation);

/* The running totals of the event's thread, to add to; NULL until it hits a probe. */
static inline struct work *functions_thread_work(const struct functions *functions,
                                                 const struct event *event)
{
    struct thread *thread = map_get(&functions->threads, host_key(event->host, event->tid));
    return thread ? &thread->work : NULL;
}

void functions_end_thread(struct functions *functions, const struct event *event);
void functions_free(struct functions *functions);
