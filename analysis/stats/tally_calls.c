/* The totals that come from calls. A read takes no allocation and touches no name. */
#include <errno.h>

#include "analysis/stats/selection.h"
#include "analysis/stats/tally.h"

struct counted_call {
    struct tally *tally;
    const struct event *event;
    const struct effect *effect;
    struct process_tally *process;
    struct timing time;
};

/* A file that was included under one name stays so, until it takes one that is excluded. */
static void judge(struct tally *tally, struct file_tally *totals, const struct path *name)
{
    enum path_verdict verdict = has_selection(tally->options)
                                    ? selection_judge(tally->options, path_text(name, &tally->text))
                                    : VERDICT_INCLUDED;
    totals->judged = name;
    totals->included |= verdict == VERDICT_INCLUDED;
    totals->selected = totals->included && verdict != VERDICT_EXCLUDED;
    totals->listed |= totals->selected;
}

static void enlist(struct tally *tally, struct file *file)
{
    model_enlist(tally->model, file);
    ARRAY_RESERVE(tally->files, (size_t)file->id + 1);
    tally->files.items[file->id] = arena_take(&tally->arena, sizeof(struct file_tally));
}

/* NULL if the file is not counted. */
static inline struct file_tally *totals_of(struct tally *tally, struct file *file)
{
    if (!file->id)
        enlist(tally, file);
    struct file_tally *totals = tally->files.items[file->id];
    uint32_t transplants = (uint32_t)file->machine->paths.transplants;
    if (totals->judged != file->name->path || totals->judged_after != transplants)
        judge(tally, totals, file->name->path);
    totals->judged_after = transplants;
    return totals->selected ? totals : NULL;
}

static struct file_extras *extras_of(struct tally *tally, struct file_tally *totals)
{
    if (!totals->extras)
        totals->extras = arena_take(&tally->arena, sizeof *totals->extras);
    return totals->extras;
}

static inline void extend(struct extent *extent, uint64_t start, uint64_t length)
{
    uint64_t end = add_capped(start, length);
    extent->start = extent->end ? MIN(extent->start, start) : start;
    extent->end = MAX(extent->end, end);
}

static inline void count_process(struct process_counter *counter, const struct process *process)
{
    counter->count += counter->last != process->id;
    counter->last = process->id;
}

static inline void add_traffic(struct traffic *traffic, const struct access *access)
{
    traffic->calls[access->write]++;
    traffic->bytes[access->write] = add_capped(traffic->bytes[access->write], access->length);
}

static inline void blame(const struct counted_call *call, enum habit habit, uint32_t subject)
{
    if (call->effect->stack)
        blame_add(&call->tally->stacks, call->effect->stack, habit, subject);
}

static inline int size_class(uint64_t length)
{
    return (length >= TINY_REQUEST) + (length >= 4 << 10) + (length >= 64 << 10) +
           (length >= 1 << 20);
}

/* A read that asked for more than it got was not the program's choice. */
static inline bool wants_buffer(const struct access *access)
{
    return access->length < TINY_REQUEST && access->step == STEP_SEQUENTIAL &&
           access->asked < TINY_REQUEST;
}

static void count_shape(const struct counted_call *call, const struct access *access,
                        struct file_tally *totals)
{
    uint32_t id = access->file->id;
    totals->steps[access->step]++;
    totals->sizes[size_class(access->length)]++;
    extend(&totals->extents[access->write], access->offset, access->length);
    if (!access->write) {
        if (access->step == STEP_FIRST)
            count_process(&totals->readers, call->effect->process);
        blame(call, HABIT_REREADING, id);
    }
    if (wants_buffer(access)) {
        extras_of(call->tally, totals)->tiny[access->write]++;
        blame(call, access->write ? HABIT_TINY_WRITES : HABIT_TINY_READS, id);
    }
    if (access->write && access->synchronous) {
        extras_of(call->tally, totals)->synced_writes++;
        blame(call, HABIT_SYNCS, id);
    }
    if (access->after_seek)
        extras_of(call->tally, totals)->seek_pairs++;
}

