/* The calls that make, copy, change and close descriptors. */
#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/mman.h>

#include "analysis/model/state.h"

/* O_APPEND, O_NONBLOCK, O_ASYNC, O_DIRECT and O_NOATIME: all that F_SETFL changes. */
enum { SETTABLE_FLAGS = 02000 | 04000 | 020000 | 040000 | 01000000 };

static struct open_file *make_descriptor(struct model *model, int fd, struct link *link,
                                         uint64_t flags)
{
    struct open_file *open = open_file_create(model, link, flags);
    open->position_known = open->witnessed = true;
    install_descriptor(model, fd, open, flags & OPEN_CLOSE_ON_EXEC);
    return open;
}

static void count_open(struct model *model, int index, struct open_file *open)
{
    ARRAY_PUSH(model->held, open_file_hold(open));
    model->effect.made[index] = open;
    file_of(open)->opens++;
}

uint64_t event_open_flags(const struct event *event)
{
    uint64_t flags = event_flags(event, 0);
    if (event_slot(event, ROLE_FLAGS_POINTER) < 0 && event_slot(event, ROLE_FLAGS) < 0)
        return OPEN_CREATE | OPEN_WRITE_ONLY | OPEN_TRUNCATE;
    if (flags & OPEN_PATH_ONLY)
        flags &= OPEN_PATH_ONLY | OPEN_CLOSE_ON_EXEC | OPEN_DIRECTORY | OPEN_NO_FOLLOW;
    return flags;
}

/* A path that the kernel calls by another name went through a symbolic link. */
void learn_alias(struct model *model, struct path *asked, const struct link *link)
{
    struct machine *machine = current_machine(model);
    if (asked == link->path || !asked->parent || !link->path->absolute || link->removed ||
        link->file->type == FILE_PROC)
        return;
    const struct link *old = path_link(asked);
    /* A stat through the symbolic link may have shown the size. */
    if (old && old->file != link->file && old->file->size_known && !link->file->size_known) {
        link->file->size = old->file->size;
        link->file->size_known = true;
    }
    struct link *alias = files_identify(machine, &(struct sighting){asked, .fresh = true});
    alias->target = arena_string(&machine->arena, path_text(link->path, &model->text));
}

/* For want of an inode. `*was_absent` says whether the path was known to name nothing. */
static struct link *open_by_path(struct model *model, uint64_t flags, bool fresh, bool *was_absent)
{
    const struct event *event = model->event;
    struct machine *machine = current_machine(model);
    const char *name = event_string(event, ATTACH_NAME, SLOT_RESULT);
    bool follow = !(flags & OPEN_NO_FOLLOW) && !(fresh && !(flags & OPEN_TEMPORARY));
    struct place place = resolve_argument(model, ROLE_PATH, follow);
    struct path *named = name && name[0] ? path_intern(&machine->paths, name) : NULL;
    if (named && place.path && !place.path->absolute && !(flags & OPEN_TEMPORARY)) {
        learn_location(model, place.path, named);
        place = resolve_argument(model, ROLE_PATH, follow);
    }
    if (place.link && !fresh && (!named || named == place.path || place.link->removed))
        return place.link;
    *was_absent = named ? named->absent : place.path && place.path->absent;
    if (named) {
        struct link *link = link_from_kernel(model, SLOT_RESULT, 0, fresh);
        if (place.path && !place.link && !fresh)
            learn_alias(model, resolve_argument(model, ROLE_PATH, false).path, link);
        return link;
    }
    if (!place.path) {
        struct link *link = link_made_up(model, "<unknown>");
        file_learn(machine, link->file, event_identity(event, SLOT_RESULT, 0));
        return link;
    }
    struct sighting sighting = {place.path, event_identity(event, SLOT_RESULT, 0), .fresh = fresh};
    if (flags & OPEN_TEMPORARY) {
        sighting.path = path_child(&machine->paths, place.path, "#unnamed", strlen("#unnamed"));
        sighting.deleted = true;
    }
    struct link *link = files_identify(machine, &sighting);
    link->file->nameless |= sighting.deleted;
    return link;
}

