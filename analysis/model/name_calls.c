/* The calls that look at, add, move and remove names. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "analysis/model/state.h"
#include "stctrace/system.h"

/* Past this many paths, those that were only looked at are no longer worth their memory. */
enum { MAX_IDLE_PATHS = 1 << 20 };

static bool has_room_to_look(const struct model *model)
{
    return !promised(model->task, PROMISE_IDENTITIES) &&
           current_machine(model)->paths.by_hash.count < MAX_IDLE_PATHS;
}

static const struct file_identity *path_identity(const struct event *event, enum role role)
{
    return event_identity(event, event_slot(event, role), 0);
}

/* An inode that comes after the open can show that its path led the model to the wrong file. */
static void identify_late(struct model *model, struct open_file *open,
                          const struct file_identity *identity)
{
    struct machine *machine = current_machine(model);
    struct file *file = file_of(open);
    if (file->pooled || !open->link->path->parent || open->link->target) {
        file_learn(machine, file, identity);
        return;
    }
    struct sighting sighting = {open->link->path, identity, open->link->removed, false};
    if (file_contradicts(file, identity)) {
        open_file_relink(open, files_identify(machine, &sighting));
        uint64_t moved = open->witnessed && file->opens;
        file->opens -= moved;
        file_of(open)->opens += moved;
    } else if (!identity_has(&file->identity, IDENTITY_INODE)) {
        struct file *old = file->accessed ? NULL : files_by_inode(machine, &sighting);
        if (old && old != file && !(file->created && file->size_known && !old->open_files))
            files_merge(file, old);
    }
    file_learn(machine, file_of(open), identity);
}

static struct file *stat_by_path(struct model *model, const struct file_identity *identity)
{
    const struct event *event = model->event;
    struct machine *machine = current_machine(model);
    if (!has_room_to_look(model))
        return files_by_inode(machine, &(struct sighting){.identity = identity});
    if (identity_has(identity, IDENTITY_MODE) && S_ISLNK(identity->mode))
        return NULL;
    struct place place = resolve_argument(model, ROLE_PATH, true);
    if (place.link || !place.path)
        return place.link ? place.link->file : NULL;
    /* What it saw may have been renamed or removed before its result was logged. */
    if (event->flags & CALL_WAS_ENTERED && place.path->absent)
        return NULL;
    return files_identify(machine, &(struct sighting){place.path, identity, false, false})->file;
}

void apply_stat(struct model *model)
{
    const struct event *event = model->event;
    const struct file_identity *identity = path_identity(event, ROLE_STAT);
    const char *text = event_string(event, ATTACH_STRING, event_slot(event, ROLE_PATH));
    struct effect *effect = &model->effect;
    bool by_descriptor = text ? !text[0] : event_value(event, ROLE_FLAGS, 0) & AT_EMPTY_PATH;
    if (by_descriptor)
        effect->open[0] =
            bind_descriptor(model, event_fd(event, ROLE_DIR), event_slot(event, ROLE_DIR), true);
    if (!identity)
        return;
    struct file *file;
    if (effect->open[0]) {
        if (!promised(model->task, PROMISE_IDENTITIES))
            identify_late(model, effect->open[0], identity);
        file = file_of(effect->open[0]);
    } else {
        file = stat_by_path(model, identity);
    }
    if (file && !file_contradicts(file, identity))
        observe_size(model, file, identity);
}

/* The link that a path argument named on entry. Unless `needed`, only a file already known. */
static struct link *named_link(struct model *model, enum role role, struct place place, bool needed)
{
    struct machine *machine = current_machine(model);
    struct sighting sighting = {place.path, path_identity(model->event, role), false, false};
    if (place.link || !place.path)
        return place.link;
    if (path_link(place.path) && !sighting.identity)
        return place.path->link;
    if (!needed && !path_link(place.path) && !files_by_inode(machine, &sighting))
        return NULL;
    return files_identify(machine, &sighting);
}

void apply_truncate(struct model *model)
{
    struct effect *effect = &model->effect;
    if (event_slot(model->event, ROLE_PATH) >= 0)
        effect->subject =
            named_link(model, ROLE_PATH, resolve_argument(model, ROLE_PATH, true), true);
    struct link *link = effect->open[0] ? effect->open[0]->link : effect->subject;
    if (!link)
        return;
    set_size(model, link->file, (uint64_t)event_value(model->event, ROLE_LENGTH, 0));
    link->file->size_known = event_has(model->event, ROLE_LENGTH);
}

