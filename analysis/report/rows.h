/* A table names each column once, and comes out as CSV or as JSON. */
#pragma once

#include <jansson.h>

#include "analysis/stats/results.h"
#include "stctrace/text.h"

enum { MAX_COLUMNS = 96 };

struct row {
    const struct results *results;
    FILE *stream;     /* For CSV. */
    json_t *object;   /* Or else this, */
    int64_t *numbers; /* or else room for MAX_COLUMNS: the number in each cell, or -1. */
    bool header;      /* Only the names are wanted, and the item is all zeros. */
    size_t cells;
    struct buffer text;
};

struct table {
    const char *name; /* Of its key in summary.json, and of its file less ".csv". */
    void (*describe)(struct row *row, const void *item);
    const void *items;
    size_t count, item_size;
};

/* A value that is not known is an empty cell, or null. It is not evaluated either. */
#define NUMBER_IF(row, name, known, value)                                                         \
    (!(row)->header && (known) ? row_number(row, name, (int64_t)(value)) : row_blank(row, name))
#define TEXT_IF(row, name, known, value)                                                           \
    (!(row)->header && !(row)->numbers && (known) ? row_text(row, name, value)                     \
                                                  : row_blank(row, name))
#define NUMBER(row, name, value) NUMBER_IF(row, name, true, value)
#define TEXT(row, name, value) TEXT_IF(row, name, true, value)

static inline const void *table_item(struct table table, size_t index)
{
    return (const char *)table.items + index * table.item_size;
}

void row_number(struct row *row, const char *name, int64_t value);
void row_text(struct row *row, const char *name, const char *text);
void row_blank(struct row *row, const char *name);

/* A new JSON string of TEXT_KEEP_LINES. */
json_t *json_text(const char *text);

void table_write_csv(const struct results *results, struct table table, FILE *stream);

/* A new array of objects, one for each of the first `limit` rows. */
json_t *table_json(const struct results *results, struct table table, size_t limit);
