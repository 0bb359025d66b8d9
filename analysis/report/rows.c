#include "analysis/report/rows.h"

static void separate(struct row *row)
{
    if (row->cells++)
        putc_unlocked(',', row->stream);
}

static bool keep_number(struct row *row, int64_t value)
{
    if (row->numbers && row->cells < MAX_COLUMNS)
        row->numbers[row->cells++] = value;
    return row->numbers;
}

void row_number(struct row *row, const char *name, int64_t value)
{
    if (keep_number(row, value))
        return;
    if (row->object) {
        json_object_set_new_nocheck(row->object, name, json_integer(value));
        return;
    }
    separate(row);
    csv_write_number(row->stream, value);
}

void row_text(struct row *row, const char *name, const char *text)
{
    if (row->object) {
        json_object_set_new_nocheck(row->object, name, json_text(text));
        return;
    }
    separate(row);
    if (text[0])
        csv_write_text(row->stream, text);
}

void row_blank(struct row *row, const char *name)
{
    if (keep_number(row, -1))
        return;
    if (row->object) {
        json_object_set_new_nocheck(row->object, name, json_null());
        return;
    }
    separate(row);
    if (row->header)
        fputs(name, row->stream);
}

void table_write_csv(const struct results *results, struct table table, FILE *stream)
{
    struct row row = {.results = results, .stream = stream};
    void *blank = allocate(1, table.item_size);
    for (size_t line = 0; line <= table.count; line++) {
        row.header = line == 0;
        row.cells = 0;
        table.describe(&row, line ? table_item(table, line - 1) : blank);
        putc_unlocked('\n', stream);
    }
    free(blank);
    buffer_free(&row.text);
}

json_t *table_json(const struct results *results, struct table table, size_t limit)
{
    struct row row = {.results = results};
    json_t *array = must_exist(json_array());
    for (size_t i = 0; i < table.count && i < limit; i++) {
        row.object = must_exist(json_object());
        table.describe(&row, table_item(table, i));
        json_array_append_new(array, row.object);
    }
    buffer_free(&row.text);
    return array;
}

json_t *json_text(const char *text)
{
    struct buffer escaped = {0};
    text_escape(&escaped, text, TEXT_KEEP_LINES);
    json_t *string = must_exist(json_string_nocheck(buffer_string(&escaped)));
    buffer_free(&escaped);
    return string;
}