void apply_rename(struct model *model)
{
    const struct event *event = model->event;
    struct place from = resolve_argument(model, ROLE_PATH, false);
    struct place to = resolve_argument(model, ROLE_PATH2, false);
    bool exchange = event_value(event, ROLE_FLAGS, 0) & RENAME_EXCHANGE;
    model->task->trace->shows_rename = true;
    if (!from.path || !to.path)
        return;
    struct link *moved = named_link(model, ROLE_PATH, from, true);
    struct link *replaced = named_link(model, ROLE_PATH2, to, false);
    if (replaced && replaced->file == moved->file)
        return; /* Two names of one file both stay. */
    if (replaced && !exchange)
        link_remove(replaced, event->time);
    files_move(current_machine(model), from.path, to.path, exchange ? MOVE_EXCHANGE : MOVE_RENAME);
    if (moved->file->fate == FATE_KEPT) {
        moved->file->fate = FATE_RENAMED;
        moved->file->fate_time = event->time;
    }
}

void apply_link(struct model *model)
{
    bool follow = event_value(model->event, ROLE_FLAGS, 0) & AT_SYMLINK_FOLLOW;
    struct link *old =
        named_link(model, ROLE_PATH, resolve_argument(model, ROLE_PATH, follow), true);
    struct place to = resolve_argument(model, ROLE_PATH2, false);
    if (!old || !to.path)
        return;
    struct file *file = old->file;
    link_add(current_machine(model), file, to.path, false)->target = old->target;
    file->identity.links += identity_has(&file->identity, IDENTITY_LINKS);
    file->nameless = false;
}

void apply_symlink(struct model *model)
{
    const struct event *event = model->event;
    struct machine *machine = current_machine(model);
    const char *target = event_string(event, ATTACH_STRING, event_slot(event, ROLE_PATH));
    struct place place = resolve_argument(model, ROLE_PATH2, false);
    if (!target || !place.path || !place.path->parent)
        return;
    struct link *link = files_identify(machine, &(struct sighting){place.path, .fresh = true});
    link->target = arena_string(&machine->arena, target);
    link->file->type = FILE_SYMLINK;
}

void apply_unlink(struct model *model)
{
    struct place place = resolve_argument(model, ROLE_PATH, false);
    if (!place.path)
        return;
    /* Another thread may have created the name anew before this call was seen to end. */
    const struct link *current = path_link(place.path);
    const struct file_identity *identity = path_identity(model->event, ROLE_PATH);
    if (current && model->event->flags & CALL_WAS_ENTERED &&
        (identity ? file_contradicts(current->file, identity)
                  : current->file->created && current->file->created_time > model->event->time))
        return;
    struct link *link = named_link(model, ROLE_PATH, place, false);
    if (link && !link->removed)
        link_remove(link, model->event->time);
    place.path->absent = true;
}

void apply_chdir(struct model *model)
{
    struct link *link = model->effect.open[0] ? model->effect.open[0]->link : NULL;
    if (event_slot(model->event, ROLE_PATH) >= 0) {
        model->directory[0] = directory_of(model, ROLE_PATH); /* For model_name_file(). */
        struct place place = resolve_argument(model, ROLE_PATH, true);
        link = place.link;
        if (!link && place.path)
            link = directory_link(current_machine(model), place.path);
    }
    model->task->cwd->link = link ? link : link_made_up(model, "<unknown>");
}

/* A path that is not there is a new and empty file when O_CREAT next opens it. */
void apply_not_found(struct model *model)
{
    const struct event *event = model->event;
    enum operation operation = syscall_row(event->call)->operation;
    model->directory[0] = directory_of(model, ROLE_PATH);
    bool looks = operation == OP_OPEN || operation == OP_STAT || operation == OP_LOOKUP ||
                 operation == OP_UNLINK;
    if (!looks || event->result != -ENOENT || event->flags & CALL_WAS_ENTERED ||
        !has_room_to_look(model))
        return;
    /* What is missing from "a/../b" may be "a". */
    const char *text = event_string(event, ATTACH_STRING, event_slot(event, ROLE_PATH));
    if (!text || !text[0] || strstr(text, "/.."))
        return;
    struct place place = resolve_argument(model, ROLE_PATH, operation != OP_UNLINK);
    if (!place.path || place.link)
        return;
    if (path_link(place.path))
        link_remove(place.path->link, event->time);
    place.path->absent = true;
}