static void note_namespace(struct link *link, uint16_t mount_namespace)
{
    uint16_t mark = (uint16_t)(mount_namespace + 1), *opened_in = &link->path->opened_in;
    link->file->mount_namespace = mount_namespace;
    *opened_in = !*opened_in || *opened_in == mark ? mark : SEVERAL_NAMESPACES;
}

void apply_open(struct model *model)
{
    const struct event *event = model->event;
    const struct file_identity *identity = event_identity(event, SLOT_RESULT, 0);
    uint64_t flags = event_open_flags(event);
    bool fresh = flags & OPEN_TEMPORARY || (flags & OPEN_CREATE && flags & OPEN_EXCLUSIVE);
    bool was_absent = false;
    struct link *link = identity_has(identity, IDENTITY_INODE)
                            ? link_from_kernel(model, SLOT_RESULT, 0, fresh)
                            : NULL;
    if (!link)
        link = open_by_path(model, flags, fresh, &was_absent);

    struct file *file = link->file;
    if (!file->opens && !file->accessed) {
        file->name = link;
        file->created = fresh || (flags & OPEN_CREATE && !file->size_known);
        file->created_time = event->time;
        note_namespace(link, model->task->mount_namespace);
    }
    if (flags & OPEN_TEMPORARY)
        file->identity.known |= IDENTITY_LINKS;
    else if (flags & OPEN_DIRECTORY)
        file->type = FILE_DIRECTORY;
    /* A file that has been written since is not empty any more. */
    bool emptied = flags & OPEN_TRUNCATE ||
                   ((fresh || (was_absent && flags & OPEN_CREATE)) && !file->changed_at);
    observe_size(model, file, identity);
    if (emptied)
        set_size(model, file, 0);
    count_open(model, 0, make_descriptor(model, (int)event->result, link, flags));
    model->effect.made[0]->unconfirmed = !promised(model->task, PROMISE_IDENTITIES) &&
                                         !event_attachment(event, ATTACH_NAME, SLOT_RESULT);
}

void apply_new_descriptor(struct model *model)
{
    const struct event *event = model->event;
    uint64_t flags = (uint64_t)event_value(event, ROLE_FLAGS, 0);
    bool memfd = event->call == CALL_memfd_create;
    bool on_exec = memfd ? flags & MFD_CLOEXEC
                         : flags & OPEN_CLOSE_ON_EXEC || event->call == CALL_io_uring_setup;
    struct link *link = link_from_kernel(model, SLOT_RESULT, 0, memfd);
    if (!link) {
        const char *label = event_string(event, ATTACH_STRING, event_slot(event, ROLE_PATH));
        model->text.size = 0;
        buffer_format(&model->text, "%s%s",
                      memfd                         ? "/memfd:"
                      : is_socket_call(event->call) ? "socket"
                                                    : syscall_row(event->call)->name,
                      memfd && label ? label : "");
        link = link_made_up(model, buffer_string(&model->text));
    }
    if (memfd)
        set_size(model, link->file, 0);
    count_open(model, 0,
               make_descriptor(model, (int)event->result, link,
                               OPEN_READ_WRITE | (on_exec ? OPEN_CLOSE_ON_EXEC : 0)));
}

void apply_new_pair(struct model *model)
{
    const struct event *event = model->event;
    int slot = event_slot(event, ROLE_FD_PAIR);
    const uint64_t *fds = event_words(event, slot, 2);
    if (!fds || (int)fds[0] < 0 || (int)fds[1] < 0)
        return;
    bool sockets = syscall_row(event->call)->classes & CLASS_NETWORK;
    uint64_t flags = (uint64_t)event_value(event, ROLE_FLAGS, 0) & OPEN_CLOSE_ON_EXEC;
    struct link *ends[2];
    for (int i = 0; i < 2; i++) {
        ends[i] = i && !sockets ? ends[0] : link_from_kernel(model, slot, (uint32_t)i, false);
        if (!ends[i])
            ends[i] = link_made_up(model, sockets ? "socket" : "pipe");
        uint64_t mode = sockets ? OPEN_READ_WRITE : (uint64_t)i;
        count_open(model, i, make_descriptor(model, (int)fds[i], ends[i], flags | mode));
    }
    if (sockets && !ends[1]->file->pooled) {
        ends[0]->file->peer = ends[1]->file;
        ends[1]->file->peer = ends[0]->file;
    }
}

