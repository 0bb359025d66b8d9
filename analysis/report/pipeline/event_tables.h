/* --tables: a row for each call, access and block, under the Python pipeline's names. */
#pragma once

#include "analysis/stats/results.h"
#include "stctrace/output_file.h"

/* The rows are written as the trace runs. */
struct event_tables {
    const struct tally *tally;
    struct output_file calls, accesses, blocks;
    struct buffer text, name, clock;
};

bool event_tables_open(struct event_tables *tables, const struct tally *tally,
                       struct failure *failure);
void event_tables_add_call(struct event_tables *tables, const struct event *event,
                           const struct effect *effect);

/* The study took `block_count` blocks of this access. */
void event_tables_add_access(struct event_tables *tables, const struct effect *effect,
                             const struct access *access, struct block_study *study,
                             uint64_t block_count);

/* Adds 1inode.csv. */
bool event_tables_commit(struct event_tables *tables, const struct results *results,
                         struct failure *failure);
void event_tables_close(struct event_tables *tables);

/* "HH:MM:SS.uuuuuu", until the next call. */
const char *event_tables_clock(struct event_tables *tables, int64_t time);
