/*
 * Calls in flight. The kernel binds a call's descriptors on entry, and close frees its number
 * then too: another thread may be given that number before the close is seen to end.
 */
#include <linux/close_range.h>

#include "analysis/model/state.h"

void close_and_keep(struct task *task, int fd)
{
    struct open_file *open = table_get(table_for(task, fd), fd);
    if (open)
        ARRAY_PUSH(task->pending.closed,
                   (struct closed_descriptor){open_file_hold(open), fd,
                                              table_closes_on_exec(table_for(task, fd), fd)});
    table_close(table_for(task, fd), fd);
}

static void enter_close(struct task *task, const struct event *event)
{
    if (syscall_row(event->call)->operation == OP_CLOSE) {
        close_and_keep(task, event_fd(event, ROLE_FD));
    } else {
        if (event_value(event, ROLE_FLAGS, 0) & (CLOSE_RANGE_CLOEXEC | CLOSE_RANGE_UNSHARE))
            return;
        descriptor_list list = table_range(task->table, (uint32_t)event_value(event, ROLE_VALUE, 1),
                                           (uint32_t)event_value(event, ROLE_VALUE2, 0));
        for (size_t i = 0; i < list.count; i++)
            close_and_keep(task, list.items[i]);
        free(list.items);
    }
    task->pending.applied_early = true;
}

void call_enter(struct model *model)
{
    const struct event *event = model->event;
    struct task *task = model->task;
    struct pending_call *pending = &task->pending;
    pending_end(model, pending);
    pending->active = true;
    pending->call = event->call;
    pending->entered_at = model->clock;

    for (int side = 0; side < 2; side++) {
        enum role role = side ? ROLE_FD2 : ROLE_FD, path_role = side ? ROLE_PATH2 : ROLE_PATH;
        if (event_slot(event, path_role) >= 0)
            pending->directory[side] = directory_of(model, path_role);
        struct open_file *open =
            bind_descriptor(model, event_fd(event, role), event_slot(event, role), false);
        if (!open)
            continue;
        pending->open[side] = model->effect.open[side] = open_file_hold(open);
        pending->moves[side] = call_uses_position(event, side);
        open->movers += pending->moves[side];
        if (call_changed_side(event) == side) {
            pending->writes = open;
            file_of(open)->writers++;
        }
    }
    enum operation operation = syscall_row(event->call)->operation;
    if (operation == OP_CLOSE || operation == OP_CLOSE_RANGE)
        enter_close(task, event);
    else if (operation == OP_SEND_FDS)
        pending->applied_early = send_descriptors(model);
}

void show_closed(struct model *model)
{
    if (syscall_row(model->event->call)->operation != OP_CLOSE_RANGE)
        return;
    model->effect.closed = model->task->pending.closed.items;
    model->effect.closed_count = model->task->pending.closed.count;
}

/* Gives the call in hand what it bound on entry, and undoes a close that never happened. */
void call_resume(struct model *model)
{
    const struct event *event = model->event;
    struct task *task = model->task;
    const struct pending_call *pending = &task->pending;
    model->entered_at = pending->entered_at;
    for (int side = 0; side < 2; side++) {
        model->effect.open[side] = pending->open[side];
        model->directory[side] = pending->directory[side];
    }
    model->displaced = pending->open[1];
    bool refused =
        syscall_row(event->call)->operation == OP_CLOSE_RANGE && result_is_error(event->result);
    if (!(event->flags & CALL_WITHDRAWN) && !result_is_restart(event->result) && !refused) {
        show_closed(model);
        return;
    }
    for (size_t i = 0; i < pending->closed.count; i++) {
        const struct closed_descriptor *closed = &pending->closed.items[i];
        struct descriptor_table *table = table_for(task, closed->fd);
        if (!table_get(table, closed->fd))
            table_install(table, closed->fd, closed->open, closed->close_on_exec);
    }
}

void pending_end(struct model *model, struct pending_call *pending)
{
    if (!pending->active)
        return;
    if (pending->writes && file_of(pending->writes)->writers)
        file_of(pending->writes)->writers--;
    for (int side = 0; side < 2; side++) {
        if (pending->open[side]) {
            pending->open[side]->movers -= pending->moves[side];
            ARRAY_PUSH(model->held, pending->open[side]);
        }
    }
    for (size_t i = 0; i < pending->closed.count; i++)
        ARRAY_PUSH(model->held, pending->closed.items[i].open);
    *pending =
        (struct pending_call){.closed = {pending->closed.items, 0, pending->closed.capacity}};
}
