#include "analysis/model/files.h"

#include <linux/magic.h>
#include <sys/stat.h>

/* A file may have any number of names. Searching them all would make each new one cost more. */
enum { NAMES_SEARCHED = 64 };

static uint64_t inode_key(const struct file_identity *identity)
{
    return identity->inode ^ identity->device * 0x9e3779b97f4a7c15U;
}

static bool both_have(const struct file_identity *a, const struct file_identity *b, uint64_t field)
{
    return identity_has(a, field) && identity_has(b, field);
}

/* A file of an overlay is born again when it is first written. */
static bool is_another_life(const struct file_identity *a, const struct file_identity *b)
{
    if (both_have(a, b, IDENTITY_GENERATION))
        return a->generation != b->generation;
    return both_have(a, b, IDENTITY_BIRTH | IDENTITY_FILESYSTEM) && a->birth != b->birth &&
           a->filesystem != OVERLAYFS_SUPER_MAGIC;
}

bool file_contradicts(const struct file *file, const struct file_identity *identity)
{
    const struct file_identity *own = &file->identity;
    return (both_have(own, identity, IDENTITY_INODE) && own->inode != identity->inode) ||
           (both_have(own, identity, IDENTITY_DEVICE) && own->device != identity->device) ||
           (both_have(own, identity, IDENTITY_MODE) && (own->mode ^ identity->mode) & S_IFMT) ||
           is_another_life(own, identity);
}

static struct link *find_link(const struct file *file, const struct path *path, bool removed)
{
    struct link *link = file->links;
    for (int i = 0; link && i < NAMES_SEARCHED; i++, link = link->next)
        if ((!path || link->path == path) && link->removed == removed)
            return link;
    return NULL;
}

/* With no generation to compare, what was seen of the file's life has to decide. */
static bool inode_was_reused(const struct file *file, const struct sighting *sighting)
{
    const struct file_identity *seen = sighting->identity;
    if (sighting->fresh)
        return true;
    if (sighting->deleted || (identity_has(seen, IDENTITY_LINKS) && seen->links == 0))
        return !file->open_files;
    bool links_known = identity_has(&file->identity, IDENTITY_LINKS);
    if (file->fate == FATE_REMOVED)
        return links_known || !file->open_files;
    if (file->open_files || !sighting->path || find_link(file, sighting->path, false))
        return false;
    /* The unlink may have gone unseen: it has another name, only one, and another size. */
    return identity_has(seen, IDENTITY_LINKS | IDENTITY_SIZE) && seen->links == 1 &&
           file->size_known && file->size != seen->size;
}

struct file *files_by_inode(const struct machine *machine, const struct sighting *sighting)
{
    if (!identity_has(sighting->identity, IDENTITY_INODE))
        return NULL;
    struct file *file = map_get(&machine->by_inode, inode_key(sighting->identity));
    if (!file || file_contradicts(file, sighting->identity))
        return NULL;
    if (both_have(&file->identity, sighting->identity, IDENTITY_GENERATION) ||
        (both_have(&file->identity, sighting->identity, IDENTITY_BIRTH) &&
         file->identity.birth == sighting->identity->birth))
        return file;
    return inode_was_reused(file, sighting) ? NULL : file;
}

void file_learn(struct machine *machine, struct file *file, const struct file_identity *identity)
{
    if (!identity || file->pooled)
        return;
    struct file_identity *own = &file->identity;
    uint64_t news = identity->known & ~own->known;
    own->known |= identity->known & ~(uint64_t)IDENTITY_SIZE;
    own->device = news & IDENTITY_DEVICE ? identity->device : own->device;
    own->inode = news & IDENTITY_INODE ? identity->inode : own->inode;
    own->generation = news & IDENTITY_GENERATION ? identity->generation : own->generation;
    own->birth = news & IDENTITY_BIRTH ? identity->birth : own->birth;
    own->mode = news & IDENTITY_MODE ? identity->mode : own->mode;
    own->rdev = news & IDENTITY_RDEV ? identity->rdev : own->rdev;
    own->filesystem = news & IDENTITY_FILESYSTEM ? identity->filesystem : own->filesystem;
    own->links = identity->known & IDENTITY_LINKS ? identity->links : own->links;
    if (news & (IDENTITY_MODE | IDENTITY_RDEV | IDENTITY_FILESYSTEM))
        file_classify(file);
    if (news & (IDENTITY_INODE | IDENTITY_DEVICE) && file->type != FILE_ANONYMOUS)
        map_put(&machine->by_inode, inode_key(own), file);
}

static void bind_path(struct link *link, struct path *path)
{
    if (path->link && path->link != link)
        path->link->removed = true;
    link->path = path;
    path->link = link;
    path->absent = false;
}

static struct link *new_link(struct machine *machine, struct file *file, struct path *path)
{
    struct link *link = arena_take(&machine->arena, sizeof *link);
    *link = (struct link){.file = file, .path = path, .next = file->links, .removed = true};
    return file->links = link;
}

struct link *link_add(struct machine *machine, struct file *file, struct path *path, bool removed)
{
    if (path->link && path->link->file == file && (removed || !path->link->removed))
        return path->link;
    /* A descriptor on a removed name stays so, even if the file is given that name again. */
    struct link *link = removed ? find_link(file, path, true) : NULL;
    if (!link)
        link = new_link(machine, file, path);
    link->removed = removed;
    if (!removed || !path_link(path))
        bind_path(link, path);
    if (!file->name || (file->name->removed && !removed))
        file->name = link;
    if (!removed && file->fate == FATE_REMOVED)
        file->fate = FATE_KEPT;
    return link;
}

