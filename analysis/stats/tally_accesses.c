/* The totals that come from reads and writes. */
#include <unistd.h>

#include "analysis/stats/counted_call.h"

/* Writes to standard error that are no more calls apart than this are one message. */
enum { CALLS_WITHIN_A_COMPLAINT = 100 };

static inline void add_traffic(struct traffic *traffic, const struct access *access)
{
    traffic->calls[access->write]++;
    traffic->bytes[access->write] = add_capped(traffic->bytes[access->write], access->length);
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
        count_process(&totals->readers, &totals->last_use->last_reader, call);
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
                         struct file_tally *totals, uint64_t duration)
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
    const struct call_meters *meters = event_meters(call->event);
    uint64_t *from_storage = &totals->storage_bytes[access->write];
    if (call->event->flags & CALL_METERED)
        *from_storage =
            add_capped(*from_storage, meters ? capped(meters->storage_bytes[access->write]) : 0);
    else if (tally->source != SOURCE_LOG)
        storage_claim(&call->thread->storage, access, duration, totals->storage_bytes);
    offsets_add(
        &totals->offsets[access->write], &tally->offset_budget,
        totals->traffic.calls[access->write],
        (struct placed_access){tally->has_times ? tally->now : tally->events, access->offset});
    tally->unordered += access->unordered;
    tally->assumed += access->assumed;
    if (access->assumed)
        extras_of(tally, totals)->assumed++;
    if (access->cloned && access->write)
        tally->cloned_bytes = add_capped(tally->cloned_bytes, access->length);
}

/* A request's time is its own, and no call's. */
static struct timing time_of_access(const struct counted_call *call, const struct access *access)
{
    if (access->origin == ORIGIN_CALL)
        return file_is_storage(access->file) ? time_in_files(&call->time, access->length)
                                             : call->time.timing;
    uint64_t duration =
        access->end > access->start ? capped((uint64_t)access->end - (uint64_t)access->start) : 0;
    return (struct timing){.total = duration, .modelled = duration};
}

/* Requests overlap. Returns how much this one adds to the time in which the file had any. */
static struct timing count_request(struct file_extras *extras, const struct access *access)
{
    int64_t *until = &extras->requests_until[access->write], start = MAX(access->start, *until);
    uint64_t added = access->end > start ? capped((uint64_t)access->end - (uint64_t)start) : 0;
    extras->requests[access->write]++;
    *until = MAX(*until, access->end);
    return (struct timing){.total = added, .modelled = added};
}

static void count_access(const struct counted_call *call, const struct access *access,
                         struct work *work)
{
    struct tally *tally = call->tally;
    struct file *file = access->file;
    struct file_tally *totals = totals_of(tally, file);
    if (!totals)
        return;
    struct file_use *use = use_of(call, file, totals);
    struct timing time = time_of_access(call, access);
    add_traffic(&totals->traffic, access);
    add_traffic(&use->traffic, access);
    add_traffic(&call->process->traffic, access);
    struct timing spent =
        access->origin == ORIGIN_REQUEST ? count_request(extras_of(tally, totals), access) : time;
    timing_add(&totals->time[access->write], spent);
    timing_add(&use->time, spent);
    if (time.total)
        file_latency_add(&totals->latency, access->write ? WRITE_LATENCY : READ_LATENCY, time);
    if (access->length)
        count_shape(call, access, totals);
    if (file_is_storage(file))
        count_stored(call, access, totals,
                     call->time.shared ? call->time.timing.total : time.total);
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

static void note_complaint(const struct counted_call *call)
{
    struct process_tally *process = call->process;
    if (!process->complaint.event ||
        process->calls - process->complaint.calls > CALLS_WITHIN_A_COMPLAINT)
        process->complaint.found = process->found;
    process->complaint.calls = process->calls;
    process->complaint.event = call->tally->events;
}

void count_accesses(const struct counted_call *call)
{
    struct work *work = functions_thread_work(&call->tally->functions, call->event);
    for (size_t i = 0; i < call->effect->access_count; i++) {
        const struct access *access = &call->effect->accesses[i];
        count_access(call, access, work);
        if (access->fd == STDERR_FILENO && access->write)
            note_complaint(call);
    }
}
