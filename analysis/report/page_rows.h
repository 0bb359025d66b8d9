/* Which rows of a table the page holds, when it has no room for all. */
#pragma once

#include "analysis/report/html.h"
#include "analysis/report/rows.h"

enum { KB = 1000, LEADERS = 10 };

/* Rows by their index in the table, the most needed first. */
struct row_choice {
    struct table table;
    ARRAY(size_t) order;
    bool *chosen;
    const size_t *parents; /* NULL, or for each row one that has to be there too, or SIZE_MAX. */
};

struct row_choice choice_begin(struct table table);
void choice_add(struct row_choice *choice, size_t index);

/* The LEADERS highest of each column of numbers: all the firsts, then all the seconds. */
void choice_add_leaders(struct row_choice *choice, const struct results *results);

/* All that are left, in the table's order. */
void choice_add_rest(struct row_choice *choice);

/* Writes as many as fit in `budget` bytes, and cuts the choice down to those. */
void choice_write(struct row_choice *choice, struct buffer *page, const struct results *results,
                  size_t total, size_t budget);
void choice_free(struct row_choice *choice);

/* page_details.c: what the rows of these files and processes open to. */
void page_add_details(struct buffer *page, const struct results *results,
                      const struct row_choice *files, const struct row_choice *processes);
void page_add_offsets(struct buffer *page, const struct row_choice *files);
