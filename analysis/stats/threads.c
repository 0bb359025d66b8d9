#include "analysis/stats/threads.h"

#include "stctrace/clock.h"

enum { MAX_ENDED_THREADS = 1 << 16 };

static void add_totals(struct thread_totals *sum, const struct thread_totals *more)
{
    sum->threads += more->threads;
    sum->lifetime = add_capped(sum->lifetime, more->lifetime);
    sum->calls += more->calls;
    sum->unstopped_calls += more->unstopped_calls;
    sum->stalled_calls += more->stalled_calls;
    timing_add(&sum->in_files, more->in_files);
    timing_add(&sum->in_syncs, more->in_syncs);
    timing_add(&sum->short_stalls, more->short_stalls);

    sum->cpu_time = add_capped(sum->cpu_time, more->cpu_time);
    sum->run_queue_time = add_capped(sum->run_queue_time, more->run_queue_time);
    sum->stops = add_capped(sum->stops, more->stops);
    sum->held_time = add_capped(sum->held_time, more->held_time);
    for (int i = 0; i < 2; i++)
        sum->storage_bytes[i] = add_capped(sum->storage_bytes[i], more->storage_bytes[i]);
    sum->sleep_while_fetching = add_capped(sum->sleep_while_fetching, more->sleep_while_fetching);
    sum->known |= more->known;
}

struct thread_tally *threads_begin(struct threads *threads, const struct event *event,
                                   const struct process *process, uint64_t now)
{
    threads_end(threads, event->host, event->tid);
    struct thread_tally *thread = allocate(1, sizeof *thread);
    *thread = (struct thread_tally){process, event->tid, event->host, .start = now, .end = now};
    thread->totals.threads = 1;
    map_put(&threads->living, host_key(event->host, event->tid), thread);
    return threads->latest = thread;
}

static void add_to_pool(struct threads *threads, struct thread_tally *thread)
{
    struct thread_tally *pool = map_get(&threads->pools, thread->process->id);
    if (pool) {
        add_totals(&pool->totals, &thread->totals);
        pool->start = MIN(pool->start, thread->start);
        pool->end = MAX(pool->end, thread->end);
        free(thread);
        return;
    }
    thread->tid = 0;
    thread->name[0] = '\0';
    map_put(&threads->pools, thread->process->id, thread);
    ARRAY_PUSH(threads->list, thread);
}

void threads_end(struct threads *threads, uint32_t host, int32_t tid)
{
    struct thread_tally *thread = map_remove(&threads->living, host_key(host, tid));
    threads->latest = NULL;
    if (!thread)
        return;
    thread->ended = true;
    thread->totals.lifetime = less(thread->end, thread->start);
    search_abandon(&thread->search, &threads->search_lists);
    free(thread->storage.claims.items);
    thread->storage = (struct storage_claims){0};
    if (threads->list.count < MAX_ENDED_THREADS || tid == thread->process->pid)
        ARRAY_PUSH(threads->list, thread);
    else
        add_to_pool(threads, thread);
}

void threads_exec(struct threads *threads, const struct event *event)
{
    int32_t former = (int32_t)event->exec.former_tid;
    struct thread_tally *thread = former && former != event->tid
                                      ? map_remove(&threads->living, host_key(event->host, former))
                                      : NULL;
    if (!thread)
        return;
    threads_end(threads, event->host, event->tid);
    thread->tid = event->tid;
    map_put(&threads->living, host_key(event->host, event->tid), thread);
}

void thread_add_usage(struct thread_tally *thread, const struct event *event)
{
    struct thread_totals more = {
        .cpu_time = capped(event->usage.cpu_time),
        .run_queue_time = capped(event->usage.run_queue_time),
        .stops = capped(event->usage.stops),
        .held_time = capped(event->usage.held_time),
        .storage_bytes = {capped(event->usage.storage_bytes[0]),
                          capped(event->usage.storage_bytes[1])},
        .known = event->flags & KNOWN_ARGUMENTS,
    };
    uint64_t period = less(thread->end, MAX(thread->start, thread->counted_until));
    more.sleep_while_fetching =
        MIN(less(period, add_capped(more.cpu_time, more.run_queue_time)),
            share_of(more.storage_bytes[0], (double)MILLISECOND / LEAST_BYTES_PER_MS));
    thread->counted_until = thread->end;
    add_totals(&thread->totals, &more);
    storage_settle(&thread->storage, more.storage_bytes);
}

void threads_free(struct threads *threads)
{
    MAP_FOR_EACH (entry, &threads->living) {
        struct thread_tally *thread = entry->value;
        search_abandon(&thread->search, &threads->search_lists);
        free(thread->storage.claims.items);
        free(thread);
    }
    for (size_t i = 0; i < threads->list.count; i++)
        free(threads->list.items[i]);
    free(threads->list.items);
    map_free(&threads->living);
    map_free(&threads->pools);
    search_lists_free(&threads->search_lists);
}
