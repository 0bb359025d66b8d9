/*
 * Which open file a descriptor stands for. Live, the table always knows. A log may begin late or
 * leave out calls, and then its -y names, and what other tasks were seen to do, fill the gaps.
 */
#include <ctype.h>
#include <sys/stat.h>

#include "analysis/model/state.h"

enum { MAX_REMEMBERED_FD = 1 << 16, MAX_UNNAMED_FILES = 200000 };

struct open_file *open_file_create(struct model *model, struct link *link, uint64_t flags)
{
    struct open_file *open = allocate(1, sizeof *open);
    open->link = link;
    open->flags = flags & ~(uint64_t)OPEN_CLOSE_ON_EXEC;
    if (link->file->pooled)
        open->own_name = copy_string(buffer_string(&model->pooled_name));
    return open;
}

static void remember(struct map *map, uint64_t key, struct open_file *open)
{
    struct open_file *old = map_get(map, key);
    map_put(map, key, open_file_hold(open));
    open_file_release(old);
}

void install_descriptor(struct model *model, int fd, struct open_file *open, bool close_on_exec)
{
    struct trace *trace = model->task->trace;
    table_install(table_for(model->task, fd), fd, open, close_on_exec);
    if (promised(model->task, PROMISE_ANCESTRY) || fd >= MAX_REMEMBERED_FD)
        return;
    /* A child that redirects its own output says nothing about anyone else's. */
    if (fd > 2)
        remember(&trace->latest, host_key(model->task->family, fd), open);
    if (!trace->shows_spawn)
        remember(&model->task->own, (uint32_t)fd, open);
}

/* A server makes sockets without end, and each would cost a row. */
static struct link *pool_for(struct model *model, const char *name)
{
    bool pipe = strncmp(name, "pipe", 4) == 0;
    if ((!pipe && strncmp(name, "socket", 6) != 0) || model->unnamed_count < MAX_UNNAMED_FILES) {
        model->unnamed_count += name[0] != '/';
        return NULL;
    }
    model->pooled_name.size = 0;
    buffer_add_string(&model->pooled_name, name);
    struct machine *machine = current_machine(model);
    struct path *path = path_intern(&machine->paths, pipe ? "pipe:[others]" : "socket:[others]");
    struct link *link = files_identify(machine, &(struct sighting){.path = path});
    link->file->pooled = true;
    model->doubts.pooled_files++;
    return link;
}

struct link *link_made_up(struct model *model, const char *name)
{
    struct link *link = pool_for(model, name);
    if (link)
        return link;
    struct machine *machine = current_machine(model);
    struct path *path = path_intern(&machine->paths, name);
    link = files_identify(machine, &(struct sighting){path, .deleted = true, .fresh = true});
    link->file->nameless = true;
    return link;
}

/* strace -yy tells a device from a file. */
static void learn_detail(struct model *model, struct file *file, int slot)
{
    const char *detail = event_string(model->event, ATTACH_DETAIL, slot);
    if (!detail || identity_has(&file->identity, IDENTITY_MODE))
        return;
    struct file_identity identity = {.known = IDENTITY_MODE};
    if (strncmp(detail, "char ", 5) == 0)
        identity.mode = S_IFCHR;
    else if (strncmp(detail, "block ", 6) == 0)
        identity.mode = S_IFBLK;
    if (identity.mode)
        file_learn(current_machine(model), file, &identity);
}

/* strace -yy gives a connected socket's addresses in place of its name. */
static bool is_bare_socket(const struct event *event, int slot)
{
    const char *detail = event_string(event, ATTACH_DETAIL, slot);
    return detail && isupper((unsigned char)detail[0]) && strstr(detail, ":[");
}

/* NULL if the event does not name what is in the slot. */
struct link *link_from_kernel(struct model *model, int slot, uint32_t index, bool fresh)
{
    const struct attachment *name = event_attachment_at(model->event, ATTACH_NAME, slot, index);
    if (!name || !name->size)
        return is_bare_socket(model->event, slot) ? link_made_up(model, "socket") : NULL;
    struct link *link = pool_for(model, name->data);
    if (link)
        return link;
    struct machine *machine = current_machine(model);
    struct sighting sighting = {
        .path = path_intern(&machine->paths, name->data),
        .identity = event_identity(model->event, slot, index),
        .deleted = name->flags & ATTACHMENT_DELETED,
        .fresh = fresh,
    };
    link = files_identify(machine, &sighting);
    learn_detail(model, link->file, slot);
    return link;
}

