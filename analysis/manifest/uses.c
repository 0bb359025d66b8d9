#include "analysis/manifest/uses.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "analysis/model/model.h"
#include "stctrace/system.h"

struct use {
    struct uses *uses;
    struct name_tree *tree;
    const struct event *event;
    const struct effect *effect;
};

static bool is_file_or_directory(enum file_type type)
{
    return type == FILE_REGULAR || type == FILE_DIRECTORY || type == FILE_SYMLINK;
}

static void learn_identity(struct node *node, const struct file_identity *identity)
{
    if (identity_has(identity, IDENTITY_DEVICE | IDENTITY_INODE))
        node->inode = identity->inode ^ identity->device * 0x9e3779b97f4a7c15U;
    if (identity_has(identity, IDENTITY_MODE)) {
        node->directory |= S_ISDIR(identity->mode);
        node->symbolic_link |= S_ISLNK(identity->mode);
    }
}

/* The name that a link has now; NULL if it has none in the file system. */
static struct node *walk_to_link(const struct use *use, const struct link *link)
{
    if (link->removed || link->file->nameless || !is_file_or_directory(link->file->type))
        return NULL;
    const char *path = path_text(link->path, &use->uses->path);
    return link->path->absolute ? name_tree_walk_resolved(use->tree, path)
                                : name_tree_walk(use->tree, path, false);
}

static struct node *bind_link(const struct use *use, const struct link *link, struct node *node)
{
    node = name_tree_confirm(use->tree, node);
    node->directory |= link->file->type == FILE_DIRECTORY;
    learn_identity(node, &link->file->identity);
    map_put(&use->uses->by_link, (uintptr_t)link, node);
    return node;
}

/* A descriptor keeps its node through renames and removal. An inherited one gets it at first use.
 */
static struct node *node_of_link(const struct use *use, const struct link *link)
{
    if (!link || !is_file_or_directory(link->file->type))
        return NULL;
    struct node *node = map_get(&use->uses->by_link, (uintptr_t)link);
    if (node)
        return node;
    node = walk_to_link(use, link);
    return node ? bind_link(use, link, node) : NULL;
}

/* The path in this slot as the program gave it, joined to its directory. NULL if that is unknown.
 */
static const char *given_path(const struct use *use, int slot)
{
    const struct event *event = use->event;
    struct buffer *path = &use->uses->path;
    const char *text = event_string(event, ATTACH_STRING, slot);
    if (!text || !text[0] || text[0] == '/')
        return text && text[0] ? text : NULL;
    bool at = slot > 0 && syscall_row(event->call)->arguments[slot - 1].kind == ARG_DIRFD;
    int fd = at ? (int)event->args[slot - 1] : AT_FDCWD;
    struct descriptor_facts folder;
    path->size = 0;
    if (effect_describe(use->effect, fd, &folder))
        buffer_add_string(path, folder.name);
    else if (fd == AT_FDCWD)
        path_text(model_working_directory(use->effect->model), path);
    if (!path->size || (path->bytes[0] != '/' && path->bytes[0] != '.'))
        return NULL;
    if (path->bytes[0] == '/')
        name_tree_walk_resolved(use->tree, buffer_string(path));
    buffer_format(path, "/%s", text);
    return buffer_string(path);
}

/* What a program looks at goes by the name that it used, so that the links on the way count too. */
static struct node *looked_at(const struct use *use, enum role role)
{
    const char *path = given_path(use, event_slot(use->event, role));
    return path ? name_tree_walk(use->tree, path, false) : NULL;
}

/* What it changes goes by its real name, as far as that is known. */
static struct node *acted_on(const struct use *use, int slot)
{
    const char *real = event_string(use->event, ATTACH_NAME, slot);
    if (real && real[0] == '/')
        return name_tree_walk_resolved(use->tree, real);
    const char *path = given_path(use, slot);
    return path ? name_tree_walk(use->tree, path, true) : NULL;
}

/* The same for something that was there when the call began. */
static struct node *existing(const struct use *use, int slot)
{
    struct node *node = acted_on(use, slot);
    if (node) {
        node = name_tree_confirm(use->tree, node);
        learn_identity(node, event_identity(use->event, slot, 0));
    }
    return node;
}

static void note_spelling(const struct use *use, struct node *node, enum role role)
{
    struct node *given = looked_at(use, role);
    node->spelling =
        given && given != node
            ? arena_string(&use->tree->arena, node_path(given, false, &use->uses->path))
            : NULL;
}

static void note_read(struct node *node, bool got_bytes)
{
    if (node->presumed_new && !node->changed && got_bytes)
        node->made = node->presumed_new = false;
    node->read |= !node->emptied;
}

