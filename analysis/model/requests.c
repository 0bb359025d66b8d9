/* Requests to io_uring and AIO. Each is applied as its call is, but a task has many in flight. */
#include "analysis/model/state.h"

/* A damaged recording could begin them without end. */
enum { MAX_REQUESTS = 1 << 20 };

static void end_request(struct model *model, struct pending_call *request)
{
    pending_end(model, request);
    free(request->closed.items);
}

void apply_request(struct model *model)
{
    const struct event *event = model->event;
    const struct request_tag *tag = event_request(event);
    struct task *task = model->task;
    struct map *requests = &task->trace->requests;
    if (!tag)
        return;
    struct pending_call own = task->pending, *kept = map_remove(requests, tag->id);
    task->pending = kept ? *kept : (struct pending_call){0};
    if (task->pending.requester)
        task->pending.requester->stored_requests--;
    if (event->kind == EVENT_REQUEST) {
        model->submitted = kept && kept->has_step ? kept : NULL;
        apply_call(model);
        model->submitted = NULL;
    } else if (!(event->flags & CALL_UNBOUND) && requests->count < MAX_REQUESTS) {
        call_enter(model);
        step_at_submission(model);
    }
    if (event->kind == EVENT_SUBMIT && task->pending.active) {
        if (task->pending.open[0] && file_is_storage(file_of(task->pending.open[0])))
            (task->pending.requester = task->process)->stored_requests++;
        kept = kept ? kept : reallocate(NULL, 1, sizeof *kept);
        *kept = task->pending;
        map_put(requests, tag->id, kept);
    } else {
        end_request(model, &task->pending);
        free(kept);
    }
    task->pending = own;
}

void requests_destroy(struct model *model, struct trace *trace)
{
    MAP_FOR_EACH (entry, &trace->requests) {
        end_request(model, entry->value);
        free(entry->value);
    }
    map_free(&trace->requests);
}
