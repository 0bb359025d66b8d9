/*
 * Where each thread's time went. The kernel tells how long it ran and how long it waited to run.
 * The rest it slept: in the tracer's stops, in file I/O, or in anything else.
 */
#include "analysis/stats/results.h"

/* What the tracer adds that no clock shows apart, in nanoseconds. */
enum {
    CPU_PER_STOP = 4000,
    CPU_PER_UNSTOPPED_CALL = 150,
    WAKING_PER_STOP = 5000, /* An idle CPU has to wake before the kernel counts a wait for it. */
};

/* The machine is busy if waiting for a CPU took more than this share of the time on one. */
#define BUSY_SHARE 0.05

/* In bytes: enough to put all of a thread's stalls down to storage, and to put one down to it. */
enum { LEAST_FETCHED_PER_STALL = 1024, SMALLEST_FETCH = 4096 };

static struct thread_totals totals_so_far(const struct thread_tally *thread)
{
    struct thread_totals totals = thread->totals;
    if (!thread->ended)
        totals.lifetime = less(thread->end, thread->start);
    return totals;
}

static bool has_cpu(const struct thread_totals *totals)
{
    return (totals->known & USAGE_HAS_TIMES) == USAGE_HAS_TIMES;
}

static uint64_t asleep(const struct thread_totals *totals)
{
    return less(totals->lifetime, add_capped(totals->cpu_time, totals->run_queue_time));
}

/* What the calls that went to storage took at the least, however slow the tracer was. */
static uint64_t sure_stalls(const struct thread_totals *totals, uint64_t bias)
{
    double fetches = (double)totals->storage_bytes[0] / SMALLEST_FETCH;
    double share = totals->stalled_calls ? fetches / (double)totals->stalled_calls : 0;
    return share_of(timing_measured(totals->short_stalls, bias), MIN(share, 1));
}

/* The measured time is an upper bound, so it gives way to what is sure. */
static uint64_t held(const struct thread_totals *totals, uint64_t bias)
{
    uint64_t waking = share_of(totals->stops, WAKING_PER_STOP);
    return MIN(add_capped(totals->held_time, waking),
               less(asleep(totals), sure_stalls(totals, bias)));
}

/* Stalls are the program's own if nothing else explains them, or if storage was read to match. */
static uint64_t own_stalls(const struct thread_totals *totals, uint64_t bias)
{
    uint64_t stalls = totals->in_files.stalls;
    uint64_t own = less(stalls, add_capped(totals->run_queue_time, held(totals, bias)));
    if (totals->storage_bytes[0] / LEAST_FETCHED_PER_STALL >= totals->stalled_calls)
        own = MAX(own, MIN(stalls, asleep(totals) - held(totals, bias)));
    return MIN(stalls, MAX(own, sure_stalls(totals, bias)));
}

/* Returns the share of the threads' waits for a CPU that the tracer's own work accounts for. */
static double choose_rule(struct results *results)
{
    const struct tally *tally = results->tally;
    /* Too few calls may have stopped for it to be measured. */
    uint64_t bias = tally->duration_bias ? tally->duration_bias : WAKING_PER_STOP;
    double cpu = 0, queued = 0, stalls = 0, own = 0, stopped = 0;
    for (size_t i = 0; i < results->threads.count; i++) {
        struct thread_totals totals = totals_so_far(results->threads.items[i].thread);
        if (!has_cpu(&totals))
            continue;
        cpu += (double)totals.cpu_time;
        queued += (double)totals.run_queue_time;
        stalls += (double)totals.in_files.stalls;
        own += (double)own_stalls(&totals, bias);
        stopped += (double)held(&totals, bias);
    }
    double tracer_queued = MIN((double)tally->tracer_run_queue_time, stopped);
    results->rule = (struct time_rule){
        .trust = tally->promises & PROMISE_METERS            ? CLOCK_METERED
                 : cpu <= 0                                  ? CLOCK_UNCHECKED
                 : queued + tracer_queued > BUSY_SHARE * cpu ? CLOCK_BUSY
                                                             : CLOCK_CALM,
        .bias = cpu > 0 ? bias : tally->duration_bias,
        .stall_share = stalls > 0 ? own / stalls : 1,
        .sync_share = 1,
    };
    double competing = MAX((double)tally->tracer_cpu_time - (stopped - tracer_queued), 0);
    return queued > competing ? competing / queued : 1;
}