/* The program's name for an opened file differs from the kernel's: it has a symbolic link in it. */
static void note_other_name(const struct use *use, struct node *real)
{
    struct node *given = looked_at(use, ROLE_PATH);
    if (!given || given == real)
        return;
    given = name_tree_confirm(use->tree, given);
    given->inode = real->inode;
    given->directory |= real->directory;
    if (real->directory)
        given->leads_to = real;
    else if (given->now.folder && real->now.folder != given->now.folder &&
             !given->now.folder->resolved && strcmp(given->now.name, real->now.name) == 0)
        given->now.folder->leads_to = real->now.folder;
    given->seen |= !real->made && !strstr(node_path(given, false, &use->uses->path), "/../");
}

static bool was_there_before(const struct file_identity *identity)
{
    bool older_than_trace =
        identity_has(identity, IDENTITY_BIRTH) && !identity_has(identity, IDENTITY_GENERATION);
    return older_than_trace || (identity_has(identity, IDENTITY_SIZE) && identity->size);
}

static void note_open(const struct use *use, const struct open_file *open)
{
    struct node *node = walk_to_link(use, open->link);
    if (!node)
        return;
    uint64_t flags = open->flags | event_open_flags(use->event);
    bool creates = flags & OPEN_CREATE, truncates = flags & OPEN_TRUNCATE;
    if (creates &&
        (flags & OPEN_EXCLUSIVE ||
         (node->presence != PRESENCE_THERE &&
          (node->missed || !was_there_before(event_identity(use->event, SLOT_RESULT, 0)))))) {
        bool certain = flags & OPEN_EXCLUSIVE || truncates || node->missed || node->made ||
                       node->presence == PRESENCE_GONE;
        node = name_tree_create(use->tree, node);
        node->presumed_new = !certain;
    }
    node = bind_link(use, open->link, node);
    node->seen = true;
    node->emptied |= truncates;
    /* What touch does. A log may lack the call that then sets the times. */
    node->changed |= truncates || (creates && flags & OPEN_WRITE_ONLY && !(flags & OPEN_APPEND));
    note_other_name(use, node);
    if (creates || truncates)
        note_spelling(use, node, ROLE_PATH);
}

static void note_look(const struct use *use)
{
    const struct file_identity *identity =
        event_identity(use->event, event_slot(use->event, ROLE_STAT), 0);
    bool typed = identity_has(identity, IDENTITY_MODE);
    struct node *node = looked_at(use, ROLE_PATH);
    if (!node)
        return;
    node = name_tree_confirm(use->tree, node);
    learn_identity(node, identity);
    const char *text = event_string(use->event, ATTACH_STRING, event_slot(use->event, ROLE_PATH));
    node->directory |= text[strlen(text) - 1] == '/' || node->now.name[0] == '\0' ||
                       strcmp(basename(text), ".") == 0 || strcmp(basename(text), "..") == 0;
    node->seen |= typed && (S_ISREG(identity->mode) || S_ISLNK(identity->mode));
    node->checked |= !typed;
}

static void note_mapping(const struct use *use, uint64_t protection, uint64_t flags)
{
    struct node *node = node_of_link(use, use->effect->subject);
    if (!node)
        return;
    note_read(node, false);
    node->changed |= protection & PROT_WRITE && flags & MAP_SHARED;
}

static void note_resize(const struct use *use, bool emptied)
{
    const struct open_file *open = use->effect->open[0];
    struct node *node = node_of_link(use, open ? open->link : use->effect->subject);
    if (node) {
        node->changed = true;
        node->emptied |= emptied;
    }
}

/* A directory's times change with every entry, so it is no output for that. */
static void note_attributes(const struct use *use)
{
    const struct open_file *open = use->effect->open[0];
    int slot = event_slot(use->event, ROLE_PATH);
    struct node *node = open       ? node_of_link(use, open->link)
                        : slot < 0 ? NULL
                                   : existing(use, slot);
    if (node && !node->directory)
        node->changed = true;
}

static void note_rename(const struct use *use)
{
    const struct event *event = use->event;
    int target = event_slot(event, ROLE_PATH2);
    bool exchange = event_value(event, ROLE_FLAGS, 0) & RENAME_EXCHANGE;
    struct node *from = existing(use, event_slot(event, ROLE_PATH));
    struct node *to = exchange || event_identity(event, target, 0) ? existing(use, target)
                                                                   : acted_on(use, target);
    if (!from || !to || (from->inode && from->inode == to->inode && to->presence == PRESENCE_THERE))
        return; /* Two names of one file both stay. */
    name_tree_move(use->tree, from, to, exchange);
    note_spelling(use, from, ROLE_PATH2);
}

static struct node *note_new_name(const struct use *use, int slot)
{
    struct node *node = acted_on(use, slot);
    return node ? name_tree_create(use->tree, node) : NULL;
}

