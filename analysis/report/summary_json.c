#include <math.h>

#include "analysis/report/columns.h"
#include "analysis/report/disk_section.h"
#include "analysis/report/summary.h"
#include "analysis/report/waiting.h"
#include "stctrace/version.h"

/* The CSV files have every row. */
enum { TOP_ROWS = 20 };

static void set_real(json_t *object, const char *key, bool known, double value)
{
    json_object_set_new(object, key, known && isfinite(value) ? json_real(value) : json_null());
}

static json_t *cache_json(const struct results *results)
{
    const struct block_answers *blocks = results->blocks;
    struct row row = {.object = must_exist(json_object())};
    bool reused = blocks->policy;
    TEXT(&row, "answer", blocks->sentence);
    NUMBER_IF(&row, "blocks", reused, blocks->cache_blocks);
    NUMBER_IF(&row, "bytes", reused, blocks->cache_blocks * blocks->block_size);
    TEXT_IF(&row, "policy", reused, blocks->policy);
    set_real(row.object, "hit_ratio", reused, blocks->hit_ratio);
    set_real(row.object, "lru_hit_ratio", reused, blocks->lru_hit_ratio);
    set_real(row.object, "best_hit_ratio", blocks->references, blocks->best_hit_ratio);
    NUMBER_IF(&row, "lru_blocks", reused, blocks->lru_cache_blocks);
    json_object_set_new(row.object, "estimated", json_boolean(blocks->estimated));
    set_real(row.object, "error", blocks->estimated, blocks->error);
    set_real(row.object, "top_tenth_share", blocks->references, blocks->top_tenth_share);
    set_real(row.object, "zipf_exponent", blocks->zipf_quality > 0, blocks->zipf_exponent);
    set_real(row.object, "zipf_r_squared", blocks->zipf_quality > 0, blocks->zipf_quality);
    NUMBER(&row, "peak_working_set_blocks", blocks->peak_working_set);
    TEXT(&row, "verdict", cache_verdict_name(blocks->verdict));
    TEXT(&row, "caveat", blocks->caveat);
    return row.object;
}

static void describe_io(struct row *row, const struct results *results)
{
    const struct tally *tally = results->tally;
    const struct block_answers *blocks = results->blocks;
    NUMBER(row, "reads", tally->stored.calls[0]);
    NUMBER(row, "writes", tally->stored.calls[1]);
    NUMBER(row, "bytes_read", tally->stored.bytes[0]);
    NUMBER(row, "bytes_written", tally->stored.bytes[1]);
    NUMBER(row, "other_bytes_read", results->other_bytes[0]);
    NUMBER(row, "other_bytes_written", results->other_bytes[1]);
    NUMBER(row, "mapped_bytes", results->mapped_bytes);
    NUMBER(row, "map_bytes_read", results->map_bytes[0]);
    NUMBER(row, "map_bytes_written", results->map_bytes[1]);
    NUMBER(row, "map_code_bytes_read", results->code_bytes);
    NUMBER(row, "map_exact", !results->map_is_bound);
    NUMBER(row, "syncs", results->syncs);
    NUMBER_IF(row, "sync_ns", results->timed, results->sync_time);
    NUMBER(row, "lookups", tally->lookups.attempts);
    NUMBER(row, "failed_lookups", tally->lookups.failures);
    NUMBER_IF(row, "failed_lookup_ns", results->timed, results->failed_lookup_time);
    NUMBER(row, "block_size", blocks->block_size);
    NUMBER(row, "block_references", blocks->references);
    NUMBER(row, "block_read_references", blocks->read_references);
    NUMBER(row, "block_write_references", blocks->write_references);
    NUMBER(row, "distinct_blocks", blocks->distinct);
    NUMBER(row, "distinct_blocks_read", blocks->distinct_read);
    NUMBER(row, "distinct_blocks_written", blocks->distinct_written);
}

static void describe_trust(struct row *row, const struct results *results)
{
    const struct tally *tally = results->tally;
    NUMBER(row, "stops", tally->stops);
    NUMBER(row, "stopped_calls", tally->stopped_calls);
    NUMBER(row, "unstopped_calls", tally->unstopped_calls);
    NUMBER(row, "latency_bias_ns", results->rule.bias);
    NUMBER_IF(row, "estimated_tracer_ns", results->tracer_share >= 0, results->tracer_time);
    set_real(row->object, "estimated_tracer_share", results->tracer_share >= 0,
             results->tracer_share);
    NUMBER_IF(row, "tracer_cpu_ns", tally->tracer_cpu_time, tally->tracer_cpu_time);
    TEXT(row, "times", !results->timed ? "none" : results->modelled ? "modelled" : "measured");
    TEXT(row, "time_note", results->time_note);
    NUMBER(row, "unparsed_lines", tally->unparsed_lines);
    NUMBER(row, "assumed_offsets", tally->assumed);
    NUMBER(row, "unordered_accesses", tally->unordered);
    NUMBER(row, "unfinished_transfers", model_doubts(tally->model)->unfinished_transfers);
    json_t *warnings = must_exist(json_array());
    for (size_t i = 0; i < results->warnings.count; i++)
        json_array_append_new(warnings, json_text(results->warnings.items[i]));
    json_object_set_new(row->object, "warnings", warnings);
}

