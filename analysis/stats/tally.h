/* The running totals of a trace. In every pair, index 0 is for reads and 1 for writes. */
#pragma once

#include "analysis/model/model.h"
#include "analysis/stats/disks.h"
#include "analysis/stats/file_uses.h"
#include "analysis/stats/functions.h"
#include "analysis/stats/lookups.h"
#include "analysis/stats/offsets.h"
#include "analysis/stats/range_set.h"
#include "analysis/stats/series.h"
#include "analysis/stats/stack_totals.h"
#include "analysis/stats/threads.h"
#include "analysis/stats/waits.h"
#include "stctrace/analysis.h"

/* Requests by the bytes that they moved: under 256, 4 KiB, 64 KiB and 1 MiB, and the rest. */
enum { TINY_REQUEST = 256, SIZE_CLASSES = 5 };

enum habit {
    HABIT_TINY_READS,
    HABIT_TINY_WRITES,
    HABIT_REREADING,
    HABIT_SEEK_PAIRS,
    HABIT_SYNCS,
    HABIT_SEARCHING,
    HABIT_REOPENING,
    HABIT_LEAKING,
    HABIT_COUNT
};

/* The bytes of a file that were used through mappings: for certain, and perhaps. */
struct page_use {
    struct range_set touched[2], possible[2];
    uint64_t touches[2];
};

/* What most files never need. */
struct file_extras {
    uint64_t tiny[2];       /* Requests that a buffer would have joined to the one before. */
    uint64_t synced_writes; /* Under O_SYNC or O_DSYNC. */
    uint64_t seeks, seek_pairs, syncs, errors, assumed;
    struct timing seek_time, sync_time;
    uint64_t maps, mapped_bytes, peak_resident_bytes;
    struct extent mapped;
    struct page_use *pages;
    uint64_t requests[2];
    int64_t requests_until[2]; /* When the latest of them ended. */
    bool sampled;
};

struct file_tally {
    struct traffic traffic;
    struct timing time[2], open_time;
    struct timing *other_time; /* Of listing or resizing it; NULL until then. */
    struct extent extents[2];
    uint64_t steps[STEP_COUNT], sizes[SIZE_CLASSES];
    uint32_t openers, readers; /* Processes. */
    uint64_t storage_bytes[2]; /* Estimates. */
    struct file_latency latency;
    struct offset_sample offsets[2];
    struct file_use *first_use, *last_use;
    struct file_extras *extras;
    const struct path *judged; /* The name that `selected` was decided for, */
    uint32_t judged_after;     /* after this many transplants. */
    bool included, selected;
    bool listed; /* It was used while selected. */
};

struct process_tally {
    struct traffic traffic;
    uint64_t stored_bytes[2];
    uint64_t opens, calls, errors, syncs, failed_lookups;
    struct timing time;
    uint64_t descriptors, peak_descriptors;
    uint64_t unclosed; /* How many more it has opened than closed. */
    struct sample_series samples;
    char *title; /* Its command line, if it has been seen since the last exec. */

    uint64_t found; /* Lookups that succeeded: a measure of its progress. */

    /* Its last run of writes to standard error. */
    struct complaint {
        uint64_t found;        /* At the start. */
        uint64_t calls, event; /* The process's calls and the trace's events, at the end. */
    } complaint;
};

struct call_tally {
    uint64_t calls, errors, bytes;
    struct timing time;
    struct latency latency;
};

/* All zeros is empty, once it has its `options` and "" for a `command`. */
struct tally {
    const struct analysis_options *options;
    struct model *model; /* NULL until the first event. */
    struct arena arena;
    struct buffer text;

    ARRAY(struct file_tally *) files; /* By id. */
    ARRAY(struct process_tally) processes;
    struct call_tally calls[CALL_COUNT];
    struct traffic stored; /* To and from the files that make block references. */
    struct throughput throughput;
    struct lookups lookups;
    struct failures failures;
    struct file_uses uses;
    struct threads threads;
    struct offset_budget offset_budget;
    struct stack_totals stacks;
    struct functions functions;
    struct blocked_threads blocked;
    struct disks disks;

    uint64_t events, traces, ended_traces;
    enum source_kind source;
    enum time_base time_base;
    int64_t utc_offset, first_time;
    uint64_t now;        /* Of the latest event with a time, since the trace began. */
    uint64_t latest_end; /* When that event ended. */
    uint64_t duration;   /* Of the trace so far. */
    bool has_times;
    const char *command;
    const char *working_directory; /* Where the first task started; NULL if that is not known. */
    uint64_t stops, stopped_calls, unstopped_calls, unparsed_lines;
    uint64_t stop_time, duration_bias;
    uint64_t tracer_cpu_time, tracer_run_queue_time;

    uint64_t assumed, unordered, unknown_bytes, cloned_bytes;
    uint64_t promises; /* That every trace has made. */
    bool uses_io_uring, uses_aio, uses_internet, has_touches;
    ARRAY(const char *) notes;
    uint64_t dropped_notes;
};

void tally_event(struct tally *tally, const struct event *event, const struct effect *effect);
void tally_free(struct tally *tally);

/* Nanoseconds since the trace began. */
static inline uint64_t tally_elapsed(const struct tally *tally, int64_t time)
{
    uint64_t elapsed = (uint64_t)time - (uint64_t)tally->first_time;
    return tally->has_times && time > tally->first_time && elapsed <= INT64_MAX ? elapsed : 0;
}

/* Whether the latest event's use of the file was counted. */
static inline bool tally_counts(const struct tally *tally, const struct file *file)
{
    return file->id && tally->files.items[file->id]->selected;
}

/* Of tally_calls.c, for tally.c. */
void tally_call(struct tally *tally, const struct event *event, const struct effect *effect);
void tally_request(struct tally *tally, const struct event *event, const struct effect *effect);

/* Of tally_mappings.c. */
void tally_mapping(struct tally *tally, const struct effect *effect);
void tally_residency(struct tally *tally, const struct event *event, const struct effect *effect);
void tally_touches(struct tally *tally, const struct event *event, const struct effect *effect);
void tally_page_runs(struct tally *tally, const struct effect *effect);
void page_use_free(struct page_use *pages);

static inline struct process_tally *tally_process(struct tally *tally,
                                                  const struct process *process)
{
    if (process->id >= tally->processes.capacity)
        ARRAY_RESERVE(tally->processes, (size_t)process->id + 1);
    return &tally->processes.items[process->id];
}

/* Of an event that has a process. */
static inline struct thread_tally *tally_thread(struct tally *tally, const struct event *event,
                                                const struct effect *effect)
{
    struct thread_tally *thread = threads_find(&tally->threads, event->host, event->tid);
    if (!thread || thread->process != effect->process)
        thread = threads_begin(&tally->threads, event, effect->process, tally->now);
    thread->end = MAX(thread->end, tally->latest_end);
    return thread;
}
