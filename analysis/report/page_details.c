/* What a row of the page opens to: a file's processes and offsets, a process's files and failures.
 */
#include <errno.h>

#include "analysis/report/columns.h"
#include "analysis/report/page_rows.h"

enum { USES_BUDGET = 200 * KB, FAILURES_BUDGET = 90 * KB, OFFSETS_BUDGET = 250 * KB };
enum { MAX_DETAILS = 20 }; /* For one file or process. */

/* The first files get their whole sample. A place is given in steps of the file's own range. */
enum { WHOLE_SAMPLES = 5, SHORT_SAMPLE = 200, OFFSET_STEPS = 1000 };

struct use_row {
    const struct file_use *use;
    uint64_t bytes; /* At hand for sorting, as the use's place in the results is. */
    size_t place;
    bool has_file, has_process; /* On the page, which then has their names. */
    size_t rank;                /* The better of those among the file's and the process's. */
    size_t of_file, of_process; /* How many rows those have. */
};

static void describe_use_row(struct row *row, const void *item)
{
    const struct use_row *detail = item;
    const struct file_use *use = detail->use;
    describe_use(row, &detail->use);
    TEXT_IF(row, "path", !detail->has_file,
            path_text(model_file(row->results->tally->model, use->file)->name->path, &row->text));
    TEXT_IF(row, "name", !detail->has_process && use->process,
            row->results->process_by_id[use->process]->name);
    NUMBER(row, "of_file", detail->of_file);
    NUMBER(row, "of_process", detail->of_process);
}

static int busiest_first(const void *left, const void *right)
{
    const struct use_row *a = left, *b = right;
    int order = descending(a->bytes, b->bytes);
    return order ? order : descending(b->place, a->place);
}

static int best_ranked_first(const void *left, const void *right)
{
    const struct use_row *a = left, *b = right;
    int order = descending(b->rank, a->rank);
    return order ? order : busiest_first(a, b);
}

typedef ARRAY(struct use_row) use_rows;

/* Keeps the rows that their file or their process shows, and ranks them. */
static void keep_busiest(use_rows *rows, const struct results *results)
{
    size_t *of_file = allocate(model_file_count(results->tally->model) + 1, sizeof *of_file);
    size_t *of_process = allocate(results->processes.count + 1, sizeof *of_process);
    ARRAY_SORT(*rows, busiest_first);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        struct use_row row = rows->items[i];
        size_t in_file = of_file[row.use->file]++, in_process = of_process[row.use->process]++;
        /* The first few of each are worth as much as the first, so the busiest have several. */
        row.rank = MIN(row.has_file ? in_file : SIZE_MAX, row.has_process ? in_process : SIZE_MAX);
        if (row.rank < MAX_DETAILS) {
            row.rank = row.has_process && in_process < 5 ? 0 : row.rank / 5 + 1;
            rows->items[kept++] = row;
        }
    }
    rows->count = kept;
    free(of_file);
    free(of_process);
}

static void add_uses(struct buffer *page, const struct results *results, const bool *has_file,
                     const bool *has_process)
{
    enum { BATCH = 1 << 16 }; /* Thinning as they come spares a row for each of a million files. */
    size_t *of_file = allocate(model_file_count(results->tally->model) + 1, sizeof *of_file);
    size_t *of_process = allocate(results->processes.count + 1, sizeof *of_process);
    use_rows rows = {0};
    for (size_t i = 0, kept = 0; i < results->uses.count; i++) {
        const struct file_use *use = results->uses.items[i];
        if (!has_file[use->file] && !has_process[use->process])
            continue;
        of_file[use->file]++;
        of_process[use->process]++;
        ARRAY_PUSH(rows, (struct use_row){use, pair_sum(use->traffic.bytes), i, has_file[use->file],
                                          has_process[use->process], .rank = 0});
        if (rows.count == 2 * kept + BATCH) {
            keep_busiest(&rows, results);
            kept = rows.count;
        }
    }
    keep_busiest(&rows, results);
    ARRAY_SORT(rows, best_ranked_first);
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i].of_file = of_file[rows.items[i].use->file];
        rows.items[i].of_process = of_process[rows.items[i].use->process];
    }
    struct row_choice choice = choice_begin((struct table){
        "process_files", describe_use_row, rows.items, rows.count, sizeof *rows.items});
    choice_add_rest(&choice);
    choice_write(&choice, page, results, results->uses.count, USES_BUDGET);
    choice_free(&choice);
    free(rows.items);
    free(of_file);
    free(of_process);
}