void link_remove(struct link *link, int64_t time)
{
    struct file *file = link->file;
    link->removed = true;
    if (link->path->link == link)
        link->path->absent = true;
    if (file->identity.links)
        file->identity.links--;
    struct link *other = find_link(file, NULL, false);
    if (other && file->name == link)
        file->name = other;
    if (!other && !file->identity.links) {
        file->fate = FATE_REMOVED;
        file->fate_time = time;
    }
}

static struct file *file_at_path(const struct sighting *sighting)
{
    struct link *link = sighting->deleted ? sighting->path->link : path_link(sighting->path);
    if (sighting->fresh || !link || link->target)
        return NULL;
    /* Had this inode been that file's still, the search by inode would have found it. */
    if (both_have(&link->file->identity, sighting->identity, IDENTITY_INODE))
        return link->file->type == FILE_ANONYMOUS ? link->file : NULL;
    return file_contradicts(link->file, sighting->identity) ? NULL : link->file;
}

struct link *files_identify(struct machine *machine, const struct sighting *sighting)
{
    struct file *file = files_by_inode(machine, sighting);
    if (!file)
        file = file_at_path(sighting);
    bool is_new = !file;
    if (is_new) {
        file = arena_take(&machine->arena, sizeof *file);
        file->machine = machine;
    }
    struct link *link = link_add(machine, file, sighting->path, sighting->deleted);
    file_learn(machine, file, sighting->identity);
    if (is_new && file->type == FILE_UNKNOWN)
        file_classify(file);
    return link;
}

void files_merge(struct file *young, struct file *old)
{
    while (young->links) {
        struct link *link = young->links;
        young->links = link->next;
        link->file = old;
        link->next = old->links;
        old->links = link;
    }
    if (!old->id || old->name->removed)
        old->name = young->name;
    if (young->size_known && young->changed_at >= old->changed_at) {
        old->size = young->size;
        old->size_known = true;
    }
    old->opens += young->opens;
    old->open_files += young->open_files;
    old->writers += young->writers;
    young->opens = young->open_files = young->writers = 0;
}

void link_move(struct machine *machine, struct link *link, struct path *to, bool renamed)
{
    struct file *file = link->file;
    if (link->path->link == link) {
        link->path->link = NULL;
        link->path->absent = renamed;
    }
    if (renamed && file->id && !find_link(file, link->path, true))
        new_link(machine, file, link->path);
    if (!renamed && path_link(to) && to->link->file != file && !file->accessed && !link->target)
        files_merge(file, to->link->file);
    if (link->removed || (!renamed && path_link(to)))
        link->path = to;
    else
        bind_path(link, to);
}

struct move {
    struct link *link;
    struct path *to;
};

typedef ARRAY(struct move) move_list;

static void plan_moves(struct paths *paths, struct path *from, struct path *to, move_list *moves)
{
    if (path_link(from))
        ARRAY_PUSH(*moves, (struct move){from->link, to});
    struct path *child;
    LIST_FOREACH (child, &from->children, sibling)
        if (path_link(child) || !LIST_EMPTY(&child->children))
            plan_moves(paths, child, path_child(paths, to, child->name, strlen(child->name)),
                       moves);
}

/* A directory that arrives may hold anything. */
static void forget_absences(struct path *path)
{
    path->absent = false;
    struct path *child;
    LIST_FOREACH (child, &path->children, sibling)
        forget_absences(child);
}

/* Counts the paths below this one as moved, and returns whether that stays within the allowance. */
static bool charge_for(struct machine *machine, const struct path *path, size_t allowance)
{
    const struct path *child;
    LIST_FOREACH (child, &path->children, sibling)
        if (machine->paths_moved >= allowance ||
            (machine->paths_moved++, !charge_for(machine, child, allowance)))
            return false;
    return true;
}

/*
 * Moving a tree link by link keeps each file's former names, and leaves removed names where they
 * were. A program that moves large trees again and again would make that cost without bound.
 */
static bool can_afford_links(struct machine *machine, const struct path *from,
                             const struct path *to)
{
    enum { MOVES_PER_PATH = 4, MOVES_PER_RENAME = 64 };
    size_t allowance = MOVES_PER_PATH * (machine->paths.by_hash.count - machine->paths_copied) +
                       MOVES_PER_RENAME * ++machine->renames;
    return charge_for(machine, from, allowance) && charge_for(machine, to, allowance);
}

void files_move(struct machine *machine, struct path *from, struct path *to, enum move_kind kind)
{
    if (path_is_within(from, to) || path_is_within(to, from))
        return;
    if (kind != MOVE_CORRECTION && !can_afford_links(machine, from, to) &&
        path_transplant(&machine->paths, from, to, kind == MOVE_EXCHANGE))
        return;
    size_t paths_before = machine->paths.by_hash.count;
    move_list moves = {0};
    plan_moves(&machine->paths, from, to, &moves);
    if (kind == MOVE_EXCHANGE) {
        plan_moves(&machine->paths, to, from, &moves);
        forget_absences(from);
    }
    if (kind != MOVE_CORRECTION)
        forget_absences(to);
    for (size_t i = 0; i < moves.count; i++) {
        struct path *old = moves.items[i].link->path;
        old->link = NULL;
        old->absent = kind == MOVE_RENAME;
    }
    for (size_t i = 0; i < moves.count; i++)
        link_move(machine, moves.items[i].link, moves.items[i].to, kind != MOVE_CORRECTION);
    free(moves.items);
    machine->paths_copied += machine->paths.by_hash.count - paths_before;
}

void machine_free(struct machine *machine)
{
    paths_free(&machine->paths);
    map_free(&machine->by_inode);
    map_free(&machine->namespaces);
    arena_free(&machine->arena);
    free(machine->name);
    free(machine);
}
