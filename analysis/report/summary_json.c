#include <math.h>

#include "analysis/report/columns.h"
#include "analysis/report/summary.h"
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
    NUMBER(row, "latency_bias_ns", tally->duration_bias);
    NUMBER_IF(row, "estimated_tracer_ns", results->tracer_share >= 0, tally->stop_time);
    set_real(row->object, "estimated_tracer_share", results->tracer_share >= 0,
             results->tracer_share);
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

json_t *summary_json(const struct results *results)
{
    const struct tally *tally = results->tally;
    json_t *summary = must_exist(json_object());
    struct row row = {.object = summary};
    TEXT(&row, "generator", "stctrace");
    TEXT(&row, "version", STCTRACE_VERSION);
    TEXT(&row, "title", results->title);
    TEXT(&row, "command", tally->command);
    TEXT(&row, "source", results->source);
    NUMBER_IF(&row, "duration_ns", tally->has_times, tally->duration);
    NUMBER(&row, "events", tally->events);
    NUMBER(&row, "calls", results->calls);
    NUMBER(&row, "errors", results->errors);
    NUMBER_IF(&row, "call_ns", results->timed, results->call_time);
    NUMBER(&row, "hosts", model_machine_count(tally->model));
    NUMBER(&row, "processes", results->processes.count);
    NUMBER(&row, "files", results->files.count);
    NUMBER(&row, "files_accessed", results->stored_files);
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
    return summary;
}
