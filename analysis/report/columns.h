/* The report's tables and their columns. */
#pragma once

#include "analysis/report/rows.h"

enum table_id {
    TABLE_FILES,
    TABLE_PROCESSES,
    TABLE_SYSCALLS,
    TABLE_DIRECTORIES,
    TABLE_FINDINGS,
    TABLE_MISSING_PATHS,
    TABLE_MISSING_NAMES,
    TABLE_THROUGHPUT,
    TABLE_THREADS,
    TABLE_PROCESS_FILES,
    TABLE_FAILURES,
    /* The rest have a file only if they have rows. */
    TABLE_SAMPLES,
    TABLE_CALL_SITES,
    TABLE_FUNCTIONS,
    TABLE_COUNT
};

struct table results_table(const struct results *results, enum table_id id);

/* These have no file: they are in summary.json and on the page. */
struct table places_table(const struct results *results);
struct table explanations_table(const struct results *results);

/* For tables of the page that add columns of their own to these. */
void describe_file(struct row *row, const void *item);

void describe_process(struct row *row, const void *item);
void describe_use(struct row *row, const void *item);

/* The columns of a thread, a process or the run. */
void describe_time(struct row *row, const struct time_split *time);

/* "function (file.c:12)", or "function (module)" without source. It replaces what `out` holds. */
const char *site_label(const struct frame *site, struct buffer *out);
