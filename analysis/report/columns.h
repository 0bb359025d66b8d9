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
    /* The rest have a file only if they have rows. */
    TABLE_SAMPLES,
    TABLE_CALL_SITES,
    TABLE_FUNCTIONS,
    TABLE_COUNT
};

struct table results_table(const struct results *results, enum table_id id);

/* "function (file.c:12)", or "function (module)" without source. It replaces what `out` holds. */
const char *site_label(const struct frame *site, struct buffer *out);
