#include "analysis/report/columns.h"

#include <inttypes.h>
#include <sys/wait.h>

const char *site_label(const struct frame *site, struct buffer *out)
{
    out->size = 0;
    buffer_add_string(out, site->label);
    if (site->source[0])
        buffer_format(out, " (%s:%" PRIu64 ")", basename(site->source), site->line);
    else if (site->module[0] && !strstr(site->label, "+0x"))
        buffer_format(out, " (%s)", basename(site->module));
    return buffer_string(out);
}

/* For a header, whose item points to nothing. */
static const struct traffic no_traffic;
static const struct process_sample no_sample;

static void describe_traffic(struct row *row, const struct traffic *traffic)
{
    NUMBER(row, "reads", traffic->calls[0]);
    NUMBER(row, "writes", traffic->calls[1]);
    NUMBER(row, "bytes_read", traffic->bytes[0]);
    NUMBER(row, "bytes_written", traffic->bytes[1]);
}

static void describe_storage(struct row *row, bool known, const uint64_t *bytes)
{
    NUMBER_IF(row, "storage_bytes_read", known, bytes[0]);
    NUMBER_IF(row, "storage_bytes_written", known, bytes[1]);
}

void describe_time(struct row *row, const struct time_split *time)
{
    bool timed = row->results->timed;
    NUMBER_IF(row, "cpu_ns", time->has_cpu, time->cpu_time);
    NUMBER_IF(row, "compute_ns", time->has_cpu, time->parts[PART_COMPUTING]);
    NUMBER_IF(row, "file_io_ns", timed, time->parts[PART_FILE_IO]);
    NUMBER_IF(row, "syncing_ns", timed, time->parts[PART_SYNCS]);
    NUMBER_IF(row, "cpu_wait_ns", time->has_cpu, time->parts[PART_CPU_WAIT]);
    NUMBER_IF(row, "other_wait_ns", time->has_cpu, time->parts[PART_OTHER_WAIT]);
    NUMBER_IF(row, "tracer_delay_ns", time->has_cpu, time->parts[PART_TRACER]);
    describe_storage(row, time->has_storage, time->storage_bytes);
}

static void describe_latencies(struct row *row, const struct file_result *file)
{
    static const char *const columns[LATENCY_KINDS][3] = {
        {"read_p50_ns", "read_p99_ns", "read_max_ns"},
        {"write_p50_ns", "write_p99_ns", "write_max_ns"},
        {"sync_p50_ns", "sync_p99_ns", "sync_max_ns"}};
    for (enum latency_kind kind = 0; kind < LATENCY_KINDS; kind++) {
        struct percentiles latency = {0};
        if (!row->header)
            latency =
                file_latency_percentiles(&file->totals->latency, kind, row->results->rule.bias);
        NUMBER_IF(row, columns[kind][0], latency.count, latency.p50);
        NUMBER_IF(row, columns[kind][1], latency.count, latency.p99);
        NUMBER_IF(row, columns[kind][2], latency.count, latency.most);
    }
}

