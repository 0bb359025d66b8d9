#include "analysis/model/paths.h"

#include <xxhash.h>

enum { MAX_PATH_LENGTH = 8192 };

size_t path_length(const struct path *path)
{
    size_t length = path->name_length;
    while ((path = path->parent))
        length += path->name_length + 1U;
    return length;
}

/* The key under which the path is, or would be. */
static uint64_t find_key(const struct paths *paths, const struct path *parent, const char *name,
                         size_t length, struct path **found)
{
    uint64_t key = XXH3_64bits_withSeed(name, length, (uintptr_t)parent);
    for (struct path *path; (*found = path = map_get(&paths->by_hash, key)); key++)
        if (path->parent == parent && path->name_length == length &&
            memcmp(path->name, name, length) == 0)
            break;
    return key;
}

static void hang(struct paths *paths, struct path *path, uint64_t key)
{
    map_put(&paths->by_hash, key, path);
    if (path->parent)
        LIST_INSERT_HEAD(&path->parent->children, path, sibling);
    for (; path->parent && path->parent->reach <= path->reach + path->name_length;
         path = path->parent)
        path->parent->reach = (uint16_t)(path->reach + path->name_length + 1);
}

struct path *path_child(struct paths *paths, struct path *parent, const char *name, size_t length)
{
    struct path *path;
    length = MIN(length, MAX_PATH_LENGTH);
    uint64_t key = find_key(paths, parent, name, length, &path);
    if (path)
        return path;
    if (parent && path_length(parent) + length >= MAX_PATH_LENGTH)
        return parent;
    path = arena_take(&paths->arena, sizeof *path + length + 1);
    *path = (struct path){.parent = parent,
                          .name = memcpy(path + 1, name, length),
                          .name_length = (uint16_t)length,
                          .absolute = parent ? parent->absolute : length == 0};
    hang(paths, path, key);
    return path;
}

static void put_in_place_of(struct paths *paths, struct path *path, const struct path *place,
                            uint64_t key)
{
    path->parent = place->parent;
    path->name = place->name;
    path->name_length = place->name_length;
    hang(paths, path, key);
}

bool path_transplant(struct paths *paths, struct path *from, struct path *to, bool exchange)
{
    struct path *at_from, *at_to;
    const struct path old_from = *from, old_to = *to;
    uint64_t from_key = find_key(paths, from->parent, from->name, from->name_length, &at_from);
    uint64_t to_key = find_key(paths, to->parent, to->name, to->name_length, &at_to);
    if (at_from != from || at_to != to || !from->parent || !to->parent ||
        from->absolute != to->absolute ||
        MAX(path_length(from) + to->reach, path_length(to) + from->reach) >= MAX_PATH_LENGTH)
        return false;
    LIST_REMOVE(from, sibling);
    LIST_REMOVE(to, sibling);
    if (!exchange) {
        to = arena_take(&paths->arena, sizeof *to);
        *to = (struct path){.absolute = from->absolute, .absent = true};
    }
    put_in_place_of(paths, from, &old_to, to_key);
    put_in_place_of(paths, to, &old_from, from_key);
    paths->transplants++;
    return true;
}

struct path *path_intern(struct paths *paths, const char *text)
{
    struct path *path = path_child(paths, NULL, text, text[0] == '/' ? 0 : strlen(text));
    while (path->absolute && *(text += strspn(text, "/"))) {
        const char *end = strchrnul(text, '/');
        path = path_child(paths, path, text, (size_t)(end - text));
        text = end;
    }
    return path;
}

bool path_equals(const struct path *path, const char *text, size_t length)
{
    if (!path->parent && !path->name_length && length == 1)
        return text[0] == '/';
    for (;; path = path->parent) {
        if (length < path->name_length ||
            memcmp(text + length - path->name_length, path->name, path->name_length) != 0)
            return false;
        length -= path->name_length;
        if (!path->parent || !length || text[--length] != '/')
            return !path->parent && !length;
    }
}

bool path_is_within(const struct path *path, const struct path *ancestor)
{
    while (path && path != ancestor)
        path = path->parent;
    return path != NULL;
}

const char *path_component(const struct path *path, unsigned depth)
{
    unsigned own_depth = 0;
    for (const struct path *above = path->parent; above; above = above->parent)
        own_depth++;
    for (; own_depth > depth && path->parent; own_depth--)
        path = path->parent;
    return own_depth == depth && path->absolute ? path->name : "";
}

char *path_text(const struct path *path, struct buffer *out)
{
    out->size = 0;
    size_t end = path_length(path);
    char *text = buffer_room(out, end + 1);
    out->size = end ? end : 1;
    for (text[0] = '/'; path; path = path->parent) {
        memcpy(text + (end -= path->name_length), path->name, path->name_length);
        if (path->parent)
            text[--end] = '/';
    }
    return buffer_string(out);
}

void paths_free(struct paths *paths)
{
    map_free(&paths->by_hash);
    arena_free(&paths->arena);
}
