/*
 * All that the report shows, worked out and sorted. It points into the tally and the model, so it
 * is valid until their next event. Times are nanoseconds, less what stopping added to them.
 */
#pragma once

#include "analysis/blocks/block_results.h"
#include "analysis/stats/tally.h"

struct file_result {
    const struct file *file;
    const struct file_tally *totals;
    const struct file_extras *extras; /* Never NULL. */
    struct file_blocks blocks;
    const char *pattern; /* "sequential", "strided", "random", "mixed", or "" for none. */
    uint64_t touched[2], touched_in_all; /* Distinct bytes, at most. */
    uint64_t mapped_bytes, reopens;
    uint64_t time[2], sync_time;
    int64_t lifetime; /* From its creation to its removal or renaming, or -1. */
};

/* Of the files under it, at any depth, that make block references. */
struct directory_result {
    const struct path *path;
    const struct machine *machine;
    uint64_t files, opens;
    struct traffic traffic;
};

struct process_result {
    const struct process *process;
    const struct process_tally *totals;
    const struct process_sample *last_sample; /* NULL if it was never sampled. */
    uint64_t start, end, call_time;
    uint32_t depth; /* In the process tree. */
};

struct sample_result {
    const struct process *process;
    const struct timed_sample *point;
};

struct call_result {
    const char *name;
    const struct call_tally *totals;
    struct percentiles latency;
};

/* A whole stack, or all the stacks that have one call site. */
struct stack_result {
    const struct frame *frame;
    uint64_t calls, bytes[2], time;
};

struct throughput_result {
    uint64_t start, width;
    struct throughput_bin bin;
};

struct finding {
    const char *kind, *title;
    char *subject; /* The path, name or command where it is worst. */
    char *evidence;
    const char *cure;
    uint64_t subjects; /* How many have the fault. */
    uint64_t calls;    /* That could be saved. */
    uint64_t cost;     /* Their time. */
    const struct frame *site;
};

struct results {
    const struct tally *tally;
    const struct block_answers *blocks;
    const char *title, *source;
    bool timed; /* Calls have durations. */
    bool many_hosts;
    uint64_t calls, errors, call_time;
    uint64_t stored_files, mapped_bytes, other_bytes[2], syncs, sync_time;
    uint64_t failed_lookup_time;
    double tracer_share; /* Estimated, or negative if it cannot be. */

    /* Busiest first, unless it says otherwise. */
    ARRAY(struct file_result) files; /* Stored files come before pipes and the like. */
    ARRAY(struct directory_result) directories;
    ARRAY(struct process_result) processes; /* Each parent, then its descendants. */
    ARRAY(struct process_result) busiest_processes;
    ARRAY(struct sample_result) samples; /* By process, then time. */
    ARRAY(struct call_result) syscalls;
    ARRAY(struct missing) missing_paths, missing_names;
    ARRAY(struct stack_result) stacks; /* In no order. */
    ARRAY(struct stack_result) sites;
    ARRAY(struct probed_function) functions;
    ARRAY(struct throughput_result) throughput; /* By time. */
    ARRAY(struct finding) findings;
    ARRAY(char *) warnings;
};

/* `blocks` outlives the results. */
void results_compute(struct results *results, const struct tally *tally,
                     const struct block_study *study, const struct block_answers *blocks);
void results_free(struct results *results);

/* The parts of results_compute() that have files of their own. */
void results_add_files(struct results *results, const struct block_study *study);
void results_add_findings(struct results *results);
void results_add_warnings(struct results *results);

static inline uint64_t pair_sum(const uint64_t pair[2])
{
    return add_capped(pair[0], pair[1]);
}