void describe_file(struct row *row, const void *item)
{
    static const char *const size_columns[SIZE_CLASSES] = {
        "requests_under_256", "requests_under_4k", "requests_under_64k", "requests_under_1m",
        "requests_from_1m"};
    static const char *const fates[] = {
        [FATE_KEPT] = "", [FATE_RENAMED] = "renamed", [FATE_REMOVED] = "removed"};
    const struct file_result *file = item;
    bool timed = row->results->timed, stored = !row->header && file_is_storage(file->file);
    NUMBER(row, "id", file->file->id);
    TEXT(row, "path", path_text(file->file->name->path, &row->text));
    TEXT(row, "type", file_type_name(file->file->type));
    NUMBER(row, "opens", file->file->opens);
    describe_traffic(row, row->header ? &no_traffic : &file->totals->traffic);
    NUMBER(row, "mapped_bytes", file->mapped_bytes);
    NUMBER_IF(row, "size", stored && file->file->size_known, file->file->size);
    TEXT(row, "pattern", file->pattern);
    NUMBER_IF(row, "sequential", stored, file->totals->steps[STEP_SEQUENTIAL]);
    NUMBER_IF(row, "strided", stored, file->totals->steps[STEP_STRIDED]);
    NUMBER_IF(row, "random", stored, file->totals->steps[STEP_RANDOM]);
    for (int i = 0; i < SIZE_CLASSES; i++)
        NUMBER(row, size_columns[i], file->totals->sizes[i]);
    NUMBER_IF(row, "bytes_touched", stored, file->touched_in_all);
    NUMBER_IF(row, "distinct_blocks", stored, file->blocks.distinct);
    NUMBER(row, "reopens", file->reopens);
    NUMBER(row, "seeks", file->extras->seeks);
    NUMBER(row, "syncs", file->extras->syncs);
    NUMBER(row, "errors", file->extras->errors);
    NUMBER_IF(row, "read_ns", timed, file->time[0]);
    NUMBER_IF(row, "write_ns", timed, file->time[1]);
    NUMBER_IF(row, "sync_ns", timed, file->sync_time);
    NUMBER(row, "created", file->file->created);
    TEXT(row, "fate", fates[file->file->fate]);
    NUMBER_IF(row, "lifetime_ns", file->lifetime >= 0, file->lifetime);
    NUMBER(row, "assumed_offsets", file->extras->assumed);
    NUMBER_IF(row, "sampled_resident_bytes", file->extras->sampled,
              file->extras->peak_resident_bytes);
    TEXT(row, "host", file->file->machine->name);
    describe_storage(row, stored && row->results->time.has_storage,
                     stored ? file->totals->storage_bytes : NULL);
    NUMBER_IF(row, "total_ns", timed, file->total_time);
    describe_latencies(row, file);
    NUMBER(row, "async_reads", file->extras->requests[0]);
    NUMBER(row, "async_writes", file->extras->requests[1]);
    NUMBER(row, "map_bytes_read", file->map_bytes[0]);
    NUMBER(row, "map_bytes_written", file->map_bytes[1]);
    NUMBER_IF(row, "map_exact", file->extras->pages, file->map_exact);
    NUMBER(row, "code", file->file->is_code);
    TEXT(row, "peer", file->file->peer_address ? file->file->peer_address : "");
    NUMBER(row, "bytes_used", file_bytes_used(file));
    NUMBER(row, "bytes_used_is_bound", file->map_ranked && !file->map_exact);
    NUMBER(row, "mount_namespace", file->file->mount_namespace);
}

static void describe_directory(struct row *row, const void *item)
{
    const struct directory_result *directory = item;
    TEXT(row, "path", path_text(directory->path, &row->text));
    NUMBER(row, "files", directory->files);
    NUMBER(row, "opens", directory->opens);
    describe_traffic(row, &directory->traffic);
    TEXT(row, "host", directory->machine->name);
    describe_storage(row, row->results->time.has_storage, directory->storage_bytes);
    NUMBER_IF(row, "total_ns", row->results->timed, directory->time);
    NUMBER(row, "ranked_map_bytes_read", directory->map_bytes[0]);
    NUMBER(row, "ranked_map_bytes_written", directory->map_bytes[1]);
    NUMBER(row, "bytes_used", bytes_used(directory));
    NUMBER(row, "bytes_used_is_bound", directory->map_is_bound);
}

static void describe_place(struct row *row, const void *item)
{
    const struct place_result *place = item;
    describe_directory(row, &place->sums);
    NUMBER_IF(row, "file_id", place->file, place->file->file->id);
    NUMBER(row, "partial", place->partial);
}

