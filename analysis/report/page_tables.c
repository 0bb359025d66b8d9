/* The page's tables. Each holds its most telling rows, as many as fit its budget: 2.3 MB in all. */
#include "analysis/report/columns.h"
#include "analysis/report/html.h"
#include "analysis/report/summary.h"
#include "analysis/stats/flame.h"

enum { KB = 1000, MAX_WARNINGS = 30, CHARTED_PROCESSES = 6 };

static void add_table(struct buffer *page, const struct results *results, struct table table,
                      size_t total, size_t budget)
{
    struct row row = {.results = results, .object = must_exist(json_object())};
    const char *key;
    json_t *value;
    size_t limit = page->size + budget;
    page_open(page, table.name, '{');
    page_integer(page, "total", total);
    page_open(page, "rows", '[');
    for (size_t i = 0; i < table.count && page->size < limit; i++) {
        table.describe(&row, (const char *)table.items + i * table.item_size);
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
}

/* One of the report's tables, with other rows. */
static struct table table_of(const struct results *results, enum table_id id, const void *items,
                             size_t count)
{
    struct table table = results_table(results, id);
    table.items = items;
    table.count = count;
    return table;
}

/* The busiest first, each after its ancestors, so that any number of them make a tree. */
static void add_processes(struct buffer *page, const struct results *results)
{
    size_t count = results->processes.count, listed = 0;
    const struct process_result **unlisted = allocate(count + 1, sizeof *unlisted); /* By id. */
    struct process_result *rows = allocate(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        unlisted[results->processes.items[i].process->id] = &results->processes.items[i];
    for (size_t i = 0; i < count; i++) {
        const struct process *process = results->busiest_processes.items[i].process;
        for (const struct process *up = process; up && unlisted[up->id]; up = up->parent)
            listed++;
        for (size_t at = listed; process && unlisted[process->id]; process = process->parent) {
            rows[--at] = *unlisted[process->id];
            unlisted[process->id] = NULL;
        }
    }
    add_table(page, results, table_of(results, TABLE_PROCESSES, rows, listed), count, 500 * KB);
    free(rows);
    free(unlisted);
}

static int most_mapped_first(const void *left, const void *right)
{
    const struct file_result *a = left, *b = right;
    int order = descending(a->mapped_bytes, b->mapped_bytes);
    return order ? order : descending(b->file->id, a->file->id);
}

static void add_mapped_files(struct buffer *page, const struct results *results)
{
    ARRAY(struct file_result) mapped = {0};
    for (size_t i = 0; i < results->files.count; i++)
        if (results->files.items[i].mapped_bytes)
            ARRAY_PUSH(mapped, results->files.items[i]);
    ARRAY_SORT(mapped, most_mapped_first);
    struct table table = table_of(results, TABLE_FILES, mapped.items, mapped.count);
    table.name = "mapped_files";
    add_table(page, results, table, mapped.count, 80 * KB);
    free(mapped.items);
}

static int most_resident_first(const void *left, const void *right)
{
    const struct process_result *a = left, *b = right;
    int order =
        descending(a->totals->samples.peak_resident_bytes, b->totals->samples.peak_resident_bytes);
    return order ? order : descending(b->process->id, a->process->id);
}

static void add_samples(struct buffer *page, const struct results *results)
{
    ARRAY(struct process_result) sampled = {0};
    ARRAY(struct sample_result) samples = {0};
    for (size_t i = 0; i < results->processes.count; i++)
        if (results->processes.items[i].last_sample)
            ARRAY_PUSH(sampled, results->processes.items[i]);
    ARRAY_SORT(sampled, most_resident_first);
    for (size_t i = 0; i < sampled.count && i < CHARTED_PROCESSES; i++) {
        const struct sample_series *series = &sampled.items[i].totals->samples;
        for (size_t j = 0; j < series->points.count; j++)
            ARRAY_PUSH(samples,
                       (struct sample_result){sampled.items[i].process, &series->points.items[j]});
    }
    add_table(page, results, table_of(results, TABLE_SAMPLES, samples.items, samples.count),
              results->samples.count, 120 * KB);
    free(sampled.items);
    free(samples.items);
}

static void describe_flame_node(struct row *row, const void *item)
{
    const struct flame_node *node = item;
    NUMBER(row, "id", node->id);
    NUMBER_IF(row, "parent", node->frame, node->parent);
    TEXT(row, "function", node->frame ? node->frame->label : "all");
    TEXT_IF(row, "file", node->frame,
            basename(node->frame->source[0] ? node->frame->source : node->frame->module));
    NUMBER(row, "bytes", node->weights[FLAME_BYTES]);
    NUMBER(row, "calls", node->weights[FLAME_CALLS]);
    NUMBER(row, "time", node->weights[FLAME_TIME]);
}

static void add_flame(struct buffer *page, const struct results *results)
{
    size_t count;
    struct flame_node *nodes = flame_build(results, &count);
    add_table(page, results,
              (struct table){"flame", describe_flame_node, nodes, count, sizeof *nodes}, count,
              350 * KB);
    free(nodes);
}

static void add_summary(struct buffer *page, const struct results *results)
{
    json_t *summary = summary_json(results), *value;
    const char *key;
    page_open(page, "summary", '{');
    json_object_foreach (summary, key, value)
        if (!json_is_array(value) && !json_is_object(value))
            page_value(page, key, value);
    page_integer(page, "warning_count", results->warnings.count);
    page_open(page, "warnings", '[');
    for (size_t i = 0; i < results->warnings.count && i < MAX_WARNINGS; i++)
        page_text(page, NULL, results->warnings.items[i]);
    buffer_add_byte(page, ']');
    buffer_add_byte(page, '}');
    json_decref(summary);
}

void page_add_tables(struct buffer *page, const struct results *results)
{
    static const struct {
        enum table_id id;
        size_t budget;
    } as_they_are[] = {
        {TABLE_FILES, 750 * KB},        {TABLE_DIRECTORIES, 150 * KB},
        {TABLE_SYSCALLS, 50 * KB},      {TABLE_FINDINGS, 50 * KB},
        {TABLE_MISSING_PATHS, 60 * KB}, {TABLE_MISSING_NAMES, 30 * KB},
        {TABLE_THROUGHPUT, 110 * KB},   {TABLE_CALL_SITES, 50 * KB},
        {TABLE_FUNCTIONS, 20 * KB},
    };
    add_summary(page, results);
    page_open(page, "tables", '{');
    for (size_t i = 0; i < COUNT_OF(as_they_are); i++) {
        struct table table = results_table(results, as_they_are[i].id);
        add_table(page, results, table, table.count, as_they_are[i].budget);
    }
    add_processes(page, results);
    add_mapped_files(page, results);
    add_samples(page, results);
    add_flame(page, results);
    buffer_add_byte(page, '}');
}
