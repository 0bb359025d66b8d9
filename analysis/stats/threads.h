/* What each thread spent its time on. */
#pragma once

#include "analysis/stats/searches.h"
#include "analysis/stats/storage.h"

/* A read from a fast disk takes less than this, and a turn of another task on the CPU far more. */
enum { LONGEST_SHORT_STALL = 200000 };

/* Sums that can be added to those of another thread. */
struct thread_totals {
    uint64_t threads, lifetime, calls, unstopped_calls, stalled_calls;
    struct timing in_files, in_syncs;
    struct timing short_stalls; /* Those in files, each cut to LONGEST_SHORT_STALL. */

    uint64_t cpu_time, run_queue_time, stops, held_time, storage_bytes[2];
    uint64_t sleep_while_fetching; /* As much as the bytes read in the same period can explain. */
    uint32_t known;                /* usage_flag bits. */
};

struct thread_tally {
    const struct process *process;
    int32_t tid; /* 0 if it stands for the threads of its process that ended after the limit. */
    uint32_t host;
    char name[32];
    uint64_t start, end;         /* Since the trace began. */
    uint64_t counted_until;      /* Its `end` at the last EVENT_USAGE. */
    struct thread_totals totals; /* Its `lifetime` is set when it ends. */
    bool ended;
    struct storage_claims storage;
    struct path_search search;
};

/* All zeros is empty. */
struct threads {
    ARRAY(struct thread_tally *) list; /* Those that have ended. */
    struct map living, pools;
    struct thread_tally *latest;
    struct search_lists search_lists;
};

/* NULL if it is not known to be alive. */
static inline struct thread_tally *threads_find(struct threads *threads, uint32_t host, int32_t tid)
{
    if (!threads->latest || threads->latest->tid != tid || threads->latest->host != host)
        threads->latest = map_get(&threads->living, host_key(host, tid));
    return threads->latest;
}

/* Ends any that had the id. */
struct thread_tally *threads_begin(struct threads *threads, const struct event *event,
                                   const struct process *process, uint64_t now);
void threads_end(struct threads *threads, uint32_t host, int32_t tid);

/* For an EVENT_EXEC, by which a thread may take the leader's place. */
void threads_exec(struct threads *threads, const struct event *event);

void thread_add_usage(struct thread_tally *thread, const struct event *event);
void threads_free(struct threads *threads);