static void describe_thread(struct row *row, const void *item)
{
    const struct thread_result *result = item;
    const struct thread_tally *thread = result->thread;
    bool has_times = row->results->tally->has_times;
    NUMBER(row, "process_id", thread->process->id);
    NUMBER_IF(row, "tid", thread->tid, thread->tid);
    TEXT(row, "name", thread->name);
    NUMBER(row, "threads", result->time.threads);
    NUMBER_IF(row, "start_ns", has_times, thread->start);
    NUMBER_IF(row, "end_ns", has_times, thread->end);
    NUMBER(row, "calls", thread->totals.calls);
    describe_time(row, &result->time);
}

void describe_use(struct row *row, const void *item)
{
    const struct file_use *use = *(const struct file_use *const *)item;
    bool has_times = row->results->tally->has_times;
    NUMBER_IF(row, "process_id", use->process, use->process);
    NUMBER(row, "file_id", use->file);
    NUMBER(row, "opens", use->opens);
    describe_traffic(row, row->header ? &no_traffic : &use->traffic);
    NUMBER(row, "seeks", use->seeks);
    NUMBER(row, "syncs", use->syncs);
    NUMBER(row, "errors", use->errors);
    NUMBER_IF(row, "first_ns", has_times, use->first);
    NUMBER_IF(row, "last_ns", has_times, use->last);
    NUMBER_IF(row, "total_ns", row->results->timed, net_time(row->results, use->time));
}

static const char *error_label(int error, struct buffer *out)
{
    out->size = 0;
    text_signed(out, error);
    return errno_name(error) ? errno_name(error) : buffer_string(out);
}

static void describe_failure(struct row *row, const void *item)
{
    const struct failed_call *failure = *(const struct failed_call *const *)item;
    TEXT(row, "call", syscall_row(failure->call)->name);
    TEXT(row, "error", error_label(failure->error, &row->text));
    TEXT(row, "path", failure->path);
    NUMBER(row, "process_id", failure->process);
    NUMBER(row, "count", failure->count);
}

static void describe_explanation(struct row *row, const void *item)
{
    const struct explanation *explanation = item;
    describe_failure(row, &explanation->failure);
    TEXT(row, "text", explanation->text);
}

static void describe_load(struct row *row, const struct process_sample *sample)
{
    NUMBER_IF(row, "sampled_user_ns", sample, sample->user_time);
    NUMBER_IF(row, "sampled_system_ns", sample, sample->system_time);
    NUMBER_IF(row, "sampled_minor_faults", sample, sample->minor_faults);
    NUMBER_IF(row, "sampled_major_faults", sample, sample->major_faults);
    NUMBER_IF(row, "sampled_voluntary_switches", sample, sample->voluntary_switches);
    NUMBER_IF(row, "sampled_involuntary_switches", sample, sample->involuntary_switches);
    NUMBER_IF(row, "sampled_storage_bytes_read", sample, sample->storage_read_bytes);
    NUMBER_IF(row, "sampled_storage_bytes_written", sample, sample->storage_written_bytes);
}

