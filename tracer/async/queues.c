/* Queues, the views that address spaces have of them, and when each is read. */
#include "stctrace/units.h"
#include "tracer/async/state.h"
#include "tracer/capture/emit.h"
#include "tracer/tracee/memory.h"

#include <sys/mman.h>

/* A request that fails mostly does so at once. */
#define QUIET_TIME (100 * MILLISECOND)

enum { COMPLETION_HAS_MORE = 1 << 1, COMPLETION_IS_NOTICE = 1 << 3, MOST_MISSES = 16 };

struct async *async_create(struct capture *capture)
{
    if (!capture->needs.analysed_calls && !capture->needs.all_requests)
        return NULL;
    struct async *async = allocate(1, sizeof *async);
    async->capture = capture;
    capture->promises |= PROMISE_REQUESTS;
    TAILQ_INIT(&async->spare);
    return async;
}

void async_destroy(struct async *async)
{
    if (!async)
        return;
    requests_free(&async->spare);
    map_free(&async->queues);
    map_free(&async->rings_by_inode);
    map_free(&async->registered_rings);
    buffer_free(&async->submissions);
    buffer_free(&async->completions);
    free(async);
}

void async_set_catch_up(struct async *async, void (*catch_up)(void *), void *context)
{
    if (!async)
        return;
    async->catch_up = catch_up;
    async->catch_up_context = context;
}

struct request_queue *queue_create(struct async *async, bool is_aio)
{
    struct request_queue *queue = allocate(1, sizeof *queue);
    queue->id = ++async->queue_count;
    queue->is_aio = is_aio;
    TAILQ_INIT(&queue->pending);
    TAILQ_INIT(&queue->quiet);
    map_put(&async->queues, queue->id, queue);
    return queue;
}

struct queue_view *view_create(struct tracee *task, struct request_queue *queue)
{
    task->process->is_one_task = false;
    if (!task->space->async)
        task->space->async = allocate(1, sizeof(struct async_space));
    struct async_space *space = task->space->async;
    size_t place = 0;
    while (place < space->views.count &&
           (space->views.items[place].queue || space->views.items[place].changed))
        place++;
    if (place == space->views.count)
        ARRAY_PUSH(space->views, (struct queue_view){0});
    queue->views++;
    space->views.items[place] = (struct queue_view){queue, {.id = queue->id}, .changed = true};
    return &space->views.items[place];
}

static void view_release(struct async *async, struct queue_view *view)
{
    struct request_queue *queue = view->queue;
    *view = (struct queue_view){.changed = async->catch_up};
    if (--queue->views)
        return;
    requests_free(&queue->pending);
    requests_free(&queue->quiet);
    fixed_files_release(async, queue);
    map_remove(&async->queues, queue->id);
    map_remove(&async->rings_by_inode, queue->inode);
    map_free(&queue->by_key);
    free(queue);
}

uint32_t read_position(struct tracee *task, uint64_t address)
{
    uint32_t position = 0;
    memory_read(task, address, &position, sizeof position);
    return position;
}

static struct queue_visit visit_now(struct async *async, struct tracee *task,
                                    struct request_queue *queue)
{
    return (struct queue_visit){async, queue, task, tracees_now(async->capture->tracees)};
}

/* Several tasks may have copied the same completions, and their copies come in any order. */
static void take_completions(const struct queue_visit *visit, uint32_t first, uint32_t count,
                             const char *entries, size_t stride)
{
    struct request_queue *queue = visit->queue;
    struct queue_layout layout = {.cq_count = queue->parameters.cq_count, .is_aio = queue->is_aio};
    uint32_t end = queue->is_aio ? (first + count) % layout.cq_count : first + count;
    uint32_t fresh = completions_between(&layout, queue->cq_cursor, end);
    if (fresh > count && (queue->is_aio ? fresh > queue->pending_count : (int32_t)fresh < 0))
        return;
    if (fresh > count) {
        visit->async->doubts[DOUBT_OVERWRITTEN] += fresh - count;
        queue->overwritten += fresh - count;
    }
    queue->cq_cursor = end;
    for (uint32_t i = fresh < count ? count - fresh : 0; i < count; i++) {
        union {
            struct uring_completion uring;
            struct aio_completion aio;
        } entry;
        memcpy(&entry, entries + i * stride, completion_size(&layout));
        if (queue->is_aio)
            request_complete(visit, entry.aio.entry, entry.aio.result, true);
        else if (!(entry.uring.flags & COMPLETION_IS_NOTICE))
            request_complete(visit, entry.uring.user_data, entry.uring.result,
                             !(entry.uring.flags & COMPLETION_HAS_MORE));
    }
}

