#include "analysis/stats/functions.h"

void functions_add_hit(struct functions *functions, const struct event *event,
                       const struct activation *activation)
{
    size_t index = activation->function_index;
    uint64_t key = host_key(event->host, event->tid);
    struct thread *thread = map_get(&functions->threads, key);
    if (!thread)
        map_put(&functions->threads, key, thread = allocate(1, sizeof *thread));
    if (event->time > 0 && (uint64_t)event->time > thread->work.amount[WORK_TIME])
        thread->work.amount[WORK_TIME] = (uint64_t)event->time;
    struct function_runs *runs = &ARRAY_RESERVE(thread->by_function, index + 1)[index];
    struct work_at_entry *entry =
        &ARRAY_RESERVE(runs->entries, activation->slot + 1)[activation->slot];
    struct probed_function *function = &ARRAY_RESERVE(functions->list, index + 1)[index];
    functions->list.count = MAX(functions->list.count, index + 1);
    function->name = activation->function;
    if (!activation->returns) {
        function->entries++;
        *entry = (struct work_at_entry){thread->work, runs->credited};
        return;
    }
    function->returns++;
    for (int i = 0; i < WORK_FIELDS; i++) {
        uint64_t credited =
            entry->credited.amount[i] + thread->work.amount[i] - entry->thread.amount[i];
        function->inside.amount[i] += credited - runs->credited.amount[i];
        runs->credited.amount[i] = credited;
    }
}

static void thread_free(struct thread *thread)
{
    for (size_t i = 0; i < thread->by_function.capacity; i++)
        free(thread->by_function.items[i].entries.items);
    free(thread->by_function.items);
    free(thread);
}

void functions_end_thread(struct functions *functions, const struct event *event)
{
    struct thread *thread = map_remove(&functions->threads, host_key(event->host, event->tid));
    if (thread)
        thread_free(thread);
}

void functions_free(struct functions *functions)
{
    MAP_FOR_EACH (entry, &functions->threads)
        thread_free(entry->value);
    map_free(&functions->threads);
    free(functions->list.items);
}
