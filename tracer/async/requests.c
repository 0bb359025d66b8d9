/* Requests, from their submission to their completion. */
#include <errno.h>

#include "tracer/async/state.h"
#include "tracer/capture/emit.h"

enum { NAMESAKES_COMPARED = 32, MOST_PENDING = 1 << 18 };

struct request *request_begin(const struct queue_visit *visit, enum call_id call, uint64_t key)
{
    struct async *async = visit->async;
    struct request *request = TAILQ_FIRST(&async->spare);
    if (request)
        TAILQ_REMOVE(&async->spare, request, link);
    else
        request = allocate(1, sizeof *request);
    memset(request, 0, offsetof(struct request, builder));
    request->key = key;
    request->chain = request->tag.id = ++async->request_count;
    request->tag.interface = visit->queue->is_aio ? INTERFACE_AIO : INTERFACE_IO_URING;
    request->shown = call != CALL_UNKNOWN || async->capture->needs.all_requests;

    struct event *event = builder_begin(&request->builder, EVENT_SUBMIT);
    event->flags = KNOWN_TIME | (KNOWN_ARGUMENT(syscall_row(call)->argument_count) - 1);
    event->tid = visit->task->tid;
    event->pid = visit->task->process->pid;
    event->time = visit->time;
    event->call = call;
    event->stack = visit->task->call.event.stack;
    return request;
}

static struct request_list *list_of(struct request_queue *queue, const struct request *request)
{
    return request->quiet ? &queue->quiet : &queue->pending;
}

static void forget(const struct queue_visit *visit, struct request *request)
{
    struct request_queue *queue = visit->queue;
    if (request->next_namesake == request)
        map_remove(&queue->by_key, request->key);
    else if (map_get(&queue->by_key, request->key) == request)
        map_put(&queue->by_key, request->key, request->next_namesake);
    request->next_namesake->previous_namesake = request->previous_namesake;
    request->previous_namesake->next_namesake = request->next_namesake;
    queue->pending_count--;
    queue->awaited_looks -= request->needs_look;
    TAILQ_REMOVE(list_of(queue, request), request, link);
    TAILQ_INSERT_HEAD(&visit->async->spare, request, link);
}

static void send(const struct queue_visit *visit, struct request *request, uint32_t flags)
{
    struct event *event = &request->builder.event;
    event->kind = EVENT_REQUEST;
    event->flags |= flags;
    if (event->tid != visit->task->tid &&
        !task_by_tid(visit->async->capture->tracees, event->tid)) {
        event->tid = visit->task->tid;
        event->pid = visit->task->process->pid;
    }
    if (event_succeeded(event) && !visit->queue->is_aio)
        uring_add_outcome(visit, request);
    if (request->shown)
        emit_event(visit->async->capture, event);
}

static void end(const struct queue_visit *visit, struct request *request, uint32_t flags)
{
    send(visit, request, flags);
    forget(visit, request);
}

/* One that may do again has a result from the last time. */
static void end_with_no_result(const struct queue_visit *visit, struct request *request,
                               uint32_t flags)
{
    request->builder.event.flags &= ~(uint32_t)(KNOWN_RESULT | KNOWN_DURATION);
    request->builder.event.result = request->builder.event.duration = 0;
    end(visit, request, flags);
}

static bool is_counted(const struct request *request)
{
    return request->builder.event.call != CALL_UNKNOWN;
}

void request_submit(const struct queue_visit *visit, struct request *request, bool binds_now)
{
    struct request_queue *queue = visit->queue;
    struct request *first = map_get(&queue->by_key, request->key);
    /* A key that comes back is most likely that of a request whose completion was lost. */
    if (first && queue->overwritten && !first->quiet) {
        queue->overwritten--;
        end_with_no_result(visit, first, 0);
    } else if (queue->pending_count >= MOST_PENDING && !TAILQ_EMPTY(&queue->pending)) {
        end_with_no_result(visit, TAILQ_FIRST(&queue->pending), 0);
    }
    first = map_get(&queue->by_key, request->key);
    if (!first)
        map_put(&queue->by_key, request->key, first = request->previous_namesake = request);
    request->next_namesake = first;
    request->previous_namesake = first->previous_namesake;
    first->previous_namesake = first->previous_namesake->next_namesake = request;
    queue->pending_count++;
    queue->awaited_looks += request->needs_look;
    TAILQ_INSERT_TAIL(list_of(queue, request), request, link);

    struct event *event = &request->builder.event;
    builder_attach(&request->builder, ATTACH_WORDS, SLOT_SUBJECT, &request->tag,
                   sizeof request->tag);
    event->flags |= binds_now ? 0 : CALL_UNBOUND;
    if (request->shown)
        emit_event(visit->async->capture, event);

    event->flags |= binds_now ? CALL_WAS_ENTERED : 0;
}