void view_read_completions(const struct queue_visit *visit, const struct queue_view *view)
{
    struct async *async = visit->async;
    const struct queue_layout *layout = &view->known.layout;
    uint32_t tail;
    if (visit->queue->unreadable ||
        memory_read(visit->task, layout->cq_tail, &tail, sizeof tail) != sizeof tail)
        return;
    uint32_t count =
        MIN(completions_between(layout, visit->queue->cq_cursor, tail), layout->cq_count);
    uint32_t first = layout->is_aio ? visit->queue->cq_cursor : tail - count;
    size_t size = layout->cqe_size, index = first % layout->cq_count;
    size_t before_end = MIN(count, layout->cq_count - index) * size,
           rest = count * size - before_end;
    char *entries = buffer_room(&async->completions, count * size);
    if (!count ||
        memory_read(visit->task, layout->cqes + index * size, entries, before_end) != before_end ||
        (rest && memory_read(visit->task, layout->cqes, entries + before_end, rest) != rest))
        return;
    if (async->catch_up)
        async->catch_up(async->catch_up_context);
    take_completions(visit, first, count, entries, size);
}

/* A task has been at work on the queue in a stop, so the stub's idea of it is out of date. */
static void refresh(struct tracee *task, const struct request_queue *queue)
{
    VIEW_FOR_EACH (view, task) {
        if (view->queue != queue)
            continue;
        view->may_be_logged = view->located && !queue->awaited_looks && !queue->unreadable;
        view->known.cq_cursor = queue->cq_cursor;
        view->changed = true;
    }
}

void view_end(struct async *async, struct tracee *task, struct queue_view *view, bool readable)
{
    struct queue_visit visit = visit_now(async, task, view->queue);
    uint32_t head = view->queue->sq_cursor;
    if (readable && (view->located || ring_locate(async, task, view))) {
        view_read_completions(&visit, view);
        if (!view->queue->is_aio &&
            memory_read(task, view->known.layout.sq_head, &head, sizeof head) == sizeof head)
            ring_note_head(&visit, head);
    }
    if (view->queue->views == 1)
        requests_abandon(&visit, head);
    view_release(async, view);
}

static bool takes_memory_of(const struct event *call, const struct queue_view *view)
{
    enum operation operation = syscall_row(call->call)->operation;
    if (operation == OP_MAP && !(event_value(call, ROLE_FLAGS, 0) & MAP_FIXED))
        return false;
    for (size_t i = 0; i < COUNT_OF(view->known.memory); i++)
        if (call->args[0] < view->known.memory[i].end &&
            view->known.memory[i].start < call->args[0] + call->args[1])
            return true;
    return false;
}

bool async_before_call(struct async *async, struct tracee *task)
{
    const struct event *call = &task->call.event;
    bool withdrawn = false, maps = is_mapping_call(call->call);
    if (!async)
        return false;
    VIEW_FOR_EACH (view, task) {
        struct request_queue *queue = view->queue;
        if (!queue)
            continue;
        if (!view->located && syscall_row(call->call)->operation == OP_UNMAP &&
            !ring_locate(async, task, view) && ++view->misses == MOST_MISSES) {
            view_end(async, task, view, false);
        } else if (!view->located) {
            continue;
        } else if (maps ? takes_memory_of(call, view)
                        : call->call == CALL_io_destroy && queue->is_aio &&
                              view->known.key == call->args[0]) {
            view_end(async, task, view, true);
            withdrawn = true;
        } else if (queue->awaited_looks || syscall_row(call->call)->operation == OP_EXEC) {
            struct queue_visit visit = visit_now(async, task, queue);
            view_read_completions(&visit, view);
            requests_infer_successes(&visit, visit.time - QUIET_TIME);
            refresh(task, queue);
        }
    }
    return withdrawn;
}

static struct queue_view *view_of_call(struct async *async, struct tracee *task)
{
    enum call_id call = task->call.event.call;
    if (!async || call == CALL_io_setup || call == CALL_io_uring_setup || call == CALL_io_destroy)
        return NULL;
    bool is_ring = call == CALL_io_uring_enter || call == CALL_io_uring_register;
    struct queue_view *view = is_ring ? ring_of_call(async, task) : aio_of_call(async, task);
    return view && (view->located || ring_locate(async, task, view)) ? view : NULL;
}

void async_on_entry(struct async *async, struct tracee *task)
{
    const struct event *call = &task->call.event;
    struct queue_view *view = view_of_call(async, task);
    /* A ring that was registered before the trace cannot be told from its number. */
    if (!view && async && call->call == CALL_io_uring_enter &&
        call->args[3] & URING_ENTER_REGISTERED)
        async->doubts[DOUBT_MISSED] += call->args[1];
    if (!view)
        return;
    struct queue_visit visit = visit_now(async, task, view->queue);
    view_read_completions(&visit, view);
    requests_infer_successes(&visit, visit.time - QUIET_TIME);
    visit.time = tracees_now(async->capture->tracees);
    if (call->call == CALL_io_uring_enter)
        ring_read_submissions(&visit, view);
    else if (call->call == CALL_io_submit)
        aio_read_submissions(&visit);
    refresh(task, visit.queue);
}

