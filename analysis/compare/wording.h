/* The comparison in words, for the terminal and the page alike. Each function appends. */
#pragma once

#include "analysis/compare/comparison.h"
#include "stctrace/units.h"

struct quantity human_value(enum measure_unit unit, uint64_t value);

/* "+35%", "-98%" or "x12"; where those would mislead, "+4 KiB"; "" if they are equal. */
struct quantity human_change(enum measure_unit unit, const uint64_t values[SIDES]);

/* "4 MiB -> 8 MiB (+100%)" */
void word_change(struct buffer *out, enum measure_unit unit, const uint64_t values[SIDES]);

/* Its name, and whether it is in one run only or stands for several files. */
void word_item(struct buffer *out, const struct comparison *comparison, enum section_id id,
               const struct compared_item *item);

/* "went", "came", "shrank" or "grew". */
const char *finding_change(const struct compared_finding *finding);
void word_finding_title(struct buffer *out, const struct compared_finding *finding);
void word_finding_evidence(struct buffer *out, const struct compared_finding *finding);

void word_verdict(struct buffer *out, const struct comparison *comparison);

/* comparison.html. */
void comparison_write_page(const struct comparison *comparison, FILE *stream);