static void infer_success(const struct queue_visit *visit, struct request *request, bool is_proven)
{
    request->builder.event.result = request->success;
    visit->async->doubts[DOUBT_INFERRED] += !is_proven && is_counted(request);
    end(visit, request, KNOWN_RESULT | (is_proven ? 0 : CALL_ASSUMED));
}

/* Links run in turn. When a quiet one fails, those after it are dropped in silence. */
static void resolve_chain(const struct queue_visit *visit, const struct request *completed)
{
    struct request_list *lists[] = {&visit->queue->quiet, &visit->queue->pending};
    for (int i = 0; i <= completed->quiet; i++) {
        for (struct request *other = TAILQ_FIRST(lists[i]), *next; other; other = next) {
            next = TAILQ_NEXT(other, link);
            if (other->chain > completed->chain)
                break;
            if (other->chain != completed->chain || other == completed)
                continue;
            if (other->tag.id < completed->tag.id && other->quiet)
                infer_success(visit, other, true);
            else if (other->tag.id > completed->tag.id && completed->quiet &&
                     !completed->outlives_failure)
                end_with_no_result(visit, other, CALL_WITHDRAWN);
        }
    }
}

/* Of several with one key: the oldest that could have had this result, or else the oldest. */
static struct request *choose(const struct queue_visit *visit, struct request *first,
                              int64_t result)
{
    struct request *chosen = NULL, *other = first;
    bool is_doubtful = false;
    for (int i = 0; i < NAMESAKES_COMPARED && (!i || other != first);
         i++, other = other->next_namesake) {
        bool fits = result < 0 || (!other->quiet && (!other->success || result <= other->success));
        if (fits && chosen && (other->chain != chosen->chain || chosen->quiet)) {
            other->builder.event.flags |= other->quiet ? 0 : CALL_ASSUMED;
            is_doubtful = true;
        }
        chosen = chosen || !fits ? chosen : other;
    }
    chosen = chosen ? chosen : first;
    chosen->builder.event.flags |= is_doubtful ? CALL_ASSUMED : 0;
    visit->async->doubts[DOUBT_NAMESAKES] +=
        chosen->builder.event.flags & CALL_ASSUMED && is_counted(chosen);
    return chosen;
}

/* A completion with no request is a message from another ring, or older than the trace. */
void request_complete(const struct queue_visit *visit, uint64_t key, int64_t result, bool is_last)
{
    struct request *request = map_get(&visit->queue->by_key, key);
    if (!request)
        return;
    request = choose(visit, request, result);
    if (request->chain != request->tag.id || request->quiet)
        resolve_chain(visit, request);
    struct event *event = &request->builder.event;
    call_set_result(event, result, visit->time);
    bool never_closed = result == -ECANCELED && event->call == CALL_close;
    if (is_last) {
        end(visit, request, never_closed ? CALL_WITHDRAWN : 0);
        return;
    }
    send(visit, request, 0);
    event->flags &= ~(uint32_t)CALL_WAS_ENTERED;
    event->time = visit->time;
    builder_detach_all(&request->builder);
    builder_attach(&request->builder, ATTACH_WORDS, SLOT_SUBJECT, &request->tag,
                   sizeof request->tag);
}

void requests_withdraw(const struct queue_visit *visit, uint64_t first_id, uint64_t end_id)
{
    struct request *request = TAILQ_LAST(&visit->queue->pending, request_list), *previous;
    for (; request && request->tag.id >= first_id; request = previous) {
        previous = TAILQ_PREV(request, request_list, link);
        if (request->tag.id < end_id)
            end_with_no_result(visit, request, CALL_WITHDRAWN);
    }
}

void requests_infer_successes(const struct queue_visit *visit, int64_t submitted_before)
{
    for (struct request *request; (request = TAILQ_FIRST(&visit->queue->quiet)) &&
                                  request->builder.event.time < submitted_before;)
        infer_success(visit, request, false);
}

void requests_abandon(const struct queue_visit *visit, uint32_t sq_head)
{
    struct request_queue *queue = visit->queue;
    for (struct request *request;
         (request = TAILQ_FIRST(&queue->quiet)) || (request = TAILQ_FIRST(&queue->pending));) {
        if (!queue->is_aio && (int32_t)(request->position - sq_head) >= 0)
            end_with_no_result(visit, request, CALL_WITHDRAWN);
        else if (request->quiet)
            infer_success(visit, request, false);
        else
            end_with_no_result(visit, request, 0);
    }
}

void requests_free(struct request_list *list)
{
    for (struct request *request = TAILQ_FIRST(list), *next; request; request = next) {
        next = TAILQ_NEXT(request, link);
        builder_free(&request->builder);
        free(request);
    }
    TAILQ_INIT(list);
}
