#include "analysis/model/paths.h"

#include <xxhash.h>

enum { MAX_PATH_LENGTH = 8192 };

struct path *path_child(struct paths *paths, struct path *parent, const char *name, size_t length)
{
    if (parent && parent->length + length >= MAX_PATH_LENGTH)
        return parent;
    if (length > MAX_PATH_LENGTH)
        length = MAX_PATH_LENGTH;
    uint64_t key = XXH3_64bits_withSeed(name, length, (uintptr_t)parent);
    struct path *path;
    for (; (path = map_get(&paths->by_hash, key)); key++)
        if (path->parent == parent && strncmp(path->name, name, length) == 0 && !path->name[length])
            return path;

    path = arena_take(&paths->arena, sizeof *path + length + 1);
    memcpy(path->name, name, length);
    path->parent = parent;
    path->length = (uint32_t)length + (parent ? parent->length + 1 : 0);
    path->absolute = parent ? parent->absolute : length == 0;
    if (parent) {
        path->next_sibling = parent->first_child;
        parent->first_child = path;
    }
    map_put(&paths->by_hash, key, path);
    return path;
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

static size_t name_start(const struct path *path)
{
    return path->parent ? path->parent->length + 1 : 0;
}

bool path_equals(const struct path *path, const char *text, size_t length)
{
    if (path->length != length)
        return !path->length && length == 1 && text[0] == '/';
    for (; path; path = path->parent) {
        size_t start = name_start(path);
        if (memcmp(text + start, path->name, path->length - start) != 0 ||
            (start && text[start - 1] != '/'))
            return false;
    }
    return true;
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
    char *text = buffer_room(out, path->length + 1);
    out->size = path->length ? path->length : 1;
    for (text[0] = '/'; path; path = path->parent) {
        size_t start = name_start(path);
        memcpy(text + start, path->name, path->length - start);
        if (start)
            text[start - 1] = '/';
    }
    return buffer_string(out);
}

void paths_free(struct paths *paths)
{
    map_free(&paths->by_hash);
    arena_free(&paths->arena);
}