/* io_submit takes as many as it returns. What io_uring_enter leaves, a later one takes. */
void async_settle(struct async *async, struct tracee *task, int64_t result)
{
    struct request_queue *queue = async ? map_get(&async->queues, task->offered.queue) : NULL;
    uint64_t taken = result > 0 ? (uint64_t)result : 0;
    if (queue && taken < task->offered.count) {
        struct queue_visit visit = visit_now(async, task, queue);
        requests_withdraw(&visit, task->offered.first_id + taken,
                          task->offered.first_id + task->offered.count);
    }
    task->offered.queue = 0;
}

void async_on_exit(struct async *async, struct tracee *task, int64_t result)
{
    enum call_id call = task->call.event.call;
    if (!async)
        return;
    async_settle(async, task, call == CALL_io_submit ? result : 0);
    if (call == CALL_io_uring_setup && result >= 0)
        ring_after_setup(async, task, (int)result);
    else if (call == CALL_io_uring_register && result >= 0)
        ring_after_register(async, task, result);
    struct queue_view *view =
        syscall_row(call)->operation == OP_QUEUE ? view_of_call(async, task) : NULL;
    if (!view)
        return;
    struct queue_visit visit = visit_now(async, task, view->queue);
    view_read_completions(&visit, view);
    refresh(task, visit.queue);
}

/* Copies the head of a batch. Returns its queue, unless that is gone or the entries do not fit. */
static struct request_queue *open_batch(struct async *async, struct logged_batch batch,
                                        struct queue_batch *head, size_t ring_entry,
                                        size_t aio_entry)
{
    if (!async || batch.size < sizeof *head)
        return NULL;
    *head = *(const volatile struct queue_batch *)batch.bytes;
    struct request_queue *queue = map_get(&async->queues, head->queue);
    return queue && head->count * (queue->is_aio ? aio_entry : ring_entry) <=
                        batch.size - sizeof *head
               ? queue
               : NULL;
}

void async_take_completions(struct async *async, struct tracee *task, struct logged_batch batch,
                            int64_t time)
{
    enum { RING = sizeof(struct uring_completion), AIO = sizeof(struct aio_completion) };
    struct queue_batch head;
    struct queue_visit visit = {async, open_batch(async, batch, &head, RING, AIO), task, time};
    if (!visit.queue)
        return;
    take_completions(&visit, head.first, head.count, (const char *)batch.bytes + sizeof head,
                     visit.queue->is_aio ? AIO : RING);
    requests_infer_successes(&visit, time - QUIET_TIME);
}

void async_take_submissions(struct async *async, struct tracee *task, struct logged_batch batch,
                            int64_t time)
{
    enum { RING = sizeof(struct uring_entry), AIO = sizeof(uint64_t) + sizeof(struct aio_entry) };
    struct queue_batch head;
    struct queue_visit visit = {async, open_batch(async, batch, &head, RING, AIO), task, time};
    if (!visit.queue)
        return;
    const uint64_t *words = (const uint64_t *)((const struct queue_batch *)batch.bytes + 1);
    if (visit.queue->is_aio)
        aio_take_submissions(&visit, words, (const void *)(words + head.count), head.count);
    else
        ring_take_submissions(&visit, head.first, (const void *)words, head.count);
}

void async_end_space(struct async *async, struct tracee *task, bool readable)
{
    VIEW_FOR_EACH (view, task)
        if (view->queue)
            view_end(async, task, view, readable);
}

void async_free_space(struct async *async, struct async_space *space)
{
    if (!space)
        return;
    for (size_t i = 0; i < space->views.count; i++)
        if (space->views.items[i].queue)
            view_release(async, &space->views.items[i]);
    free(space->views.items);
    free(space);
}

void async_finish(struct async *async)
{
    static const char *const warnings[DOUBT_COUNT] = {
        [DOUBT_OVERWRITTEN] =
            "the results of %s asynchronous requests were overwritten before they "
            "could be read, so their bytes are not counted",
        [DOUBT_MISSED] = "%s io_uring requests were submitted unseen, and are not counted",
        [DOUBT_POLLED] = "%s io_uring requests are not counted: the kernel took them with no call "
                         "(SQPOLL)",
        [DOUBT_UNKNOWN_LAYOUT] =
            "the requests of %s io_uring rings are not counted: their memory "
            "could not be read, or they were set up in a way that is not known",
        [DOUBT_UNKNOWN_OPCODE] = "%s io_uring requests are not counted: they are commands for a "
                                 "device, or of a kind that is not known",
        [DOUBT_NAMESAKES] = "the results of %s asynchronous requests are assumed: others with the "
                            "same user_data were under way",
        [DOUBT_INFERRED] = "%s io_uring requests are assumed to have succeeded in full: they asked "
                           "for a completion only on failure",
    };
    for (size_t i = 0; async && i < DOUBT_COUNT; i++)
        if (async->doubts[i])
            emit_warning(async->capture, warnings[i], human_count(async->doubts[i]).text);
}
