/*
 * report.html: one file that works offline, and stays under 5 MB whatever the trace. Its JSON is
 * appended to a buffer, so that each part can stop at its share of that size.
 */
#pragma once

#include <jansson.h>

#include "analysis/stats/results.h"
#include "stctrace/buffer.h"

bool html_report_write(const char *folder, const struct results *results,
                       const struct block_results *blocks, struct failure *failure);

/* In each of these, `key` is NULL inside an array. */
void page_open(struct buffer *page, const char *key, char bracket);
void page_integer(struct buffer *page, const char *key, uint64_t value);
void page_real(struct buffer *page, const char *key, double value);

/* Any bytes. A very long text is cut short. */
void page_text(struct buffer *page, const char *key, const char *text);

/* A number, a string from json_text(), or else null. */
void page_value(struct buffer *page, const char *key, const json_t *value);

void page_add_blocks(struct buffer *page, const struct results *results,
                     const struct block_results *blocks);
void page_add_tables(struct buffer *page, const struct results *results);
