/* The totals that come from calls, other than those of their accesses and their failures. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "analysis/stats/counted_call.h"
#include "analysis/stats/selection.h"

/* A file that was included under one name stays so, until it takes one that is excluded. */
struct file_tally *tally_judge(struct tally *tally, struct file *file)
{
    if (!file->id) {
        model_enlist(tally->model, file);
        ARRAY_RESERVE(tally->files, (size_t)file->id + 1);
        tally->files.items[file->id] = arena_take(&tally->arena, sizeof(struct file_tally));
    }
    struct file_tally *totals = tally->files.items[file->id];
    const struct path *name = file->name->path;
    enum path_verdict verdict = has_selection(tally->options)
                                    ? selection_judge(tally->options, path_text(name, &tally->text))
                                    : VERDICT_INCLUDED;
    totals->judged = name;
    totals->judged_after = (uint32_t)file->machine->paths.transplants;
    totals->included |= verdict == VERDICT_INCLUDED;
    totals->selected = totals->included && verdict != VERDICT_EXCLUDED;
    totals->listed |= totals->selected;
    return totals;
}

static void count_open(const struct counted_call *call, const struct open_file *open)
{
    struct file_tally *totals = totals_of(call->tally, file_of(open));
    if (!totals)
        return;
    call->process->opens++;
    struct file_use *use = use_of(call, file_of(open), totals);
    use->opens++;
    count_process(&totals->openers, &use->last_opener, call);
    timing_add(&totals->open_time, call->time.timing);
    timing_add(&use->time, call->time.timing);
    if (file_of(open)->opens > 1)
        blame(call, HABIT_REOPENING, file_of(open)->id);
}

static void count_sync(const struct counted_call *call, const struct file *file,
                       struct file_tally *totals)
{
    extras_of(call->tally, totals)->syncs++;
    timing_add(&totals->extras->sync_time, call->time.timing);
    if (call->time.timing.total)
        file_latency_add(&totals->latency, SYNC_LATENCY, call->time.timing);
    totals->last_use->syncs++;
    call->process->syncs++;
    blame(call, HABIT_SYNCS, file->id);
}

/* The calls on a file that move none of its data. */
static void count_non_transfer(const struct counted_call *call, enum operation operation)
{
    struct tally *tally = call->tally;
    const struct effect *effect = call->effect;
    const struct link *link = effect->open[0] ? effect->open[0]->link : effect->subject;
    bool flushes = operation == OP_SYNC || operation == OP_SYNC_MAP;
    bool resizes = operation == OP_TRUNCATE || operation == OP_ALLOCATE;
    bool failed = result_is_error(call->event->result);
    if (!link || (!link->file->id && !flushes && !resizes))
        return;
    struct file_tally *totals = totals_of(tally, link->file);
    /* Closing what a process inherited and never used does not make it a user. */
    if (totals && operation == OP_CLOSE && !failed) {
        timing_add(&totals->open_time, call->time.timing);
        if (totals->last_use && totals->last_use->process == effect->process->id)
            timing_add(&use_of(call, link->file, totals)->time, call->time.timing);
        return;
    }
    if (!totals || !(failed || flushes || resizes || operation == OP_SEEK || operation == OP_LIST))
        return;
    struct file_use *use = use_of(call, link->file, totals);
    if (failed) {
        extras_of(tally, totals)->errors++;
        use->errors++;
        return;
    }
    timing_add(&use->time, call->time.timing);
    if (event_is_sync(call->event)) {
        count_sync(call, link->file, totals);
    } else if (operation == OP_SEEK) {
        extras_of(tally, totals)->seeks++;
        use->seeks++;
        timing_add(&totals->extras->seek_time, call->time.timing);
        blame(call, HABIT_SEEK_PAIRS, link->file->id);
    } else {
        if (!totals->other_time)
            totals->other_time = arena_take(&tally->arena, sizeof *totals->other_time);
        timing_add(totals->other_time, call->time.timing);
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
    const struct event *event = call->event;
    if (event->call == CALL_connect && event->result == -EINPROGRESS)
        return;
    call->tally->uses_internet |= event->call == CALL_socket && event_succeeded(event) &&
                                  (event->args[0] == AF_INET || event->args[0] == AF_INET6);
    for (int i = 0; i < 2 && effect->made[i]; i++)
        count_open(call, effect->made[i]);
    count_outcome(call);
    if (operation == OP_ASYNC_SETUP && event_succeeded(call->event)) {
        call->tally->uses_aio |= call->event->call == CALL_io_setup;
        call->tally->uses_io_uring |= call->event->call != CALL_io_setup;
    }
    tally_mapping(call->tally, effect);
    count_non_transfer(call, operation);
    count_descriptors(call);
}

static void count_time(const struct counted_call *call)
{
    const struct event *event = call->event;
    struct call_tally *totals = &call->tally->calls[event->call];
    struct thread_totals *thread = &call->thread->totals;
    struct timing time = call->time.timing;
    thread->calls++;
    thread->unstopped_calls += !!(event->flags & CALL_UNSTOPPED);
    if (!(event->flags & KNOWN_DURATION) || event->duration < 0)
        return;
    latency_add(&totals->latency, time.total, time.stopped_calls, FINE);
    timing_add(&totals->time, time);
    timing_add(&call->process->time, time);
    if (call->time.use == TIME_IN_FILES) {
        uint64_t bytes = call->effect->access_count ? call->effect->accesses[0].length : 0;
        timing_add(&thread->in_files, time_in_files(&call->time, bytes));
        if (time.stalls) {
            thread->stalled_calls++;
            timing_add(&thread->short_stalls,
                       (struct timing){.total = MIN(time.stalls, LONGEST_SHORT_STALL),
                                       .stopped_calls = time.stopped_calls});
        }
    } else if (call->time.use == TIME_IN_SYNCS) {
        timing_add(call->effect->access_count || event_is_sync(event) ? &thread->in_syncs
                                                                      : &thread->in_files,
                   time);
    }
}

/* A request counts in all but the numbers of calls and their times. */
void tally_request(struct tally *tally, const struct event *event, const struct effect *effect)
{
    if (!effect->task || !event_is_analysed(event) || event->flags & CALL_WITHDRAWN)
        return;
    struct counted_call call = begin_counting(tally, event, effect);
    tally->events++;
    if (effect->access_count)
        count_accesses(&call);
    else if (event->flags & KNOWN_RESULT && event->result != -ECANCELED)
        count_other(&call);
}

void tally_call(struct tally *tally, const struct event *event, const struct effect *effect)
{
    if (!effect->access_count && (!event_is_analysed(event) || event->flags & CALL_WITHDRAWN ||
                                  result_is_restart(event->result)))
        return;
    struct counted_call call = begin_counting(tally, event, effect);
    struct call_tally *totals = &tally->calls[event->call];
    bool failed = result_is_error(event->result);
    call.time = time_of_call(event, effect);
    tally->events++;
    totals->calls++;
    totals->errors += failed;
    call.process->calls++;
    call.process->errors += failed;
    count_time(&call);
    if (tally->has_times)
        throughput_at(&tally->throughput, tally->now)->calls++;
    struct stack_tally *stack = stack_tally_of(&tally->stacks, effect->stack);
    if (stack) {
        stack->calls++;
        timing_add(&stack->time, call.time.timing);
    }
    struct work *work = functions_thread_work(&tally->functions, event);
    if (work)
        work->amount[WORK_CALLS]++;

    if (effect->access_count) {
        totals->bytes = add_capped(totals->bytes, effect->accesses[0].length);
        count_accesses(&call);
    } else {
        count_other(&call);
    }
}
