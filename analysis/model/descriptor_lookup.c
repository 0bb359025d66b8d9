/* A model of its own that answers other sinks' questions about descriptors. */
#include "stctrace/descriptor_lookup.h"

#include <fcntl.h>

#include "analysis/model/state.h"

struct model_lookup {
    struct descriptor_lookup lookup;
    struct model *model;
    struct buffer name;
};

static void state_needs(struct sink *sink, struct needs *needs)
{
    (void)sink;
    needs->analysed_calls = true;
}

static void take_event(struct sink *sink, const struct event *event)
{
    model_apply(((struct model_lookup *)sink)->model, event);
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct model_lookup *self = (struct model_lookup *)sink;
    (void)failure;
    model_destroy(self->model);
    buffer_free(&self->name);
    free(self);
    return true;
}

/* A call that has been entered still has what it bound then, even if that was closed since. */
static const struct open_file *open_file_for(const struct task *task, const struct event *event,
                                             int fd)
{
    const struct pending_call *pending = &task->pending;
    if (event->kind == EVENT_CALL && pending->active && pending->call == event->call)
        for (int side = 0; side < 2; side++)
            if (pending->open[side] && fd == event_fd(event, side ? ROLE_FD2 : ROLE_FD))
                return pending->open[side];
    return table_get(task->table, fd);
}

static bool find(struct descriptor_lookup *lookup, const struct event *event, int fd,
                 struct descriptor_facts *facts)
{
    struct model_lookup *self = (struct model_lookup *)lookup;
    const struct task *task = task_find(self->model, event->host, event->tid);
    if (!task)
        return false;
    const struct open_file *open = open_file_for(task, event, fd);
    const struct link *link = fd == AT_FDCWD ? task->cwd->link : open ? open->link : NULL;
    if (!link || (link->file->nameless && link->path->name[0] == '<') ||
        (fd == AT_FDCWD && !link->path->absolute))
        return false;
    const struct file *file = link->file;
    *facts = (struct descriptor_facts){
        .name = path_text(link->path, &self->name),
        .deleted = link->removed && link->path->parent,
        .identity = file->identity,
        .offset_known = open && open->position_known,
        .offset = open ? open->position : 0,
        .open_flags = open ? open->flags : 0,
    };
    facts->identity.size = file->size;
    facts->identity.known |= file->size_known ? IDENTITY_SIZE : 0;
    return true;
}

struct descriptor_lookup *descriptor_lookup_create(void)
{
    struct model_lookup *self = allocate(1, sizeof *self);
    self->lookup.sink = (struct sink){.needs = state_needs, .event = take_event, .finish = finish};
    self->lookup.find = find;
    self->model = model_create(UINT64_MAX);
    return &self->lookup;
}