bool goes_by(const struct open_file *open, const struct attachment *name)
{
    if (path_equals(open->link->path, name->data, name->size))
        return true;
    const char *text = name->data;
    /* A removed name follows its directory through renames, which the model does not do for it. */
    if (open->link->removed && name->flags & ATTACHMENT_DELETED &&
        strcmp(basename(text), open->link->path->name) == 0)
        return true;
    /* What strace -yy calls a socket changes as it is bound and connected. */
    const struct file *file = file_of(open);
    return text[0] != '/' && !file->nameless &&
           (file->pooled || (file->type == FILE_SOCKET && strncmp(text, "pipe:", 5) != 0 &&
                             strncmp(text, "anon_inode:", 11) != 0));
}

/* Whether a new name for a descriptor means that its file moved, and not that it is another. */
static bool was_renamed(const struct task *task, const struct open_file *open, int fd,
                        const struct path *to)
{
    const struct trace *trace = task->trace;
    if (!to->absolute || !open->link->path->absolute)
        return false;
    if (promised(task, PROMISE_ALL_CALLS))
        return true;
    bool movable = file_of(open)->type == FILE_REGULAR || file_of(open)->type == FILE_DIRECTORY;
    bool surely_its = trace->shows_spawn || map_get(&task->own, (uint32_t)fd) == open;
    return movable && surely_its && open->witnessed && trace->shows_close && !open->link->removed &&
           (!path_link(to) || (trace->shows_dup && !trace->shows_rename));
}

/* An old strace -y names no results, so only its first use shows where an open's path led. */
static void correct_path(struct model *model, struct open_file *open, struct path *real)
{
    struct machine *machine = current_machine(model);
    struct link *link = open->link;
    struct file *file = link->file;
    struct path *asked = link->path;
    if (file->opens == 1 && !file->accessed && !link->removed) {
        link_move(machine, link, real, false);
        file_classify(link->file);
        learn_alias(model, asked, link);
        return;
    }
    open_file_relink(open, files_identify(machine, &(struct sighting){.path = real}));
    file->opens -= file->opens > 0;
    file_of(open)->opens++;
    if (open->flags & OPEN_TRUNCATE)
        set_size(model, file_of(open), 0);
}

/* Returns false if the name shows that the descriptor is no longer this open file. */
static bool follow_name(struct model *model, struct open_file *open, int fd,
                        const struct attachment *name)
{
    struct machine *machine = current_machine(model);
    struct path *path = path_intern(&machine->paths, name->data);
    struct link *link = open->link;
    struct file *file = link->file;
    bool other_kind = (file->type == FILE_SOCKET || file->type == FILE_PIPE) &&
                      strncmp(link->path->name, name->data, strlen("pipe")) != 0;
    if (file->nameless && !other_kind) {
        link_move(machine, link, path, false);
        link->file->nameless = false;
        file_classify(link->file);
    } else if (!link->path->absolute && link->path->parent && path->absolute) {
        learn_location(model, link->path, path);
        if (link->path != path)
            link_move(machine, link, path, false);
    } else if (open->unconfirmed && path->absolute && link->path->absolute) {
        correct_path(model, open, path);
    } else if (was_renamed(model->task, open, fd, path)) {
        if (path_link(link->path) == link)
            files_move(machine, link->path, path, MOVE_RENAME);
        else
            link_move(machine, link, path, true);
    } else {
        return false;
    }
    return true;
}

/*
 * With no clone in the log, which tasks share a table is a guess. A task may be using what another
 * opened, or what it opened itself before another seemed to take the number.
 */
static struct open_file *borrow(struct model *model, int fd, const struct attachment *name)
{
    const struct trace *trace = model->task->trace;
    struct open_file *open = trace->shows_spawn ? NULL : map_get(&model->task->own, (uint32_t)fd);
    if (open && (!name || goes_by(open, name)))
        return open;
    open = trace->origins > 1 ? map_get(&trace->latest, host_key(model->task->family, fd)) : NULL;
    if (!open || (name && !goes_by(open, name)))
        return NULL;
    model->doubts.borrowed_descriptors += !name && model->event->kind == EVENT_CALL;
    return open;
}

