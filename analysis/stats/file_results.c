/* What each file's and each directory's totals come to. */
#include "analysis/stats/results.h"

static const char *pattern_of(const struct file *file, const struct file_tally *totals)
{
    const uint64_t *steps = totals->steps;
    uint64_t followers = steps[STEP_SEQUENTIAL] + steps[STEP_STRIDED] + steps[STEP_RANDOM];
    if (!file_is_storage(file) || !(followers + steps[STEP_FIRST]))
        return "";
    if (4 * steps[STEP_SEQUENTIAL] >= 3 * followers)
        return "sequential";
    if (4 * steps[STEP_STRIDED] >= 3 * followers)
        return "strided";
    return 4 * steps[STEP_RANDOM] >= 3 * followers ? "random" : "mixed";
}

/* Each of the three is an upper bound, and for all but scattered small requests one is exact. */
static uint64_t bytes_touched(uint64_t moved, struct extent extent, uint64_t blocks,
                              uint64_t block_size)
{
    uint64_t bound = MIN(moved, extent.end - extent.start);
    return blocks && blocks <= bound / block_size ? blocks * block_size : bound;
}

static void measure_reach(struct file_result *result, uint64_t block_size, bool blocks_complete)
{
    const struct file_tally *totals = result->totals;
    const struct extent *extents = totals->extents;
    struct file_blocks blocks = blocks_complete ? result->blocks : (struct file_blocks){0};
    result->touched[0] =
        bytes_touched(totals->traffic.bytes[0], extents[0], blocks.distinct_read, block_size);
    result->touched[1] =
        bytes_touched(totals->traffic.bytes[1], extents[1], blocks.distinct_written, block_size);
    struct extent both = extents[!extents[0].end];
    if (extents[1].end) {
        both.start = MIN(both.start, extents[1].start);
        both.end = MAX(both.end, extents[1].end);
    }
    result->touched_in_all =
        bytes_touched(pair_sum(result->touched), both, blocks.distinct, block_size);
}

/* Any program maps some libraries, its locale and the like. They say nothing about this one. */
static bool is_background(const struct results *results, const struct file *file, uint64_t bytes)
{
    enum { MUCH_CODE = 32 << 20, MUCH_SYSTEM_DATA = 4 << 20 };
    if (file->is_code)
        return bytes < MUCH_CODE || !(results->tally->promises & PROMISE_PAGES);
    struct buffer text = {0};
    const char *path = path_text(file->name->path, &text);
    bool is_systems = strncmp(path, "/usr/", 5) == 0 || strncmp(path, "/etc/", 5) == 0 ||
                      strncmp(path, "/lib", 4) == 0;
    bool background = (is_systems && bytes < MUCH_SYSTEM_DATA) || strstr(path, "/lib/locale/");
    buffer_free(&text);
    return background;
}

static void measure_mappings(const struct results *results, struct file_result *result)
{
    const struct file_extras *extras = result->extras;
    const struct page_use *pages = extras->pages;
    struct extent mapped = extras->mapped;
    if (result->file->size_known)
        mapped.end = MIN(mapped.end, file_greatest_size(result->file));
    result->mapped_bytes = MIN(extras->mapped_bytes, less(mapped.end, mapped.start));
    result->map_exact = pages;
    for (int i = 0; pages && i < 2; i++) {
        result->map_bytes[i] = range_set_size(&pages->touched[i], &pages->possible[i]);
        result->map_exact &= result->map_bytes[i] == range_set_size(&pages->touched[i], NULL);
    }
    result->map_ranked =
        pages && file_is_storage(result->file) &&
        (result->map_bytes[1] || !is_background(results, result->file, result->map_bytes[0]));
}

static void add_mappings(struct results *results, const struct file_result *file)
{
    bool is_bound = pair_sum(file->map_bytes) && !file->map_exact;
    results->mapped_bytes = add_capped(results->mapped_bytes, file->mapped_bytes);
    for (int i = 0; i < 2; i++)
        results->map_bytes[i] = add_capped(results->map_bytes[i], file->map_bytes[i]);
    results->code_bytes =
        add_capped(results->code_bytes, file->file->is_code ? file->map_bytes[0] : 0);
    results->map_is_bound |= is_bound;
    results->has_ranked_maps |= file->map_ranked;
}

