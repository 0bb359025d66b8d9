/* Walks a path as the kernel would, through the symbolic links and descriptors that are known. */
#include <fcntl.h>

#include "analysis/model/state.h"

enum { MAX_SYMLINKS = 40 };

struct link *directory_link(struct machine *machine, struct path *path)
{
    bool is_new = !path_link(path);
    struct link *link = files_identify(machine, &(struct sighting){.path = path});
    if (is_new || !identity_has(&link->file->identity, IDENTITY_MODE))
        link->file->type = FILE_DIRECTORY;
    return link;
}

/* `guess` starts from a directory that had no name. If it ends as `truth` does, now it has. */
void learn_location(struct model *model, struct path *guess, struct path *truth)
{
    while (guess->parent && truth->parent && strcmp(guess->name, truth->name) == 0) {
        guess = guess->parent;
        truth = truth->parent;
    }
    if (!guess->parent && !guess->absolute && truth->absolute)
        files_move(current_machine(model), guess, truth, MOVE_CORRECTION);
}

static struct link *working_directory(struct model *model, int slot)
{
    struct working_directory *cwd = model->task->cwd;
    const struct attachment *name = event_attachment(model->event, ATTACH_NAME, slot);
    if (!name || *(const char *)name->data != '/' ||
        path_equals(cwd->link->path, name->data, name->size))
        return cwd->link;
    struct machine *machine = current_machine(model);
    struct path *path = path_intern(&machine->paths, name->data);
    learn_location(model, cwd->link->path, path);
    return cwd->link = directory_link(machine, path);
}

struct link *directory_of(struct model *model, enum role path_role)
{
    if (model->directory[path_role == ROLE_PATH2])
        return model->directory[path_role == ROLE_PATH2];
    const struct event *event = model->event;
    enum role role = path_role == ROLE_PATH ? ROLE_DIR : ROLE_DIR2;
    int fd = (int)event_value(event, role, AT_FDCWD), slot = event_slot(event, role);
    if (fd == AT_FDCWD)
        return working_directory(model, slot);
    const char *text = event_string(event, ATTACH_STRING, event_slot(event, path_role));
    bool used = event_succeeded(event) && !(text && text[0] == '/');
    const struct open_file *open = bind_descriptor(model, fd, slot, used);
    return open ? open->link : NULL;
}

static int small_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits && digits < 10 && !text[digits] ? (int)strtol(text, NULL, 10) : -1;
}

static bool is_top(const struct path *path, const char *name)
{
    return path->absolute && path->parent && !path->parent->parent && !strcmp(path->name, name);
}

/* The task that /proc/self, /proc/PID or /proc/PID/task/TID stands for. */
static const struct task *task_behind(const struct model *model, const struct path *path)
{
    const struct path *above = path->parent;
    if (above && strcmp(above->name, "task") == 0 && above->parent)
        above = above->parent->parent;
    if (!above || !is_top(above, "proc"))
        return NULL;
    if (strcmp(path->name, "self") == 0 || strcmp(path->name, "thread-self") == 0)
        return model->task;
    return map_get(&model->task->trace->tasks, (uint32_t)small_number(path->name));
}

static struct link *magic_link(const struct model *model, const struct path *path)
{
    static const char *const streams[] = {"stdin", "stdout", "stderr"};
    const struct path *folder = path->parent;
    if (!folder || !folder->parent)
        return NULL;
    const struct task *task = NULL;
    int fd = -1;
    if (strcmp(path->name, "cwd") == 0 && (task = task_behind(model, folder)))
        return task->cwd->link;
    if (strcmp(folder->name, "fd") == 0) {
        task = is_top(folder->parent, "dev") ? model->task : task_behind(model, folder->parent);
        fd = small_number(path->name);
    } else if (is_top(folder, "dev")) {
        task = model->task;
        for (int i = 0; i < 3; i++)
            fd = strcmp(path->name, streams[i]) == 0 ? i : fd;
    }
    const struct open_file *open = task ? table_get(task->table, fd) : NULL;
    return open ? open->link : NULL;
}

static struct path *step_up(struct paths *paths, struct path *path)
{
    if (path->parent && strcmp(path->name, "..") != 0)
        return path->parent;
    return path->absolute ? path : path_child(paths, path, "..", 2);
}

static struct place walk(struct model *model, struct place place, const char *text, bool follow,
                         int *symlinks_left)
{
    struct paths *paths = &current_machine(model)->paths;
    if (text[0] == '/')
        place = (struct place){path_intern(paths, "/"), NULL};
    while (*(text += strspn(text, "/"))) {
        const char *name = text;
        size_t length = strcspn(text, "/");
        text += length;
        if (length == 1 && name[0] == '.')
            continue;
        if (length == 2 && name[0] == '.' && name[1] == '.') {
            place = (struct place){step_up(paths, place.path), NULL};
            continue;
        }
        struct place folder = {place.path, NULL};
        place = (struct place){path_child(paths, place.path, name, length), NULL};
        if (!*text && !follow)
            break;
        struct link *link = magic_link(model, place.path);
        if (link)
            place = (struct place){link->path, link};
        else if ((link = path_link(place.path)) && link->target && (*symlinks_left)-- > 0)
            place = walk(model, folder, link->target, true, symlinks_left);
    }
    return place;
}

/* The path is NULL if the text is relative and there is nowhere to start from. */
static struct place resolve_text(struct model *model, struct link *start, const char *text,
                                 bool follow)
{
    int symlinks_left = MAX_SYMLINKS;
    if (!start && text[0] != '/')
        return (struct place){0};
    return walk(model, (struct place){start ? start->path : NULL, start}, text, follow,
                &symlinks_left);
}

/* A descriptor in the path counts for more than the tracer's word, and that for more than a walk.
 */
struct place resolve_argument(struct model *model, enum role path_role, bool follow)
{
    int slot = event_slot(model->event, path_role);
    const char *text = event_string(model->event, ATTACH_STRING, slot);
    const char *name = event_string(model->event, ATTACH_NAME, slot);
    struct link *start = directory_of(model, path_role);
    struct place place = text ? resolve_text(model, start, text, follow) : (struct place){0};
    if (!place.link && name && name[0] == '/')
        place.path = path_intern(&current_machine(model)->paths, name);
    return place;
}
