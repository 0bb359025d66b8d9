/* Telling the stub where the queues of requests are, and handing on what it has copied from them.
 */
#include "tracer/fastpath/logged_memory.h"
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"

static uint64_t key_of(const struct fastpath *fastpath, const struct queue_view *view)
{
    const struct tracee *registrar = task_by_tid(fastpath->tracees, view->registrar);
    if (!view->may_be_logged || (view->registrar && !(registrar && registrar->lane)))
        return 0;
    return view->known.layout.is_aio
               ? view->known.key
               : ring_key((uint32_t)view->number, registrar ? registrar->lane->slot : 0);
}

/* Other tasks may be reading the entry. It has a key only while the rest is whole. */
static void publish(const struct fastpath *fastpath, struct tracee *task, size_t place)
{
    const struct queue_view *view = &task->space->async->views.items[place];
    uint64_t address = STUB_QUEUES + place * sizeof view->known, key = key_of(fastpath, view);
    if (!key)
        memory_write_data(task, address, &key, sizeof key);
    /* One that has found the key a moment ago still uses the layout. */
    size_t start = view->queue ? sizeof key : offsetof(struct known_queue, memory);
    if (memory_write_data(task, address + start, (const char *)&view->known + start,
                          sizeof view->known - start) &&
        key)
        memory_write_data(task, address, &key, sizeof key);
}

void fastpath_publish_queues(struct fastpath *fastpath, struct tracee *task, bool some_withdrawn)
{
    struct async_space *space = task->space->async;
    if (!fastpath || !space)
        return;
    struct shared_space *shared = has_stub(task->space->fast) ? task->space->fast->shared : NULL;
    bool all_located = true;
    for (size_t i = 0; i < space->views.count; i++) {
        struct queue_view *view = &space->views.items[i];
        if (shared && view->changed && i < MAX_QUEUES)
            publish(fastpath, task, i);
        view->changed = false;
        all_located &= !view->queue || view->located;
    }
    if (!shared)
        return;
    shared->queue_count = (uint32_t)space->views.count;
    shared->has_unknown_queues = !all_located || space->views.count > MAX_QUEUES;
    if (some_withdrawn)
        bounds_narrow(fastpath, task);
}

void queues_take_logged(struct fastpath *fastpath, struct tracee *task, const char *pieces,
                        const char *end, int64_t time)
{
    struct logged_memory logged = {.task = task};
    logged_take_pieces(&logged, pieces, end);
    async_take_completions(fastpath->async, task, logged.completions, time);
    async_take_submissions(fastpath->async, task, logged.submissions, time);
}
