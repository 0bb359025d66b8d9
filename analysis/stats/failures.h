/* The calls that failed: by call, error, path and process. */
#pragma once

#include "stctrace/arena.h"
#include "stctrace/event.h"
#include "stctrace/map.h"

struct failed_call {
    const char *path; /* "" if it has none, or came after the limit. */
    uint32_t process;
    enum call_id call;
    int error;
    bool harmless; /* The last time, the search that it was part of went on to succeed. */
    uint64_t count;
    uint64_t event, found; /* At the last time: the trace's events, and the process's `found`. */
};

/* All zeros is empty. */
struct failures {
    struct map by_hash, paths;
    ARRAY(struct failed_call *) list;
    uint64_t unnamed; /* Failures whose path was left out. */
    struct arena arena;
};

struct failed_call *failures_add(struct failures *failures, const struct event *call,
                                 uint32_t process, const char *path);
void failures_free(struct failures *failures);