static struct file_result file_result_of(const struct results *results,
                                         const struct block_study *study, const struct file *file)
{
    static const struct file_extras no_extras;
    const struct tally *tally = results->tally;
    const struct file_tally *totals = tally->files.items[file->id];
    const struct file_extras *extras = totals->extras ? totals->extras : &no_extras;

    struct file_result result = {
        .file = file,
        .totals = totals,
        .extras = extras,
        .blocks = block_study_file(study, file->id),
        .pattern = pattern_of(file, totals),

        .reopens = file->opens - MIN(file->opens, totals->openers),
        .time = {net_time(results, totals->time[0]), net_time(results, totals->time[1])},
        .sync_time = net_time(results, extras->sync_time),
        .lifetime = -1,
    };
    struct timing rest = totals->open_time;
    timing_add(&rest, extras->seek_time);
    if (totals->other_time)
        timing_add(&rest, *totals->other_time);
    result.total_time =
        add_capped(pair_sum(result.time), add_capped(result.sync_time, net_time(results, rest)));
    if (!file->name->path->parent)
        result.reopens = 0; /* The two ends of a pipe are not one opened twice. */
    measure_mappings(results, &result);
    measure_reach(&result, study->options.block_size, !results->blocks->warning[0]);
    uint64_t born = tally_elapsed(tally, file->created_time);
    uint64_t ended = tally_elapsed(tally, file->fate_time);
    if (file->created && file->fate != FATE_KEPT && tally->has_times && ended >= born)
        result.lifetime = (int64_t)(ended - born);
    return result;
}

static int compare_files(const void *left, const void *right)
{
    const struct file_result *a = left, *b = right;
    uint64_t moved_a = file_bytes_used(a), moved_b = file_bytes_used(b);
    int order =
        descending(moved_a && file_is_storage(a->file), moved_b && file_is_storage(b->file));
    order = order ? order : descending(moved_a, moved_b);
    return order ? order : descending(b->file->id, a->file->id);
}

static int compare_directories(const void *left, const void *right)
{
    const struct directory_result *a = left, *b = right;
    int order = descending(bytes_used(a), bytes_used(b));
    order = order ? order : descending(path_length(b->path), path_length(a->path));
    return order ? order : strcmp(a->path->name, b->path->name);
}

struct directory_result file_sums(const struct file_result *file)
{
    const struct file_tally *totals = file->totals;
    return (struct directory_result){
        .path = file->file->name->path,
        .machine = file->file->machine,
        .files = 1,
        .opens = file->file->opens,
        .traffic = totals->traffic,
        .time = file->total_time,
        .storage_bytes = {totals->storage_bytes[0], totals->storage_bytes[1]},
        .map_bytes = {file->map_ranked ? file->map_bytes[0] : 0,
                      file->map_ranked ? file->map_bytes[1] : 0},
        .map_is_bound = file->map_ranked && !file->map_exact,
    };
}

void directory_add(struct directory_result *sum, const struct directory_result *more)
{
    sum->files += more->files;
    sum->opens += more->opens;
    sum->time = add_capped(sum->time, more->time);
    sum->map_is_bound |= more->map_is_bound;
    for (int i = 0; i < 2; i++) {
        sum->map_bytes[i] = add_capped(sum->map_bytes[i], more->map_bytes[i]);
        sum->traffic.calls[i] += more->traffic.calls[i];
        sum->traffic.bytes[i] = add_capped(sum->traffic.bytes[i], more->traffic.bytes[i]);
        sum->storage_bytes[i] = add_capped(sum->storage_bytes[i], more->storage_bytes[i]);
    }
}

static void add_to_directories(struct results *results, struct map *places,
                               const struct file_result *file)
{
    struct directory_result sums = file_sums(file);
    for (const struct path *path = sums.path->parent; path; path = path->parent) {
        size_t index = map_index(places, (uintptr_t)path);
        if (index == results->directories.count)
            ARRAY_PUSH(results->directories,
                       (struct directory_result){path, sums.machine, .files = 0});
        directory_add(&results->directories.items[index], &sums);
    }
}

void results_add_files(struct results *results, const struct block_study *study)
{
    const struct tally *tally = results->tally;
    struct map places = {0};
    ARRAY_RESERVE(results->files, model_file_count(tally->model));
    for (size_t id = 1; id <= model_file_count(tally->model); id++) {
        const struct file *file = model_file(tally->model, id);
        /* A file with no links has turned out to be another. */
        if (!tally->files.items[id]->listed || !file->links)
            continue;
        struct file_result result = file_result_of(results, study, file);
        const uint64_t *bytes = result.totals->traffic.bytes;
        ARRAY_PUSH(results->files, result);
        results->syncs += result.extras->syncs;
        results->sync_time = add_capped(results->sync_time, result.sync_time);
        if (file_is_storage(file)) {
            results->stored_files += pair_sum(bytes) > 0;
            add_mappings(results, &result);
            add_to_directories(results, &places, &result);
        } else {
            results->other_bytes[0] = add_capped(results->other_bytes[0], bytes[0]);
            results->other_bytes[1] = add_capped(results->other_bytes[1], bytes[1]);
        }
    }
    map_free(&places);
    ARRAY_SORT(results->files, compare_files);
    ARRAY_SORT(results->directories, compare_directories);
}
