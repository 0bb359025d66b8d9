#include "analysis/report/page_rows.h"

struct row_choice choice_begin(struct table table)
{
    return (struct row_choice){.table = table, .chosen = allocate(table.count, sizeof(bool))};
}

void choice_add(struct row_choice *choice, size_t index)
{
    size_t first = choice->order.count;
    for (; index != SIZE_MAX && !choice->chosen[index];
         index = choice->parents ? choice->parents[index] : SIZE_MAX) {
        choice->chosen[index] = true;
        ARRAY_PUSH(choice->order, index);
    }
    /* Ancestors go first, so that the rows make a tree wherever they are cut off. */
    for (size_t last = choice->order.count; first + 1 < last; first++, last--) {
        size_t swapped = choice->order.items[first];
        choice->order.items[first] = choice->order.items[last - 1];
        choice->order.items[last - 1] = swapped;
    }
}

struct leader {
    int64_t value; /* 0 if the place is empty. */
    size_t index;
};

void choice_add_leaders(struct row_choice *choice, const struct results *results)
{
    struct leader(*leaders)[LEADERS + 1] = allocate(MAX_COLUMNS, sizeof *leaders);
    int64_t numbers[MAX_COLUMNS];
    struct row row = {.results = results, .numbers = numbers};
    for (size_t i = 0; choice->table.count > LEADERS && i < choice->table.count; i++) {
        row.cells = 0;
        choice->table.describe(&row, table_item(choice->table, i));
        for (size_t column = 0; column < row.cells; column++) {
            size_t rank = LEADERS;
            for (; rank > 0 && numbers[column] > leaders[column][rank - 1].value; rank--)
                leaders[column][rank] = leaders[column][rank - 1];
            leaders[column][rank] = (struct leader){numbers[column], i};
        }
    }
    for (size_t rank = 0; rank < LEADERS; rank++)
        for (size_t column = 0; column < row.cells; column++)
            if (leaders[column][rank].value)
                choice_add(choice, leaders[column][rank].index);
    buffer_free(&row.text);
    free(leaders);
}

void choice_add_rest(struct row_choice *choice)
{
    for (size_t i = 0; i < choice->table.count; i++)
        choice_add(choice, i);
}

void choice_write(struct row_choice *choice, struct buffer *page, const struct results *results,
                  size_t total, size_t budget)
{
    struct row row = {.results = results, .object = must_exist(json_object())};
    const char *key;
    json_t *value;
    size_t limit = page->size + budget, written = 0;
    page_open(page, choice->table.name, '{');
    page_integer(page, "total", total);
    page_open(page, "rows", '[');
    for (; written < choice->order.count && page->size < limit; written++) {
        choice->table.describe(&row, table_item(choice->table, choice->order.items[written]));
        row_number(&row, "order", (int64_t)choice->order.items[written]);
        page_open(page, NULL, '[');
        json_object_foreach (row.object, key, value)
            page_value(page, NULL, value);
        buffer_add_byte(page, ']');
    }
    buffer_add_byte(page, ']');
    page_open(page, "columns", '[');
    json_object_foreach (row.object, key, value)
        page_text(page, NULL, key);
    buffer_add_byte(page, ']');
    buffer_add_byte(page, '}');
    json_decref(row.object);
    buffer_free(&row.text);
    while (choice->order.count > written)
        choice->chosen[choice->order.items[--choice->order.count]] = false;
}

void choice_free(struct row_choice *choice)
{
    free(choice->order.items);
    free(choice->chosen);
}
