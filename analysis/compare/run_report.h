/* What is compared of one run: its summary and some of its tables, as a report folder has them. */
#pragma once

#include <jansson.h>

#include "analysis/compare/sheet.h"
#include "analysis/report/columns.h"
#include "stctrace/analysis.h"

struct run_report {
    json_t *summary;
    struct sheet tables[TABLE_COUNT];
};

struct run_report *run_report_of(const struct results *results);

/* "" if the object has no such string. */
const char *text_member(const json_t *object, const char *key);
