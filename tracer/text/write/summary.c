#include "tracer/text/write/summary.h"

#include <inttypes.h>

#include "stctrace/clock.h"
#include "stctrace/json.h"
#include "tracer/arch/numbers.h"

struct summary_row {
    const char *name;
    struct call_times times;
    uint64_t key; /* Larger comes first. */
    int number;
};

void summary_count(struct summary *summary, const struct event *call,
                   const struct listing_options *options)
{
    if (!(call->flags & KNOWN_RESULT))
        return;
    const uint64_t *on_cpu = options->wall_clock ? NULL : event_words(call, SLOT_SUBJECT, 1);
    uint64_t time = on_cpu ? *on_cpu : call->duration > 0 ? (uint64_t)call->duration : 0;
    time -= MIN(time, (uint64_t)options->overhead);
    struct call_times *times = &summary->times[call->abi][call->call];
    if (!times->calls++ || time < times->least)
        times->least = time;
    times->most = MAX(times->most, time);
    times->total += time;
    times->errors += result_is_error(call->result);
}

static uint64_t mean(const struct call_times *times)
{
    return times->calls ? times->total / times->calls : 0;
}

static uint64_t figure(const struct call_times *times, enum summary_column column)
{
    const uint64_t figures[COLUMN_NONE + 1] = {
        [COLUMN_TOTAL_TIME] = times->total, [COLUMN_SHARE] = times->total,
        [COLUMN_LEAST_TIME] = times->least, [COLUMN_MOST_TIME] = times->most,
        [COLUMN_MEAN_TIME] = mean(times),   [COLUMN_CALLS] = times->calls,
        [COLUMN_ERRORS] = times->errors};
    return figures[column];
}

static int compare_rows(const void *left, const void *right)
{
    const struct summary_row *a = left, *b = right;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    return a->number != b->number ? a->number - b->number : strcmp(a->name, b->name);
}

static const struct {
    const char *heading;
    int least_width;
} columns[] = {
    [COLUMN_SHARE] = {"% time", 6},          [COLUMN_TOTAL_TIME] = {"seconds", 11},
    [COLUMN_LEAST_TIME] = {"shortest", 8},   [COLUMN_MOST_TIME] = {"longest", 8},
    [COLUMN_MEAN_TIME] = {"usecs/call", 11}, [COLUMN_CALLS] = {"calls", 9},
    [COLUMN_ERRORS] = {"errors", 9},         [COLUMN_NAME] = {"syscall", 16},
};

struct summary_layout {
    const enum summary_column *columns;
    size_t count;
    int widths[COLUMN_NONE];
    struct summary_row total;
};

struct cell {
    char text[64];
};

static struct cell cell_of(const struct summary_layout *table, const struct summary_row *row,
                           enum summary_column column)
{
    struct cell cell = {""};
    uint64_t number = figure(&row->times, column), whole = table->total.times.total;
    if (column == COLUMN_NAME)
        snprintf(cell.text, sizeof cell.text, "%s", row->name);
    else if (column == COLUMN_SHARE)
        snprintf(cell.text, sizeof cell.text, "%.2f",
                 row == &table->total ? 100
                 : whole              ? 100 * (double)number / (double)whole
                                      : 0);
    else if (column < COLUMN_MEAN_TIME)
        snprintf(cell.text, sizeof cell.text, "%.6f", (double)number / SECOND);
    else if (column != COLUMN_ERRORS || number)
        snprintf(cell.text, sizeof cell.text, "%" PRIu64,
                 column == COLUMN_MEAN_TIME ? number / MICROSECOND : number);
    return cell;
}

static void write_cell(struct buffer *out, const struct summary_layout *table, size_t index,
                       const char *text)
{
    enum summary_column column = table->columns[index];
    bool last = index + 1 == table->count;
    int width = column != COLUMN_NAME ? table->widths[column] : last ? 0 : -table->widths[column];
    buffer_format(out, "%*s%c", width, text, last ? '\n' : ' ');
}