/* The rare errors and the commonest failures, and then a few more of each process in each round. */
static void add_failures(struct buffer *page, const struct results *results,
                         const bool *has_process)
{
    enum { COMMONEST = 50, RARE = 200 };
    struct row_choice choice = choice_begin(results_table(results, TABLE_FAILURES));
    const struct failed_call *const *failures = results->failures.items;
    size_t count = results->failures.count;
    for (size_t i = 0, rare = 0; i < count; i++) {
        bool explains = false;
        for (size_t j = 0; j < results->explanations.count; j++)
            explains |= results->explanations.items[j].failure == failures[i];
        if (explains || i < COMMONEST || (failures[i]->error != ENOENT && rare++ < RARE))
            choice_add(&choice, i);
    }
    for (size_t limit = 1; limit < 2 * (size_t)MAX_DETAILS; limit *= 5) {
        size_t *seen = allocate(results->processes.count + 1, sizeof *seen);
        for (size_t i = 0; i < count; i++)
            if (has_process[failures[i]->process] && seen[failures[i]->process]++ < limit)
                choice_add(&choice, i);
        free(seen);
    }
    choice_add_rest(&choice);
    choice_write(&choice, page, results, count, FAILURES_BUDGET);
    choice_free(&choice);
}

void page_add_details(struct buffer *page, const struct results *results,
                      const struct row_choice *files, const struct row_choice *processes)
{
    bool *has_file = allocate(model_file_count(results->tally->model) + 1, sizeof *has_file);
    bool *has_process = allocate(results->processes.count + 1, sizeof *has_process);
    for (size_t i = 0; i < files->order.count; i++)
        has_file[results->files.items[files->order.items[i]].file->id] = true;
    for (size_t i = 0; i < processes->order.count; i++)
        has_process[results->processes.items[processes->order.items[i]].process->id] = true;
    add_uses(page, results, has_file, has_process);
    add_failures(page, results, has_process);
    free(has_file);
    free(has_process);
}

static uint64_t step_of(uint64_t value, uint64_t least, uint64_t most)
{
    return most > least
               ? (uint64_t)((double)(value - least) / (double)(most - least) * OFFSET_STEPS + 0.5)
               : 0;
}

static void add_file_offsets(struct buffer *page, const struct file_result *file, size_t limit)
{
    const struct offset_sample *samples = file->totals->offsets;
    struct placed_access least = {UINT64_MAX, 0}, most = {0, 0};
    for (int write = 0; write < 2; write++) {
        for (size_t i = 0; i < samples[write].count; i++) {
            least.moment = MIN(least.moment, samples[write].points[i].moment);
            most.moment = MAX(most.moment, samples[write].points[i].moment);
            most.offset = MAX(most.offset, samples[write].points[i].offset);
        }
    }
    char id[24];
    snprintf(id, sizeof id, "%u", file->file->id);
    page_open(page, id, '[');
    page_integer(page, NULL, least.moment);
    page_integer(page, NULL, most.moment);
    page_integer(page, NULL, most.offset);
    for (int write = 0; write < 2; write++) {
        size_t count = samples[write].count, wanted = MIN(count, limit);
        page_open(page, NULL, '[');
        for (size_t i = 0; i < wanted; i++) {
            /* Any one of each stretch, since every Nth could fall into step with a stride. */
            size_t start = i * count / wanted, length = (i + 1) * count / wanted - start;
            struct placed_access point =
                samples[write].points[start + (i * 2654435761U >> 16) % length];
            page_integer(page, NULL, step_of(point.moment, least.moment, most.moment));
            page_integer(page, NULL, step_of(point.offset, 0, most.offset));
        }
        buffer_add_byte(page, ']');
    }
    buffer_add_byte(page, ']');
}

void page_add_offsets(struct buffer *page, const struct row_choice *files)
{
    size_t limit = page->size + OFFSETS_BUDGET, long_samples = 0;
    page_integer(page, "offset_steps", OFFSET_STEPS);
    page_open(page, "offsets", '{');
    for (size_t i = 0; i < files->order.count && page->size < limit; i++) {
        const struct file_result *file = table_item(files->table, files->order.items[i]);
        size_t points = (size_t)file->totals->offsets[0].count + file->totals->offsets[1].count;
        long_samples += points > SHORT_SAMPLE;
        if (points > 1)
            add_file_offsets(page, file,
                             long_samples <= WHOLE_SAMPLES ? OFFSETS_KEPT : SHORT_SAMPLE);
    }
    buffer_add_byte(page, '}');
}