static void add_table(json_t *summary, const struct results *results, const char *key,
                      enum table_id id, size_t limit)
{
    struct table table = results_table(results, id);
    if (id == TABLE_PROCESSES)
        table.items = results->busiest_processes.items;
    json_object_set_new(summary, key, table_json(results, table, limit));
}

static int slowest_first(const void *left, const void *right)
{
    const struct file_result *a = *(const struct file_result *const *)left;
    const struct file_result *b = *(const struct file_result *const *)right;
    int order = descending(a->total_time, b->total_time);
    return order ? order : descending(b->file->id, a->file->id);
}

static json_t *slowest_files(const struct results *results)
{
    ARRAY(const struct file_result *) stored = {0};
    for (size_t i = 0; results->timed && i < results->files.count; i++)
        if (file_is_storage(results->files.items[i].file) || results->files.items[i].sync_time)
            ARRAY_PUSH(stored, &results->files.items[i]);
    ARRAY_SORT(stored, slowest_first);
    struct file_result rows[TOP_ROWS];
    struct table table = results_table(results, TABLE_FILES);
    table.items = rows;
    table.count = MIN(stored.count, TOP_ROWS);
    for (size_t i = 0; i < table.count; i++)
        rows[i] = *stored.items[i];
    free(stored.items);
    return table_json(results, table, TOP_ROWS);
}

json_t *summary_json(const struct results *results)
{
    const struct tally *tally = results->tally;
    json_t *summary = must_exist(json_object());
    struct row row = {.results = results, .object = summary};
    TEXT(&row, "generator", "stctrace");
    TEXT(&row, "version", STCTRACE_VERSION);
    TEXT(&row, "title", results->title);
    TEXT(&row, "command", tally->command);
    TEXT(&row, "source", results->source);
    TEXT(&row, "working_directory", tally->working_directory ? tally->working_directory : "");
    NUMBER_IF(&row, "duration_ns", tally->has_times, tally->duration);
    NUMBER(&row, "events", tally->events);
    NUMBER(&row, "calls", results->calls);
    NUMBER(&row, "errors", results->errors);
    NUMBER_IF(&row, "call_ns", results->timed, results->call_time);
    NUMBER(&row, "hosts", model_machine_count(tally->model));
    NUMBER(&row, "processes", results->processes.count);
    NUMBER(&row, "files", results->files.count);
    NUMBER(&row, "files_accessed", results->stored_files);
    TEXT(&row, "outcome", results->outcome);
    TEXT(&row, "verdict", results->verdict);
    TEXT_IF(&row, "bound", results->bound, results->bound);
    NUMBER(&row, "threads", results->time.threads);
    describe_time(&row, &results->time);
    TEXT(&row, "storage_note", results->storage_note);
    describe_io(&row, results);
    describe_trust(&row, results);
    json_object_set_new(summary, "cache", cache_json(results));
    add_table(summary, results, "findings", TABLE_FINDINGS, SIZE_MAX);
    add_table(summary, results, "syscalls", TABLE_SYSCALLS, SIZE_MAX);
    add_table(summary, results, "functions", TABLE_FUNCTIONS, SIZE_MAX);
    add_table(summary, results, "top_files", TABLE_FILES, TOP_ROWS);
    add_table(summary, results, "top_processes", TABLE_PROCESSES, TOP_ROWS);
    add_table(summary, results, "top_call_sites", TABLE_CALL_SITES, TOP_ROWS);
    add_table(summary, results, "top_missing_paths", TABLE_MISSING_PATHS, TOP_ROWS);
    add_table(summary, results, "top_missing_names", TABLE_MISSING_NAMES, TOP_ROWS);
    json_object_set_new(summary, "top_files_by_time", slowest_files(results));
    const struct table extras[] = {places_table(results), explanations_table(results)};
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        json_object_set_new(summary, extras[i].name, table_json(results, extras[i], TOP_ROWS));
    json_object_set_new(summary, "disks", disk_section_json(results));
    json_object_set_new(summary, "blocked", waiting_json(results));
    return summary;
}
