#include "analysis/manifest/name_tree.h"

#include <xxhash.h>

/* Deeper than any path can name. Only renames, or a damaged log, could get there. */
enum { DEEPEST_PATH = 2048 };

static uint64_t key_of(const struct node *folder, const char *name, size_t length)
{
    return XXH3_64bits_withSeed(name, length, (uintptr_t)folder);
}

static void place(struct name_tree *tree, struct node *node, struct position position)
{
    node->now = position;
    map_put(&tree->by_position, key_of(position.folder, position.name, strlen(position.name)),
            node);
}

static struct node *add_node(struct name_tree *tree, struct position position, bool made)
{
    struct node *node = arena_take(&tree->arena, sizeof *node);
    node->first = position;
    node->made = made;
    place(tree, node, position);
    return ARRAY_PUSH(tree->nodes, node);
}

static struct node *child_of(struct name_tree *tree, struct node *folder, const char *name,
                             size_t length)
{
    struct node *node = map_get(&tree->by_position, key_of(folder, name, length));
    if (node)
        return node;
    const char *kept = memcpy(arena_take(&tree->arena, length + 1), name, length);
    /* Whatever is in a new directory is new. A new link leads to what may be old. */
    bool made =
        folder && ((folder->made && !folder->symbolic_link) || folder->presence == PRESENCE_GONE);
    return add_node(tree, (struct position){folder, kept}, made);
}

/* "a/link/.." need not be "a", so the dots stay unless the name before them is known to be no link.
 */
static struct node *step_up(struct name_tree *tree, struct node *node)
{
    if (!node->now.folder && !node->now.name[0])
        return node;
    bool plain = node->resolved || (node->made && node->directory && !node->symbolic_link);
    return plain && node->now.folder && strcmp(node->now.name, "..") != 0
               ? node->now.folder
               : child_of(tree, node, "..", 2);
}

struct node *name_tree_walk(struct name_tree *tree, const char *path, bool resolve)
{
    struct node *node = child_of(tree, NULL, ".", path[0] != '/');
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (resolve && node->leads_to && node->presence == PRESENCE_THERE)
            node = node->leads_to;
        if (length == 2 && path[0] == '.' && path[1] == '.')
            node = step_up(tree, node);
        else if (length != 1 || path[0] != '.')
            node = child_of(tree, node, path, length);
    }
    return node;
}

struct node *name_tree_walk_resolved(struct name_tree *tree, const char *path)
{
    struct node *node = name_tree_walk(tree, path, false);
    for (struct node *above = node; above && !above->resolved; above = above->now.folder)
        above->resolved = true;
    return node;
}

struct node *name_tree_confirm(struct name_tree *tree, struct node *node)
{
    if (node->presence == PRESENCE_GONE)
        node = add_node(tree, node->now, true);
    node->presence = PRESENCE_THERE;
    node->missed = false;
    for (struct node *above = node->now.folder;
         above && !(above->directory && above->presence == PRESENCE_THERE);
         above = above->now.folder) {
        /* One that was gone has been made again by a call that the trace does not have. */
        above->presence = PRESENCE_THERE;
        above->directory = true;
        above->missed = false;
    }
    return node;
}

struct node *name_tree_create(struct name_tree *tree, struct node *node)
{
    if (node->presence == PRESENCE_THERE)
        node->presence = PRESENCE_GONE;
    node = name_tree_confirm(tree, node);
    node->made = true;
    return node;
}

static bool can_hold(const struct node *folder, const struct node *node)
{
    for (size_t depth = 0; folder; folder = folder->now.folder)
        if (folder == node || ++depth > DEEPEST_PATH)
            return false;
    return true;
}

void name_tree_move(struct name_tree *tree, struct node *from, struct node *to, bool exchange)
{
    struct position source = from->now, target = to->now;
    if (!source.folder || !target.folder || !can_hold(to, from) || !can_hold(from, to))
        return;
    if (exchange) {
        place(tree, to, source);
    } else {
        add_node(tree, source, true);
        to->missed = false;
        if (to->presence == PRESENCE_THERE)
            to->presence = PRESENCE_GONE;
    }
    place(tree, from, target);
    name_tree_confirm(tree, from);
}

bool node_survives(const struct node *node)
{
    for (; node; node = node->now.folder)
        if (node->presence != PRESENCE_THERE)
            return false;
    return true;
}

bool node_has_moved(const struct node *node)
{
    return node->now.folder != node->first.folder || strcmp(node->now.name, node->first.name) != 0;
}

char *node_path(const struct node *node, bool first, struct buffer *out)
{
    size_t size = 0;
    const struct node *root = node;
    for (const struct position *at; (at = first ? &root->first : &root->now)->folder;
         root = at->folder)
        size += strlen(at->name) + 1;
    bool relative = root->now.name[0];
    out->size = 0;
    if (!size) {
        buffer_add_string(out, relative ? "." : "/");
        return buffer_string(out);
    }
    size -= relative;
    char *start = buffer_room(out, size), *end = start + size;
    for (const struct position *at; (at = first ? &node->first : &node->now)->folder;
         node = at->folder) {
        size_t length = strlen(at->name);
        memcpy(end -= length, at->name, length);
        if (end > start)
            *--end = '/';
    }
    out->size = size;
    return buffer_string(out);
}

void name_tree_free(struct name_tree *tree)
{
    free(tree->nodes.items);
    map_free(&tree->by_position);
    arena_free(&tree->arena);
}