/* pidfd_getfd: a log tells the number and the name, which is enough to find the owner. */
static struct open_file *find_taken(const struct model *model, const struct link *link)
{
    struct open_file *found = NULL;
    MAP_FOR_EACH (entry, &model->task->trace->tasks) {
        const struct task *task = entry->value;
        struct open_file *open = table_get(task->table, (int)model->event->args[1]);
        if (open && (!link || file_of(open) == link->file) &&
            (!found || task->process != model->task->process))
            found = open;
    }
    return found;
}

/* A descriptor from a call that the analysis does not follow, such as accept. */
void apply_foreign_descriptor(struct model *model)
{
    const struct event *event = model->event;
    const struct syscall *row = syscall_row(event->call);
    struct link *link = link_from_kernel(model, SLOT_RESULT, 0, false);
    struct open_file *taken = event->call == CALL_pidfd_getfd ? find_taken(model, link) : NULL;
    if (taken) {
        install_descriptor(model, (int)event->result, taken, true);
        return;
    }
    if (!link && promised(model->task, PROMISE_DESCRIPTORS)) {
        table_close(model->task->table, (int)event->result);
        return;
    }
    if (!link)
        link = link_made_up(model, row->classes & CLASS_NETWORK ? "socket" : row->name);
    make_descriptor(model, (int)event->result, link, 0)->position_known =
        event->call != CALL_pidfd_getfd;
}

void apply_dup(struct model *model, bool close_on_exec)
{
    struct open_file *open = model->effect.open[0];
    int fd = (int)model->event->result;
    model->task->trace->shows_dup = true;
    if (!open)
        return;
    model->effect.open[1] = NULL;
    if (!model->displaced && (model->displaced = table_get(model->task->table, fd)))
        ARRAY_PUSH(model->held, open_file_hold(model->displaced));
    if (fd != event_fd(model->event, ROLE_FD))
        install_descriptor(model, fd, open, close_on_exec);
}

void apply_fcntl(struct model *model)
{
    const struct event *event = model->event;
    struct open_file *open = model->effect.open[0];
    int64_t command = event_value(event, ROLE_COMMAND, -1);
    uint64_t value = (uint64_t)event_value(event, ROLE_VALUE, 0);
    if (!open || event->result < 0)
        return;
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        apply_dup(model, command == F_DUPFD_CLOEXEC);
    else if (command == F_SETFD || command == F_GETFD)
        table_set_close_on_exec(model->task->table, event_fd(event, ROLE_FD),
                                (command == F_SETFD ? value : (uint64_t)event->result) &
                                    FD_CLOEXEC);
    else if (command == F_SETFL)
        open->flags = (open->flags & ~(uint64_t)SETTABLE_FLAGS) | (value & SETTABLE_FLAGS);
    else if (command == F_GETFL && !open->witnessed)
        open->flags = (uint64_t)event->result;
}

void apply_ioctl(struct model *model)
{
    int64_t request = event_value(model->event, ROLE_COMMAND, 0);
    if (request == REQUEST_FIOCLEX || request == REQUEST_FIONCLEX)
        table_set_close_on_exec(model->task->table, event_fd(model->event, ROLE_FD),
                                request == REQUEST_FIOCLEX);
    else if (request == REQUEST_FICLONE || request == REQUEST_FICLONERANGE)
        apply_clone(model);
}

void apply_close_range(struct model *model)
{
    const struct event *event = model->event;
    struct task *task = model->task;
    int64_t flags = event_value(event, ROLE_FLAGS, 0);
    if (flags & CLOSE_RANGE_UNSHARE)
        table_unshare(&task->table);
    descriptor_list list = table_range(task->table, (uint32_t)event_value(event, ROLE_VALUE, 1),
                                       (uint32_t)event_value(event, ROLE_VALUE2, 0));
    for (size_t i = 0; i < list.count; i++) {
        if (flags & CLOSE_RANGE_CLOEXEC)
            table_set_close_on_exec(task->table, list.items[i], true);
        else
            close_and_keep(task, list.items[i]);
    }
    free(list.items);
    show_closed(model);
    task->pending.active = true;
    pending_end(model, &task->pending);
}