static void count_stored(const struct counted_call *call, const struct access *access,
                         struct file_tally *totals)
{
    struct tally *tally = call->tally;
    uint64_t *own = &call->process->stored_bytes[access->write];
    *own = add_capped(*own, access->length);
    add_traffic(&tally->stored, access);
    if (tally->has_times) {
        uint64_t *in_bin = &throughput_at(&tally->throughput, tally->now)->bytes[access->write];
        *in_bin = add_capped(*in_bin, access->length);
    }
    if (!access->length)
        return;
    tally->unordered += access->unordered;
    tally->assumed += access->assumed;
    if (access->assumed)
        extras_of(tally, totals)->assumed++;
    if (access->cloned && access->write)
        tally->cloned_bytes = add_capped(tally->cloned_bytes, access->length);
}

static void count_access(const struct counted_call *call, const struct access *access,
                         struct work *work)
{
    struct tally *tally = call->tally;
    struct file *file = access->file;
    struct file_tally *totals = totals_of(tally, file);
    if (!totals)
        return;
    add_traffic(&totals->traffic, access);
    add_traffic(&call->process->traffic, access);
    timing_add(&totals->time[access->write], call->time);
    if (access->length)
        count_shape(call, access, totals);
    if (file_is_storage(file))
        count_stored(call, access, totals);
    else if (file->type == FILE_UNKNOWN)
        tally->unknown_bytes = add_capped(tally->unknown_bytes, access->length);
    struct stack_tally *stack = stack_tally_of(&tally->stacks, call->effect->stack);
    if (stack)
        stack->bytes[access->write] = add_capped(stack->bytes[access->write], access->length);
    if (work) {
        work->amount[WORK_READS + access->write]++;
        work->amount[WORK_BYTES_READ + access->write] += access->length;
    }
}

void tally_accesses(struct tally *tally, const struct event *event, const struct effect *effect)
{
    struct counted_call call = {tally, event, effect, tally_process(tally, effect->process), {0}};
    struct work *work = functions_thread_work(&tally->functions, event);
    for (size_t i = 0; i < effect->access_count; i++) {
        const struct access *access = &effect->accesses[i];
        if (event->flags & KNOWN_DURATION && access->end >= access->start)
            call.time =
                (struct timing){(uint64_t)access->end - (uint64_t)access->start,
                                access->origin == ORIGIN_CALL && !(event->flags & CALL_UNSTOPPED)};
        count_access(&call, access, work);
    }
}

static void count_open(const struct counted_call *call, const struct open_file *open)
{
    struct file_tally *totals = totals_of(call->tally, file_of(open));
    if (!totals)
        return;
    call->process->opens++;
    count_process(&totals->openers, call->effect->process);
    timing_add(&totals->open_time, call->time);
    if (file_of(open)->opens > 1)
        blame(call, HABIT_REOPENING, file_of(open)->id);
}

void tally_mapping(struct tally *tally, const struct effect *effect)
{
    struct file_tally *totals = effect->map_length ? totals_of(tally, effect->subject->file) : NULL;
    if (!totals)
        return;
    struct file_extras *extras = extras_of(tally, totals);
    extras->maps++;
    extras->mapped_bytes = add_capped(extras->mapped_bytes, effect->map_length);
    extend(&extras->mapped, effect->map_offset, effect->map_length);
}

void tally_residency(struct tally *tally, const struct event *event, const struct effect *effect)
{
    struct file_tally *totals = effect->subject ? totals_of(tally, effect->subject->file) : NULL;
    if (!totals)
        return;
    struct file_extras *extras = extras_of(tally, totals);
    extras->sampled = true;
    extras->peak_resident_bytes = MAX(extras->peak_resident_bytes, event->residency.resident_bytes);
    /* The program and its loader are mapped by exec, which no call shows. */
    if (!extras->maps && event->residency.mapped_bytes > extras->mapped_bytes) {
        extras->mapped_bytes = capped(event->residency.mapped_bytes);
        extend(&extras->mapped, 0, extras->mapped_bytes);
    }
}

static void count_failed_lookup(const struct counted_call *call)
{
    struct tally *tally = call->tally;
    const char *asked =
        event_string(call->event, ATTACH_STRING, event_slot(call->event, ROLE_PATH));
    if (!asked || !asked[0])
        return;
    const char *path = model_name_file(tally->model, 0, &tally->text);
    if (selection_judge(tally->options, path) != VERDICT_INCLUDED)
        return;
    lookups_add_failure(&tally->lookups, path, call->time);
    call->process->failed_lookups++;
    blame(call, HABIT_SEARCHING, 0);
}

