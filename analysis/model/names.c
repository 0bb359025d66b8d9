/* The names of the files that the event in hand is about, as they were when its call began. */
#include <fcntl.h>

#include "analysis/model/state.h"

static const struct open_file *bound_open_file(const struct model *model, int fd)
{
    const struct event *event = model->event;
    const struct effect *effect = &model->effect;
    if (effect->open[0] && fd == event_fd(event, ROLE_FD))
        return effect->open[0];
    if (fd == event_fd(event, ROLE_FD2) && syscall_row(event->call)->operation == OP_DUP &&
        event_succeeded(event))
        return model->displaced;
    if (effect->open[1] && fd == event_fd(event, ROLE_FD2))
        return effect->open[1];
    return table_get(table_for(model->task, fd), fd);
}

bool describe_bound(struct model *model, int fd, struct descriptor_facts *facts)
{
    if (!model->effect.task)
        return false;
    const struct open_file *open = fd < 0 ? NULL : bound_open_file(model, fd);
    const struct link *link = open ? open->link : fd == AT_FDCWD ? model->task->cwd->link : NULL;
    if (model->directory[0] && fd == event_value(model->event, ROLE_DIR, AT_FDCWD))
        link = model->directory[0];
    if (!link || (link->file->nameless && link->path->name[0] == '<') ||
        (fd == AT_FDCWD && !link->path->absolute))
        return false;
    *facts = (struct descriptor_facts){
        .name = open && open->own_name ? open->own_name : path_text(link->path, &model->text),
        .deleted = link->removed && link->path->parent,
        .stored = file_is_storage(link->file),
        .identity = &link->file->identity,
        .open_flags = open ? open->flags : 0,
    };
    return true;
}

static const char *descriptor_name(struct model *model, enum role role, int fallback)
{
    const struct event *event = model->event;
    int slot = event_slot(event, role), fd = (int)event_value(event, role, fallback);
    const char *told = slot < 0 ? NULL : event_string(event, ATTACH_NAME, slot);
    struct descriptor_facts facts;
    if (told || (slot >= 0 && !event_has(event, role)) || (fd < 0 && fd != fallback))
        return told ? told : "";
    return describe_bound(model, fd, &facts) ? facts.name : "";
}

static void name_path(struct model *model, int side, struct buffer *out)
{
    const struct event *event = model->event;
    enum role folder = side ? ROLE_DIR2 : ROLE_DIR;
    int slot = event_slot(event, side ? ROLE_PATH2 : ROLE_PATH);
    const char *resolved = event_string(event, ATTACH_NAME, slot);
    const char *path = resolved ? resolved : event_string(event, ATTACH_STRING, slot);
    bool is_link_text = syscall_row(event->call)->operation == OP_SYMLINK && !side;
    if (!path && event_value(event, folder, AT_FDCWD) == AT_FDCWD)
        return;
    if (!is_link_text && (!path || path[0] != '/'))
        buffer_add_string(out, descriptor_name(model, folder, AT_FDCWD));
    if (!path || !path[0])
        return;
    if (out->size && strncmp(path, "./", 2) == 0)
        path += 2;
    if (out->size && out->bytes[out->size - 1] != '/')
        buffer_add_byte(out, '/');
    buffer_add_string(out, path);
}

const char *model_name_file(struct model *model, int side, struct buffer *out)
{
    const struct event *event = model->event;
    const char *opened = side ? NULL : event_string(event, ATTACH_NAME, SLOT_RESULT);
    const struct open_file *socket =
        event->call == CALL_connect && !side ? model->effect.open[0] : NULL;
    out->size = 0;
    if (socket && file_of(socket)->peer_address)
        buffer_add_string(out, file_of(socket)->peer_address);
    else if (event_slot(event, side ? ROLE_PATH2 : ROLE_PATH) < 0)
        buffer_add_string(out, descriptor_name(model, side ? ROLE_FD2 : ROLE_FD, -1));
    else if (!opened || syscall_row(event->call)->operation != OP_OPEN)
        name_path(model, side, out);
    if (opened && !out->size)
        buffer_add_string(out, opened);
    return buffer_string(out);
}

const struct path *model_working_directory(const struct model *model)
{
    return model->task->cwd->link->path;
}
