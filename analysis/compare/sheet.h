/* One of the report's CSV tables, read back. Columns go by name, since versions add to them. */
#pragma once

#include <stdbool.h>

#include "stctrace/buffer.h"

/* All zeros is a table that the run does not have. */
struct sheet {
    struct buffer text;
    ARRAY(const char *) cells; /* Row after row, the header first. */
    size_t columns, rows;
};

/* Parses sheet->text in place. False unless every row is whole. */
bool sheet_parse(struct sheet *sheet);

/* -1 if there is none. */
int sheet_column(const struct sheet *sheet, const char *name);

/* "" and 0 for column -1. */
const char *sheet_text(const struct sheet *sheet, size_t row, int column);
uint64_t sheet_number(const struct sheet *sheet, size_t row, int column);

void sheet_free(struct sheet *sheet);
