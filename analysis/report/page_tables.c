/* The page's tables. Each holds its most telling rows, as many as fit its budget. */
#include "analysis/report/columns.h"
#include "analysis/report/page_rows.h"
#include "analysis/report/summary.h"
#include "analysis/stats/flame.h"

enum { MAX_WARNINGS = 30, CHARTED_PROCESSES = 6 };

/* Its first rows. */
static void add_table(struct buffer *page, const struct results *results, struct table table,
                      size_t total, size_t budget)
{
    struct row_choice choice = choice_begin(table);
    choice_add_rest(&choice);
    choice_write(&choice, page, results, total, budget);
    choice_free(&choice);
}

/* One that the reader may sort by any column. */
static void add_sortable(struct buffer *page, const struct results *results, struct table table,
                         size_t budget)
{
    struct row_choice choice = choice_begin(table);
    choice_add_leaders(&choice, results);
    choice_add_rest(&choice);
    choice_write(&choice, page, results, table.count, budget);
    choice_free(&choice);
}

/* The page shows these too, so they need their leaders. */
static void describe_page_file(struct row *row, const void *item)
{
    const struct traffic *traffic = &((const struct file_result *)item)->totals->traffic;
    describe_file(row, item);

    NUMBER(row, "request", pair_sum(traffic->bytes) / MAX(pair_sum(traffic->calls), 1));
}

static void describe_page_process(struct row *row, const void *item)
{
    const struct process_result *process = item;
    describe_process(row, item);
    NUMBER_IF(row, "ran_ns", process->end > process->start, process->end - process->start);
}

static struct row_choice add_files(struct buffer *page, const struct results *results)
{
    struct table table = results_table(results, TABLE_FILES);
    table.describe = describe_page_file;
    struct row_choice choice = choice_begin(table);
    for (size_t i = 0; i < results->findings.count; i++)
        for (size_t j = 0; results->findings.items[i].file && j < results->files.count; j++)
            if (results->files.items[j].file->id == results->findings.items[i].file)
                choice_add(&choice, j);
    for (size_t i = 0; i < results->places.count; i++)
        if (results->places.items[i].file)
            choice_add(&choice, (size_t)(results->places.items[i].file - results->files.items));
    choice_add_leaders(&choice, results);
    choice_add_rest(&choice);
    choice_write(&choice, page, results, table.count, 600 * KB);
    return choice;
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

/* Each comes with its ancestors, so that any number of them make a tree. */
static struct row_choice add_processes(struct buffer *page, const struct results *results)
{
    const struct process_result *first = results->processes.items, **by_id = results->process_by_id;
    struct table table = results_table(results, TABLE_PROCESSES);
    table.describe = describe_page_process;
    struct row_choice choice = choice_begin(table);
    size_t *parents = allocate(table.count, sizeof *parents);
    for (size_t i = 0; i < table.count; i++) {
        const struct process *parent = first[i].process->parent;
        parents[i] = parent ? (size_t)(by_id[parent->id] - first) : SIZE_MAX;
    }
    choice.parents = parents;
    for (size_t i = 0; i < results->explanations.count; i++)
        choice_add(&choice,
                   (size_t)(by_id[results->explanations.items[i].failure->process] - first));
    for (size_t i = 0; i < results->findings.count; i++)
        if (results->findings.items[i].process)
            choice_add(&choice, (size_t)(results->findings.items[i].process - first));
    choice_add_leaders(&choice, results);
    for (size_t i = 0; i < table.count; i++)
        choice_add(&choice,
                   (size_t)(by_id[results->busiest_processes.items[i].process->id] - first));
    choice_write(&choice, page, results, table.count, 400 * KB);
    choice.parents = NULL;
    free(parents);
    return choice;
}

/* A process with one thread has nothing more to show. */
static void add_threads(struct buffer *page, const struct results *results)
{
    ARRAY(struct thread_result) threads = {0};
    for (size_t i = 0; i < results->threads.count; i++)
        if (results->threads.items[i].thread->process->threads > 1)
            ARRAY_PUSH(threads, results->threads.items[i]);
    add_sortable(page, results, table_of(results, TABLE_THREADS, threads.items, threads.count),
                 50 * KB);
    free(threads.items);
}

static int most_mapped_first(const void *left, const void *right)
{
    const struct file_result *a = left, *b = right;
    int order = descending(a->map_bytes[0], b->map_bytes[0]);
    return order ? order : descending(b->file->id, a->file->id);
}

static void describe_mapped_file(struct row *row, const void *item)
{
    const struct file_result *file = item;
    TEXT(row, "path", path_text(file->file->name->path, &row->text));
    NUMBER(row, "mapped_bytes", file->mapped_bytes);
    NUMBER(row, "map_bytes_read", file->map_bytes[0]);
    NUMBER(row, "map_bytes_written", file->map_bytes[1]);
    NUMBER(row, "map_exact", file->map_exact);
    TEXT(row, "content", file->file->is_code ? "code" : "data");
    NUMBER_IF(row, "sampled_resident_bytes", file->extras->sampled,
              file->extras->peak_resident_bytes);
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
    table.describe = describe_mapped_file;
    add_sortable(page, results, table, 50 * KB);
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
              300 * KB);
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
    page_integer(page, "leaders", LEADERS);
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
    } sortable[] = {
        {TABLE_DIRECTORIES, 120 * KB},  {TABLE_SYSCALLS, 50 * KB},   {TABLE_MISSING_PATHS, 50 * KB},
        {TABLE_MISSING_NAMES, 30 * KB}, {TABLE_CALL_SITES, 50 * KB}, {TABLE_FUNCTIONS, 20 * KB},
    };
    add_summary(page, results);
    page_open(page, "tables", '{');
    for (size_t i = 0; i < COUNT_OF(sortable); i++)
        add_sortable(page, results, results_table(results, sortable[i].id), sortable[i].budget);
    add_table(page, results, results_table(results, TABLE_FINDINGS), results->findings.count,
              50 * KB);
    add_table(page, results, results_table(results, TABLE_THROUGHPUT), results->throughput.count,
              110 * KB);
    add_table(page, results, places_table(results), results->places.count, 20 * KB);
    add_table(page, results, explanations_table(results), results->explanations.count, 20 * KB);
    struct row_choice files = add_files(page, results), processes = add_processes(page, results);
    page_add_details(page, results, &files, &processes);
    add_threads(page, results);
    add_mapped_files(page, results);
    add_samples(page, results);
    add_flame(page, results);
    buffer_add_byte(page, '}');
    page_add_offsets(page, &files);
    choice_free(&files);
    choice_free(&processes);
}