static struct time_split split_time(const struct results *results,
                                    const struct thread_totals *totals, double displaced)
{
    struct time_rule rule = results->rule;
    if (totals->in_files.stalls)
        rule.stall_share = (double)own_stalls(totals, rule.bias) / (double)totals->in_files.stalls;
    uint64_t files = timing_net(totals->in_files, &rule),
             syncs = timing_net(totals->in_syncs, &rule);
    struct time_split split = {
        .parts = {[PART_FILE_IO] = files, [PART_SYNCS] = syncs},
        .storage_bytes = {totals->storage_bytes[0], totals->storage_bytes[1]},
        .sleep_while_fetching = totals->sleep_while_fetching,
        .threads = totals->threads,
        .has_cpu = has_cpu(totals),
        .has_storage = (totals->known & USAGE_HAS_STORAGE) == USAGE_HAS_STORAGE,
    };
    if (!split.has_cpu)
        return split;

    uint64_t cpu = totals->cpu_time, in_calls = add_capped(files, syncs);
    uint64_t added =
        MIN(cpu / 2, add_capped(share_of(totals->stops, CPU_PER_STOP),
                                share_of(totals->unstopped_calls, CPU_PER_UNSTOPPED_CALL)));
    uint64_t queued = totals->run_queue_time;
    uint64_t induced = share_of(queued, MAX(displaced, cpu ? (double)added / (double)cpu : 0));
    uint64_t slept = asleep(totals) - held(totals, rule.bias);
    uint64_t waits =
        add_capped(syncs, add_capped(totals->in_files.stalls, totals->in_files.syncing));
    uint64_t blocked = MIN(slept, MAX(MIN(in_calls, waits), less(in_calls, cpu - added)));

    /* A sync that is woken may wait for a CPU or the tracer. Only the rest of its time was work. */
    uint64_t blocked_in_syncs = MIN(blocked, syncs);
    uint64_t sync_work =
        less(syncs - blocked_in_syncs, add_capped(queued, held(totals, rule.bias)));
    if (rule.trust == CLOCK_METERED) {
        blocked = MIN(slept, add_capped(totals->in_files.slept, totals->in_syncs.slept));
        blocked_in_syncs = MIN(blocked, totals->in_syncs.slept);
        sync_work = less(syncs, blocked_in_syncs);
    }
    uint64_t running = MIN(less(files, blocked - blocked_in_syncs) + sync_work, cpu - added);
    split.parts[PART_SYNCS] = blocked_in_syncs + MIN(sync_work, running);
    split.parts[PART_FILE_IO] = less(add_capped(blocked, running), split.parts[PART_SYNCS]);
    split.parts[PART_COMPUTING] = cpu - added - running;
    split.parts[PART_CPU_WAIT] = less(queued, induced);
    split.parts[PART_OTHER_WAIT] = slept - blocked;
    split.parts[PART_TRACER] = add_capped(add_capped(held(totals, rule.bias), added), induced);
    split.cpu_time = cpu;
    split.blocked_in_files = blocked;
    return split;
}

void time_split_add(struct time_split *sum, const struct time_split *more)
{
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        sum->parts[part] = add_capped(sum->parts[part], more->parts[part]);
    for (int i = 0; i < 2; i++)
        sum->storage_bytes[i] = add_capped(sum->storage_bytes[i], more->storage_bytes[i]);
    sum->cpu_time = add_capped(sum->cpu_time, more->cpu_time);
    sum->blocked_in_files = add_capped(sum->blocked_in_files, more->blocked_in_files);
    sum->sleep_while_fetching = add_capped(sum->sleep_while_fetching, more->sleep_while_fetching);
    sum->threads += more->threads;
    sum->has_cpu |= more->has_cpu;
    sum->has_storage |= more->has_storage;
}

/* Of the clock time; but threads that work side by side lose only their share of their own. */
static void estimate_tracer(struct results *results)
{
    const struct tally *tally = results->tally;
    const struct time_split *time = &results->time;
    double clock = (double)tally->duration * (double)MAX(tally->ended_traces, 1), active = 0;
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        active += part == PART_OTHER_WAIT ? 0 : (double)time->parts[part];
    results->tracer_time = time->has_cpu ? time->parts[PART_TRACER] : tally->stop_time;
    double share = (double)results->tracer_time / MAX(MAX(clock, active), 1);
    results->tracer_share = results->tracer_time && share < 1 ? share : -1;
    if (time->has_cpu)
        results->tracer_time = share_of(tally->duration, share);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_tally *a = ((const struct thread_result *)left)->thread;
    const struct thread_tally *b = ((const struct thread_result *)right)->thread;
    int order = descending(b->process->id, a->process->id);
    order = order ? order : descending(b->start, a->start);
    return order ? order : descending((uint32_t)b->tid, (uint32_t)a->tid);
}

void results_add_times(struct results *results)
{
    const struct threads *threads = &results->tally->threads;
    for (size_t i = 0; i < threads->list.count; i++)
        ARRAY_PUSH(results->threads, (struct thread_result){.thread = threads->list.items[i]});
    MAP_FOR_EACH (entry, &threads->living)
        ARRAY_PUSH(results->threads, (struct thread_result){.thread = entry->value});
    ARRAY_SORT(results->threads, compare_threads);
    double displaced = choose_rule(results);
    struct timing in_files = {0}, in_syncs = {0};
    for (size_t i = 0; i < results->threads.count; i++) {
        struct thread_result *result = &results->threads.items[i];
        struct thread_totals totals = totals_so_far(result->thread);
        result->time = split_time(results, &totals, displaced);
        time_split_add(&results->time, &result->time);
        timing_add(&in_files, totals.in_files);
        timing_add(&in_syncs, totals.in_syncs);
    }
    if (in_syncs.syncing)
        results->rule.sync_share =
            (double)results->time.parts[PART_SYNCS] / (double)in_syncs.syncing;
    results->modelled = timing_is_modelled(in_files, &results->rule);
    estimate_tracer(results);
}
