/*
 * Descriptors passed over sockets, in logs. A log does not always tell which sockets are connected,
 * so a receiver gets the oldest open file on its way that nothing rules out.
 */
#include <sys/socket.h>

#include "analysis/model/state.h"

enum { MAX_PASSED = 4096 };

static void drop_passed(struct trace *trace, size_t index)
{
    struct passed_file *items = trace->passed.items;
    open_file_release(items[index].open);
    memmove(items + index, items + index + 1, (--trace->passed.count - index) * sizeof *items);
}

static void drop_message(struct trace *trace, uint64_t message)
{
    for (size_t i = trace->passed.count; i-- > 0;)
        if (trace->passed.items[i].message == message)
            drop_passed(trace, i);
}

static struct link *socket_of(struct model *model)
{
    const struct open_file *socket = table_get(model->task->table, event_fd(model->event, ROLE_FD));
    return socket ? socket->link : NULL;
}

static const uint64_t *passed_numbers(const struct event *event, size_t *count)
{
    const struct attachment *words =
        event_attachment(event, ATTACH_WORDS, event_slot(event, ROLE_MESSAGE));
    *count = words ? words->size / sizeof(uint64_t) : 0;
    return words ? words->data : NULL;
}

/* On entry, since the receiver may be seen to end first. */
bool send_descriptors(struct model *model)
{
    struct trace *trace = model->task->trace;

    size_t count;
    const uint64_t *fds = passed_numbers(model->event, &count);
    for (size_t i = 0; i < count; i++) {
        struct open_file *open = bind_descriptor(model, (int)fds[i], -1, false);
        if (!open && (int)fds[i] >= 0) {
            int slot = event_slot(model->event, ROLE_MESSAGE);
            struct link *link = link_from_kernel(model, slot, (uint32_t)i, false);
            open = open_file_create(model, link ? link : link_made_up(model, "<unknown>"), 0);
            install_descriptor(model, (int)fds[i], open, false);
        }
        if (!open)
            continue;
        if (trace->passed.count == MAX_PASSED)
            drop_passed(trace, 0);
        ARRAY_PUSH(trace->passed,
                   (struct passed_file){open_file_hold(open), socket_of(model), model->entered_at});
    }
    return count > 0;
}

void recall_descriptors(struct model *model)
{
    drop_message(model->task->trace, model->entered_at);
}

static bool may_arrive(const struct passed_file *passed, const struct link *socket,
                       const struct attachment *name)
{
    if (name && !goes_by(passed->open, name) && !file_of(passed->open)->nameless &&
        passed->open->link->path->absolute)
        return false;
    if (!socket || !passed->socket)
        return true;
    return passed->socket->file->peer ? passed->socket->file->peer == socket->file
                                      : !socket->file->peer;
}

void receive_descriptors(struct model *model)
{
    const struct event *event = model->event;
    struct trace *trace = model->task->trace;
    int64_t flags = event_value(event, ROLE_FLAGS, 0);
    const struct link *socket = socket_of(model);
    size_t count, next = 0;
    const uint64_t *fds = passed_numbers(event, &count);
    uint64_t message = 0;
    for (size_t i = 0; i < count; i++) {
        if ((int)fds[i] < 0)
            continue;
        int slot = event_slot(event, ROLE_MESSAGE);
        const struct attachment *name = event_attachment_at(event, ATTACH_NAME, slot, (uint32_t)i);
        size_t found = next;
        while (found < trace->passed.count &&
               !may_arrive(&trace->passed.items[found], socket, name))
            found++;
        if (found == trace->passed.count) {
            struct link *link = link_from_kernel(model, slot, (uint32_t)i, false);
            install_descriptor(
                model, (int)fds[i],
                open_file_create(model, link ? link : link_made_up(model, "<unknown>"), 0),
                flags & MSG_CMSG_CLOEXEC);
            continue;
        }
        install_descriptor(model, (int)fds[i], trace->passed.items[found].open,
                           flags & MSG_CMSG_CLOEXEC);
        message = trace->passed.items[found].message;
        next = flags & MSG_PEEK ? found + 1 : found;
        if (!(flags & MSG_PEEK))
            drop_passed(trace, found);
    }
    /* What did not fit in the receiver's buffer is closed. */
    if (message && !(flags & MSG_PEEK))
        drop_message(trace, message);
}