static void note_link(const struct use *use, bool symbolic)
{
    struct node *source = symbolic ? NULL : existing(use, event_slot(use->event, ROLE_PATH));
    struct node *node = note_new_name(use, event_slot(use->event, ROLE_PATH2));
    if (source)
        note_read(source, false);
    if (node) {
        node->symbolic_link = symbolic;
        note_spelling(use, node, ROLE_PATH2);
    }
}

static void note_removal(const struct use *use, int slot, bool directory)
{
    struct node *node = existing(use, slot);
    if (node) {
        node->directory |= directory;
        node->presence = PRESENCE_GONE;
    }
}

static void note_program(const struct use *use, struct node *node)
{
    if (node) {
        node = name_tree_confirm(use->tree, node);
        node->executed = true;
        note_read(node, false);
    }
}

static void note_success(const struct use *use, enum operation operation)
{
    const struct event *event = use->event;
    const struct effect *effect = use->effect;
    struct node *node;
    switch (operation) {
    case OP_STAT:
    case OP_LOOKUP:
        note_look(use);
        break;
    case OP_LIST:
        if (effect->open[0] && (node = node_of_link(use, effect->open[0]->link)))
            node->listed = node->directory = true;
        break;
    case OP_MAP:
        note_mapping(use, (uint64_t)event_value(event, ROLE_PROTECTION, 0),
                     (uint64_t)event_value(event, ROLE_FLAGS, 0));
        break;
    case OP_TRUNCATE:
    case OP_ALLOCATE:
        note_resize(use, operation == OP_TRUNCATE && event_value(event, ROLE_LENGTH, 1) == 0);
        break;
    case OP_RENAME:
        note_rename(use);
        break;
    case OP_LINK:
    case OP_SYMLINK:
        note_link(use, operation == OP_SYMLINK);
        break;
    case OP_UNLINK:
        note_removal(use, event_slot(event, ROLE_PATH),
                     event->call == CALL_rmdir || event_value(event, ROLE_FLAGS, 0) & AT_REMOVEDIR);
        break;
    case OP_SET_ATTRIBUTES:
        note_attributes(use);
        break;
    case OP_MAKE_NODE:
        if ((node = note_new_name(use, event_slot(event, ROLE_PATH))))
            node->directory = event->call == CALL_mkdir || event->call == CALL_mkdirat;
        break;
    case OP_EXEC: /* For a script this is the script, and EVENT_EXEC has its interpreter. */
        note_program(use, looked_at(use, ROLE_PATH));
        break;
    default:
        break;
    }
}

static void note_failure(const struct use *use, enum operation operation)
{
    bool looks = operation == OP_OPEN || operation == OP_STAT || operation == OP_LOOKUP ||
                 operation == OP_EXEC || operation == OP_CHDIR;
    if (!looks || (use->event->result != -ENOENT && use->event->result != -ENOTDIR))
        return;
    struct node *node = looked_at(use, ROLE_PATH);
    if (node && node->presence == PRESENCE_UNSEEN)
        node->missed = true;
}

static void note_accesses(const struct use *use)
{
    for (size_t i = 0; i < use->effect->access_count; i++) {
        const struct access *access = &use->effect->accesses[i];
        struct node *node = node_of_link(use, access->link);
        if (node && access->write)
            node->changed |= access->length > 0;
        else if (node)
            note_read(node, access->length > 0);
    }
}

void uses_add(struct uses *uses, const struct event *event, const struct effect *effect)
{
    const struct use use = {uses, &uses->tree, event, effect};
    enum operation operation = syscall_row(event->call)->operation;
    if (effect->made[0] && operation == OP_OPEN)
        note_open(&use, effect->made[0]);
    note_accesses(&use);
    if (!effect->task)
        return;
    bool ended = event->kind == EVENT_CALL || event->kind == EVENT_REQUEST;
    if (event->kind == EVENT_TASK && event_text(event, SLOT_CWD)[0] == '/')
        name_tree_walk_resolved(use.tree, event_text(event, SLOT_CWD));
    else if (event->kind == EVENT_MAPPING)
        note_mapping(&use, event->mapping.protection, event->mapping.map_flags);
    else if (event->kind == EVENT_EXEC && effect->process->executable[0] == '/')
        note_program(&use, name_tree_walk(use.tree, effect->process->executable, false));
    else if (ended && event_succeeded(event))
        note_success(&use, operation);
    else if (ended && event->flags & KNOWN_RESULT)
        note_failure(&use, operation);
}

void uses_free(struct uses *uses)
{
    name_tree_free(&uses->tree);
    map_free(&uses->by_link);
    buffer_free(&uses->path);
}
