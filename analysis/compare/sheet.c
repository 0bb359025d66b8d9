#include "analysis/compare/sheet.h"

/* Unquotes a cell, ends it with a NUL, and returns what ended it: a comma, a newline or else 0. */
static char take_cell(char **cursor)
{
    char *from = *cursor, *to = from;
    for (bool quoted = false; *from && (quoted || (*from != ',' && *from != '\n')); from++) {
        if (*from == '"' && quoted && from[1] == '"')
            *to++ = *from++;
        else if (*from == '"')
            quoted = !quoted;
        else if (quoted || *from != '\r')
            *to++ = *from;
    }
    char end = *from;
    *to = '\0';
    *cursor = from + (end != '\0');
    return end;
}

/* The writer puts an apostrophe before what a spreadsheet would take for a formula. */
static const char *without_guard(const char *cell)
{
    if (cell[0] != '\'')
        return cell;
    char first = cell[1 + strspn(cell + 1, " ")];
    return first && strchr("=+-@\t\r\n", first) ? cell + 1 : cell;
}

bool sheet_parse(struct sheet *sheet)
{
    char *cursor = buffer_string(&sheet->text);
    if (strlen(cursor) != sheet->text.size)
        return false;
    for (size_t line = 0; *cursor; line++) {
        size_t count = 0;
        for (char end = ','; end != '\n'; count++) {
            char *cell = cursor;
            if (!(end = take_cell(&cursor)))
                return false;
            ARRAY_PUSH(sheet->cells, without_guard(cell));
        }
        if (line && count != sheet->columns)
            return false;
        sheet->columns = count;
        sheet->rows = line;
    }
    return sheet->columns;
}

int sheet_column(const struct sheet *sheet, const char *name)
{
    for (size_t i = 0; i < sheet->columns; i++)
        if (strcmp(sheet->cells.items[i], name) == 0)
            return (int)i;
    return -1;
}

const char *sheet_text(const struct sheet *sheet, size_t row, int column)
{
    return column < 0 ? "" : sheet->cells.items[(row + 1) * sheet->columns + (size_t)column];
}

uint64_t sheet_number(const struct sheet *sheet, size_t row, int column)
{
    long long number = strtoll(sheet_text(sheet, row, column), NULL, 10);
    return number > 0 ? (uint64_t)number : 0;
}

void sheet_free(struct sheet *sheet)
{
    buffer_free(&sheet->text);
    free(sheet->cells.items);
}