void describe_process(struct row *row, const void *item)
{
    const struct process_result *result = item;
    const struct process *process = result->process;
    const struct process_tally *totals = result->totals;
    bool has_times = row->results->tally->has_times;
    NUMBER(row, "id", process->id);
    NUMBER(row, "pid", process->pid);
    NUMBER_IF(row, "ppid", process->parent_pid, process->parent_pid);
    TEXT(row, "command", process->command);
    NUMBER(row, "opens", totals->opens);
    describe_traffic(row, row->header ? &no_traffic : &totals->traffic);
    NUMBER(row, "file_bytes_read", totals->stored_bytes[0]);
    NUMBER(row, "file_bytes_written", totals->stored_bytes[1]);
    NUMBER(row, "calls", totals->calls);
    NUMBER(row, "errors", totals->errors);
    NUMBER(row, "syncs", totals->syncs);
    NUMBER(row, "failed_lookups", totals->failed_lookups);
    NUMBER_IF(row, "call_ns", row->results->timed, result->call_time);
    NUMBER(row, "peak_descriptors", totals->peak_descriptors);
    NUMBER(row, "threads", process->threads);
    NUMBER_IF(row, "parent_id", process->parent, process->parent->id);
    NUMBER(row, "depth", result->depth);
    NUMBER_IF(row, "start_ns", has_times, result->start);
    NUMBER_IF(row, "end_ns", has_times, result->end);
    NUMBER_IF(row, "exit_status", process->exited && WIFEXITED(process->wait_status),
              WEXITSTATUS(process->wait_status));
    NUMBER_IF(row, "signal", process->exited && WIFSIGNALED(process->wait_status),
              WTERMSIG(process->wait_status));
    NUMBER_IF(row, "sampled_peak_resident_bytes", result->last_sample,
              totals->samples.peak_resident_bytes);
    describe_load(row, result->last_sample);
    TEXT(row, "executable", process->executable);
    TEXT(row, "host", process->machine->name);
    TEXT(row, "name", result->name);
    describe_time(row, &result->time);
}

static void describe_sample(struct row *row, const void *item)
{
    const struct sample_result *result = item;
    const struct process_sample *sample = row->header ? &no_sample : &result->point->sample;
    NUMBER(row, "process_id", result->process->id);
    NUMBER(row, "pid", result->process->pid);
    NUMBER(row, "time_ns", result->point->time);
    NUMBER(row, "sampled_resident_bytes", sample->resident_bytes);
    NUMBER(row, "sampled_anonymous_resident_bytes", sample->anonymous_resident_bytes);
    NUMBER(row, "sampled_file_resident_bytes", sample->file_resident_bytes);
    NUMBER(row, "sampled_anonymous_mapped_bytes", sample->anonymous_mapped_bytes);
    NUMBER(row, "sampled_file_mapped_bytes", sample->file_mapped_bytes);
    describe_load(row, sample);
}

static void describe_call(struct row *row, const void *item)
{
    const struct call_result *call = item;
    bool timed = call->latency.count;
    TEXT(row, "name", call->name);
    NUMBER(row, "calls", call->totals->calls);
    NUMBER(row, "errors", call->totals->errors);
    NUMBER_IF(row, "total_ns", timed, call->time);
    NUMBER_IF(row, "mean_ns", timed, call->time / call->latency.count);
    NUMBER_IF(row, "min_ns", timed, call->latency.least);
    NUMBER_IF(row, "p50_ns", timed, call->latency.p50);
    NUMBER_IF(row, "p90_ns", timed, call->latency.p90);
    NUMBER_IF(row, "p99_ns", timed, call->latency.p99);
    NUMBER_IF(row, "max_ns", timed, call->latency.most);
    NUMBER(row, "bytes", call->totals->bytes);
    NUMBER_IF(row, "measured_ns", timed, call->latency.total);
}

static void describe_finding(struct row *row, const void *item)
{
    const struct finding *finding = item;
    NUMBER(row, "rank", finding - row->results->findings.items + 1);
    TEXT(row, "kind", finding->kind);
    TEXT(row, "title", finding->title);
    TEXT(row, "subject", finding->subject);
    TEXT(row, "evidence", finding->evidence);
    TEXT(row, "cure", finding->cure);
    NUMBER(row, "subjects", finding->subjects);
    NUMBER(row, "calls", finding->calls);
    NUMBER(row, "estimated_cost_ns", finding->cost);
    TEXT_IF(row, "call_site", finding->site, site_label(finding->site, &row->text));
    NUMBER_IF(row, "process_id", finding->process, finding->process->process->id);
    TEXT_IF(row, "process", finding->process, finding->process->name);
    NUMBER_IF(row, "file_id", finding->file, finding->file);
}

static void describe_missing_path(struct row *row, const void *item)
{
    const struct missing *path = item;
    TEXT(row, "path", path->text);
    NUMBER(row, "failures", path->failures);
    NUMBER_IF(row, "total_ns", row->results->timed, net_time(row->results, path->time));
}