/* A descriptor from before the log is one open file in all the processes that were given it. */
static struct open_file *adopt(struct model *model, int fd, int slot, const struct attachment *name)
{
    struct task *task = model->task;
    struct trace *trace = task->trace;
    bool original = !promised(task, PROMISE_DESCRIPTORS) && fd < MAX_REMEMBERED_FD &&
                    (fd >= 64 || !(task->table->low_closed >> fd & 1));
    uint64_t key = host_key(fd > 2 ? task->table->origin : task->family, fd);
    struct open_file *open = original ? map_get(&trace->inherited, key) : NULL;
    if (!open || (name ? !goes_by(open, name) : is_bare_socket(model->event, slot))) {
        char label[32];
        snprintf(label, sizeof label, "<fd %d>", fd);
        struct link *link = link_from_kernel(model, slot, 0, false);
        open = open_file_create(model, link ? link : link_made_up(model, label), 0);
        if (original)
            remember(&trace->inherited, key, open);
    }
    install_descriptor(model, fd, open, false);
    return open;
}

/* `exists` says that the kernel took the descriptor, so it has to stand for something. */
struct open_file *bind_descriptor(struct model *model, int fd, int slot, bool exists)
{
    if (fd < 0)
        return NULL;
    struct open_file *open = table_get(table_for(model->task, fd), fd);
    const struct attachment *name = event_attachment(model->event, ATTACH_NAME, slot);
    if (name && !name->size)
        name = NULL;
    if (open && !name) {
        if (!model->event->attachment_count || file_of(open)->type == FILE_SOCKET ||
            !is_bare_socket(model->event, slot))
            return open;
        table_close(model->task->table, fd);
    }
    if (!name && is_bare_socket(model->event, slot))
        return adopt(model, fd, slot, NULL);
    if (!open || !name || !goes_by(open, name)) {
        struct open_file *borrowed = borrow(model, fd, name);
        if (borrowed)
            return borrowed;
        if (!open || !name || !follow_name(model, open, fd, name))
            return name || exists ? adopt(model, fd, slot, name) : NULL;
    }
    open->unconfirmed = false;
    if (name->flags & ATTACHMENT_DELETED && !open->link->removed)
        link_remove(open->link, model->event->time);
    return open;
}

static bool is_same_file(const struct open_file *open, const struct link *link,
                         const struct file_identity *identity)
{
    return open &&
           (link ? file_of(open) == link->file : !file_contradicts(file_of(open), identity));
}

void describe_descriptor(struct model *model)
{
    const struct event *event = model->event;
    int fd = (int)event->descriptor.fd;
    if (fd < 0)
        return;
    const struct file_identity *identity = event_identity(event, SLOT_SUBJECT, 0);
    struct link *link = link_from_kernel(model, SLOT_SUBJECT, 0, false);
    const struct task *twin = event->descriptor.twin_tid
                                  ? task_find(model, event->host, (int)event->descriptor.twin_tid)
                                  : NULL;
    struct open_file *open = twin ? table_get(twin->table, (int)event->descriptor.twin_fd) : NULL;
    if (open && !event->attachment_count) {
        install_descriptor(model, fd, open, false);
        return;
    }
    if (!is_same_file(open, link, identity))
        open = table_get(table_for(model->task, fd), fd);
    if (!is_same_file(open, link, identity)) {
        char label[32];
        snprintf(label, sizeof label, "<fd %d>", fd);
        open = open_file_create(model, link ? link : link_made_up(model, label), 0);
        file_learn(current_machine(model), file_of(open), identity);
    }
    /* A call in flight may have moved the position already, and will be applied when it ends. */
    if (!open->movers) {
        open->position = capped(event->descriptor.offset);
        open->position_known = true;
    }
    open->flags = event->descriptor.open_flags & ~(uint64_t)OPEN_CLOSE_ON_EXEC;
    observe_size(model, file_of(open), identity);
    learn_peer(model, open);
    install_descriptor(model, fd, open, event->descriptor.open_flags & OPEN_CLOSE_ON_EXEC);
}