static void write_row(struct buffer *out, const struct summary_layout *table,
                      const struct summary_row *row)
{
    for (size_t i = 0; i < table->count; i++)
        write_cell(out, table, i, cell_of(table, row, table->columns[i]).text);
}

static void write_rule(struct buffer *out, const struct summary_layout *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct cell rule = {""};
        memset(rule.text, '-', (size_t)table->widths[table->columns[i]]);
        write_cell(out, table, i, rule.text);
    }
}

static void write_table(struct buffer *out, const struct summary_row *rows, size_t count,
                        const struct listing_options *options)
{
    static const enum summary_column usual[] = {COLUMN_SHARE, COLUMN_TOTAL_TIME, COLUMN_MEAN_TIME,
                                                COLUMN_CALLS, COLUMN_ERRORS,     COLUMN_NAME};
    struct summary_layout table = {options->column_count ? options->columns : usual,
                                   options->column_count ? options->column_count : COUNT_OF(usual),
                                   .total = {.name = "total", .times.least = UINT64_MAX}};
    struct call_times *total = &table.total.times;
    for (size_t i = 0; i < count; i++) {
        total->calls += rows[i].times.calls;
        total->errors += rows[i].times.errors;
        total->total += rows[i].times.total;
        total->least = MIN(total->least, rows[i].times.least);
        total->most = MAX(total->most, rows[i].times.most);
    }
    for (enum summary_column column = 0; column < COLUMN_NONE; column++) {
        table.widths[column] = columns[column].least_width;
        for (size_t i = 0; i <= count; i++) {
            struct cell cell = cell_of(&table, i < count ? &rows[i] : &table.total, column);
            table.widths[column] = MAX(table.widths[column], (int)strlen(cell.text));
        }
    }
    for (size_t i = 0; i < table.count; i++)
        write_cell(out, &table, i, columns[table.columns[i]].heading);
    write_rule(out, &table);
    for (size_t i = 0; i < count; i++)
        write_row(out, &table, &rows[i]);
    write_rule(out, &table);
    write_row(out, &table, &table.total);
}

static void write_objects(struct buffer *out, const struct summary_row *rows, size_t count,
                          enum abi abi)
{
    static const char *const names[ABI_COUNT] = {"x86_64", "i386", "x32", "aarch64", "arm"};
    for (size_t i = 0; i < count; i++) {
        buffer_add_byte(out, '{');
        json_text_member(out, "type", "summary");
        json_text_member(out, "abi", names[abi]);
        json_text_member(out, "name", rows[i].name);
        text_unsigned(json_key(out, "calls"), rows[i].times.calls);
        text_unsigned(json_key(out, "errors"), rows[i].times.errors);
        text_seconds(json_key(out, "seconds"), (int64_t)rows[i].times.total, 0, 9);
        buffer_add_string(out, "}\n");
    }
}

void summary_write(const struct summary *summary, const struct listing_options *options,
                   struct buffer *out)
{
    struct summary_row *rows = allocate(CALL_COUNT, sizeof *rows);
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        size_t count = 0;
        for (enum call_id call = 0; call < CALL_COUNT; call++) {
            const struct call_times *times = &summary->times[abi][call];
            if (times->calls)
                rows[count++] = (struct summary_row){
                    syscall_row(call)->name, *times, figure(times, options->order),
                    options->order == COLUMN_NAME ? 0 : syscall_number(abi, call)};
        }
        qsort(rows, count, sizeof *rows, compare_rows);
        if (options->json) {
            write_objects(out, rows, count, abi);
        } else if (count) {
            if (abi == ABI_I386 || abi == ABI_X32)
                buffer_format(out, "System call usage summary for %s mode:\n",
                              abi == ABI_X32 ? "x32" : "32 bit");
            write_table(out, rows, count, options);
        }
    }
    free(rows);
}
