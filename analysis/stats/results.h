/*
 * All that the report shows, worked out and sorted. It points into the tally and the model, so it
 * is valid until their next event. Times are nanoseconds, as timing_net() gives them.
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
    uint64_t
        map_bytes[2]; /* Distinct bytes that were used through mappings: at most, unless exact. */
    bool map_exact;
    bool map_ranked; /* They count beside the bytes of calls, as those of a small library do not. */
    uint64_t time[2], sync_time, total_time;
    int64_t lifetime; /* From its creation to its removal or renaming, or -1. */
};

/* Of the files under it, at any depth, that make block references. */
struct directory_result {
    const struct path *path;
    const struct machine *machine;
    uint64_t files, opens;
    struct traffic traffic;
    uint64_t time, storage_bytes[2];
    uint64_t map_bytes[2]; /* Of the files whose mappings are ranked. */
    bool map_is_bound;
};

/* A file, or a folder that stands for many small ones. */
struct place_result {
    const struct file_result *file; /* NULL for a folder. */
    struct directory_result sums;
    bool partial; /* Other files under the folder are in other rows. */
    double weight;
};

/* Where the time of some threads went. */
enum time_part {
    PART_COMPUTING,
    PART_FILE_IO,
    PART_SYNCS,
    PART_CPU_WAIT,
    PART_OTHER_WAIT,
    PART_TRACER,
    TIME_PARTS
};

struct time_split {
    uint64_t parts[TIME_PARTS]; /* They add up to the threads' lifetimes. */
    uint64_t cpu_time;          /* Computing, and the share of the others that ran on a CPU. */
    uint64_t blocked_in_files, sleep_while_fetching;
    uint64_t storage_bytes[2];
    uint64_t threads;
    bool has_cpu, has_storage; /* Without the first, only file I/O and syncs are known. */
};

struct thread_result {
    const struct thread_tally *thread;
    struct time_split time;
};

struct process_result {
    const struct process *process;
    const struct process_tally *totals;
    const struct process_sample *last_sample; /* NULL if it was never sampled. */
    uint64_t start, end, call_time;
    uint32_t depth; /* In the process tree. */
    struct time_split time;
    const char *name; /* Its command, cut down to what tells it from its fellows. */
};

struct sample_result {
    const struct process *process;
    const struct timed_sample *point;
};

struct call_result {
    const char *name;
    const struct call_tally *totals;
    struct percentiles latency;
    uint64_t time;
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
    char *cure;
    const struct process_result *process; /* That is most to blame, or NULL. */
    uint32_t file;                        /* The subject's id, if it is one. */
    uint64_t subjects;                    /* How many have the fault. */
    uint64_t calls;                       /* That could be saved. */
    uint64_t cost;                        /* Their time. */
    const struct frame *site;
};

/* Failed calls that may be why a command failed. */
struct explanation {
    const struct failed_call *failure; /* The last of them. */
    const char *text;
};

struct results {
    const struct tally *tally;
    const struct block_answers *blocks;
    const char *title, *source;
    bool timed; /* Calls have durations. */
    bool many_hosts;
    uint64_t calls, errors, call_time;
    uint64_t stored_files, mapped_bytes, other_bytes[2], syncs, sync_time;
    uint64_t map_bytes[2], code_bytes; /* The second is part of what the first has read. */
    bool map_is_bound, has_ranked_maps;
    uint64_t failed_lookup_time;
    struct time_rule rule;
    struct time_split time;
    bool modelled;       /* The time of file I/O is not simply what was measured. */
    double tracer_share; /* Estimated, or negative if it cannot be. */
    uint64_t tracer_time;
    const char *bound; /* "file-io", "syncs", "partly", "cpu", "waiting", or NULL. */

    /* Sentences for people. Those that have nothing to say are "". */
    const char *verdict, *storage_note, *time_note, *outcome;
    struct arena arena;

    /* Busiest first, unless it says otherwise. */
    ARRAY(struct file_result) files; /* Stored files come before pipes and the like. */
    ARRAY(struct directory_result) directories;
    ARRAY(struct place_result) places;      /* The few that matter most, by bytes or by time. */
    ARRAY(struct process_result) processes; /* Each parent, then its descendants. */
    const struct process_result **process_by_id;
    ARRAY(struct thread_result) threads; /* By process, then start. */
    ARRAY(const struct file_use *) uses; /* By process, then first use. */
    ARRAY(const struct failed_call *) failures;
    ARRAY(struct explanation) explanations; /* The likeliest first. */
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
void results_add_places(struct results *results);
void results_add_times(struct results *results); /* It comes first, since it sets the rule. */
void results_add_verdict(struct results *results);
void results_name_processes(struct results *results);
void results_explain_failure(struct results *results);
void results_add_findings(struct results *results);
void results_add_warnings(struct results *results);

static inline uint64_t pair_sum(const uint64_t pair[2])
{
    return add_capped(pair[0], pair[1]);
}

static inline uint64_t net_time(const struct results *results, struct timing timing)
{
    return timing_net(timing, &results->rule);
}

/* What a file or a directory is ranked by. */
static inline uint64_t bytes_used(const struct directory_result *sums)
{
    return add_capped(pair_sum(sums->traffic.bytes), pair_sum(sums->map_bytes));
}

static inline uint64_t file_bytes_used(const struct file_result *file)
{
    return add_capped(pair_sum(file->totals->traffic.bytes),
                      file->map_ranked ? pair_sum(file->map_bytes) : 0);
}

/* The file as a directory would count it. */
struct directory_result file_sums(const struct file_result *file);
void directory_add(struct directory_result *sum, const struct directory_result *more);

void time_split_add(struct time_split *sum, const struct time_split *more);

/* Keeps the text for as long as the results, and frees the buffer. */
static inline const char *results_keep(struct results *results, struct buffer *text)
{
    const char *kept = arena_string(&results->arena, buffer_string(text));
    buffer_free(text);
    return kept;
}
