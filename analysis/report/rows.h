/* A table names each column once, and comes out as CSV or as JSON. */
#pragma once

#include "analysis/report/text.h"
#include "analysis/stats/results.h"

struct row {
    const struct results *results;
    FILE *stream;   /* For CSV. */
    json_t *object; /* Otherwise. */
    bool header;    /* Only the names are wanted, and the item is all zeros. */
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
    (!(row)->header && (known) ? row_text(row, name, value) : row_blank(row, name))
#define NUMBER(row, name, value) NUMBER_IF(row, name, true, value)
#define TEXT(row, name, value) TEXT_IF(row, name, true, value)

void row_number(struct row *row, const char *name, int64_t value);
void row_text(struct row *row, const char *name, const char *text);
void row_blank(struct row *row, const char *name);

void table_write_csv(const struct results *results, struct table table, FILE *stream);

/* A new array of objects, one for each of the first `limit` rows. */
json_t *table_json(const struct results *results, struct table table, size_t limit);

/* Several times faster than fprintf, for tables of millions of rows. */
static inline void write_decimal(FILE *stream, int64_t value)
{
    char digits[24], *start = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--start = '-';
    while (start < digits + sizeof digits)
        putc_unlocked(*start++, stream);
}