static void describe_missing_name(struct row *row, const void *item)
{
    const struct missing *name = item;
    TEXT(row, "name", name->text);
    NUMBER(row, "failures", name->failures);
    NUMBER(row, "paths", name->paths);
    NUMBER_IF(row, "total_ns", row->results->timed, net_time(row->results, name->time));
}

static void describe_throughput(struct row *row, const void *item)
{
    const struct throughput_result *interval = item;
    NUMBER(row, "start_ns", interval->start);
    NUMBER(row, "width_ns", interval->width);
    NUMBER(row, "calls", interval->bin.calls);
    NUMBER(row, "bytes_read", interval->bin.bytes[0]);
    NUMBER(row, "bytes_written", interval->bin.bytes[1]);
}

static void describe_site(struct row *row, const void *item)
{
    const struct stack_result *site = item;
    TEXT(row, "function", site->frame->label);
    TEXT(row, "source", site->frame->source);
    NUMBER_IF(row, "line", site->frame->line, site->frame->line);
    TEXT(row, "module", site->frame->module);
    NUMBER(row, "calls", site->calls);
    NUMBER(row, "bytes_read", site->bytes[0]);
    NUMBER(row, "bytes_written", site->bytes[1]);
    NUMBER_IF(row, "total_ns", row->results->timed, site->time);
}

static void describe_function(struct row *row, const void *item)
{
    static const char *const columns[WORK_FIELDS] = {
        [WORK_TIME] = "total_ns",         [WORK_CALLS] = "syscalls",
        [WORK_READS] = "reads",           [WORK_WRITES] = "writes",
        [WORK_BYTES_READ] = "bytes_read", [WORK_BYTES_WRITTEN] = "bytes_written"};
    const struct probed_function *function = item;
    TEXT(row, "function", function->name);
    NUMBER(row, "calls", function->entries);
    NUMBER(row, "returns", function->returns);
    for (int i = 0; i < WORK_FIELDS; i++)
        NUMBER(row, columns[i], function->inside.amount[i]);
}

#define TABLE(name, describe, array)                                                               \
    {                                                                                              \
        name, describe, results->array.items, results->array.count, sizeof *results->array.items   \
    }

struct table results_table(const struct results *results, enum table_id id)
{
    const struct table tables[TABLE_COUNT] = {
        [TABLE_FILES] = TABLE("files", describe_file, files),
        [TABLE_PROCESSES] = TABLE("processes", describe_process, processes),
        [TABLE_SYSCALLS] = TABLE("syscalls", describe_call, syscalls),
        [TABLE_DIRECTORIES] = TABLE("directories", describe_directory, directories),
        [TABLE_FINDINGS] = TABLE("findings", describe_finding, findings),
        [TABLE_MISSING_PATHS] = TABLE("missing_paths", describe_missing_path, missing_paths),
        [TABLE_MISSING_NAMES] = TABLE("missing_names", describe_missing_name, missing_names),
        [TABLE_THROUGHPUT] = TABLE("throughput", describe_throughput, throughput),
        [TABLE_THREADS] = TABLE("threads", describe_thread, threads),
        [TABLE_PROCESS_FILES] = TABLE("process_files", describe_use, uses),
        [TABLE_FAILURES] = TABLE("failures", describe_failure, failures),
        [TABLE_SAMPLES] = TABLE("samples", describe_sample, samples),
        [TABLE_CALL_SITES] = TABLE("call_sites", describe_site, sites),
        [TABLE_FUNCTIONS] = TABLE("functions", describe_function, functions),
    };
    return tables[id];
}

struct table places_table(const struct results *results)
{
    return (struct table)TABLE("top_places", describe_place, places);
}

struct table explanations_table(const struct results *results)
{
    return (struct table)TABLE("last_failures", describe_explanation, explanations);
}