static void count_lookup(const struct counted_call *call)
{
    const struct event *event = call->event;
    if (call->effect->open[0] || event_slot(event, ROLE_PATH) < 0)
        return;
    call->tally->lookups.attempts++;
    if (event->result == -ENOENT || event->result == -ENOTDIR)
        count_failed_lookup(call);
}

/* The calls on a file that move none of its data. */
static void count_non_transfer(const struct counted_call *call, enum operation operation)
{
    struct tally *tally = call->tally;
    const struct effect *effect = call->effect;
    const struct link *link = effect->open[0] ? effect->open[0]->link : effect->subject;
    bool syncs = operation == OP_SYNC || operation == OP_SYNC_MAP;
    bool resizes = operation == OP_TRUNCATE || operation == OP_ALLOCATE;
    if (!link || (!link->file->id && !syncs && !resizes))
        return;
    struct file_tally *totals = totals_of(tally, link->file);
    if (!totals)
        return;
    if (result_is_error(call->event->result)) {
        extras_of(tally, totals)->errors++;
    } else if (syncs) {
        extras_of(tally, totals)->syncs++;
        timing_add(&totals->extras->sync_time, call->time);
        call->process->syncs++;
        blame(call, HABIT_SYNCS, link->file->id);
    } else if (operation == OP_SEEK) {
        extras_of(tally, totals)->seeks++;
        timing_add(&totals->extras->seek_time, call->time);
        blame(call, HABIT_SEEK_PAIRS, link->file->id);
    } else if (operation == OP_CLOSE) {
        timing_add(&totals->open_time, call->time);
    }
}

/* A new low in the table means that the process has closed what it was given, not leaked it. */
static void count_descriptors(const struct counted_call *call)
{
    struct process_tally *process = call->process;
    uint64_t now = task_descriptor_count(call->effect->task);
    uint64_t closed = process->descriptors > now ? process->descriptors - now : 0;
    process->unclosed -= MIN(closed, process->unclosed);
    if (call->effect->made[0] && now > process->descriptors) {
        process->unclosed += 1U + !!call->effect->made[1];
        if (now > process->peak_descriptors)
            blame(call, HABIT_LEAKING, call->effect->process->id);
    }
    process->descriptors = now;
    process->peak_descriptors = MAX(process->peak_descriptors, now);
}

static __attribute__((noinline)) void count_other(const struct counted_call *call)
{
    const struct effect *effect = call->effect;
    enum operation operation = syscall_row(call->event->call)->operation;
    for (int i = 0; i < 2 && effect->made[i]; i++)
        count_open(call, effect->made[i]);
    if (operation == OP_OPEN || operation == OP_STAT || operation == OP_LOOKUP ||
        operation == OP_EXEC)
        count_lookup(call);
    if (operation == OP_ASYNC_SETUP && event_succeeded(call->event)) {
        call->tally->uses_aio |= call->event->call == CALL_io_setup;
        call->tally->uses_io_uring |= call->event->call != CALL_io_setup;
    }
    tally_mapping(call->tally, effect);
    count_non_transfer(call, operation);
    count_descriptors(call);
}

void tally_call(struct tally *tally, const struct event *event, const struct effect *effect)
{
    if (!effect->access_count && (!event_is_analysed(event) || event->flags & CALL_WITHDRAWN ||
                                  result_is_restart(event->result)))
        return;
    struct counted_call call = {tally, event, effect, tally_process(tally, effect->process), {0}};
    struct call_tally *totals = &tally->calls[event->call];
    bool failed = result_is_error(event->result);
    tally->events++;
    totals->calls++;
    totals->errors += failed;
    call.process->calls++;
    call.process->errors += failed;
    if (event->flags & KNOWN_DURATION && event->duration >= 0) {
        call.time = (struct timing){(uint64_t)event->duration, !(event->flags & CALL_UNSTOPPED)};
        latency_add(&totals->latency, call.time.total, call.time.stopped_calls);
        timing_add(&call.process->time, call.time);
    }
    if (tally->has_times)
        throughput_at(&tally->throughput, tally->now)->calls++;
    struct stack_tally *stack = stack_tally_of(&tally->stacks, effect->stack);
    if (stack) {
        stack->calls++;
        timing_add(&stack->time, call.time);
    }
    struct work *work = functions_thread_work(&tally->functions, event);
    if (work)
        work->amount[WORK_CALLS]++;

    if (effect->access_count)
        totals->bytes = add_capped(totals->bytes, effect->accesses[0].length);
    else
        count_other(&call);
}
