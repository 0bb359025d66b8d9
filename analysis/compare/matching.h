/* Which file of one run is which of the other. */
#pragma once

#include "analysis/compare/generated_names.h"
#include "analysis/compare/run_report.h"

/* Two folders, one of each run, that are taken for the same. */
struct folder_pair {
    const char *paths[SIDES];
    const char *label;
};

struct matching {
    struct run_file *files[SIDES]; /* One for each row of the table. They are one allocation. */
    ARRAY(struct folder_pair) pairs;
};

void match_files(struct matching *matching, const struct run_report *const runs[SIDES],
                 struct arena *arena);
void matching_free(struct matching *matching);
