/* The report in short: for a terminal, and for programs. */
#pragma once

#include <jansson.h>

#include "analysis/stats/results.h"

/* A new object: all of summary.json. */
json_t *summary_json(const struct results *results);

/* One screen, in colour if the stream is a terminal. `folder` is NULL if it was not written. */
void summary_print(const struct results *results, const char *folder, FILE *stream);

/* Only the table of the busiest files. */
void summary_print_files(const struct results *results, size_t limit, FILE *stream);

/* Only the warnings. */
void summary_print_warnings(const struct results *results, FILE *stream);
