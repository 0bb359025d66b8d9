/*
 * Every path seen, stored once as a tree of components. What a path names changes, and its
 * text only by path_transplant(). The tree has several roots: "" is the real one, "." is a working
 * directory that a log has not shown, and a name that is no path ("pipe:[7]") is a root by itself.
 */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "stctrace/arena.h"
#include "stctrace/buffer.h"
#include "stctrace/map.h"

enum { SEVERAL_NAMESPACES = UINT16_MAX };

struct path {
    struct path *parent;
    LIST_HEAD(, path) children;
    LIST_ENTRY(path) sibling;
    struct link *link; /* What it names, or named last. */
    const char *name;
    uint16_t name_length;
    uint16_t reach;     /* No path below it is longer by more than this. */
    uint16_t opened_in; /* 1 more than the mount namespace of the files that it has named. */
    bool absolute;
    bool absent; /* Known to name nothing. */
};

/* All zeros is empty. */
struct paths {
    struct map by_hash;
    uint64_t transplants;
    struct arena arena;
};

/* A NULL parent gives a root. Past any real path's length, the parent stands for its children. */
struct path *path_child(struct paths *paths, struct path *parent, const char *name, size_t length);

/* For a name that the kernel gave: it has no "..", and passes through no symbolic link. */
struct path *path_intern(struct paths *paths, const char *text);

/*
 * Gives `from`, with all below it, the text of `to`, however many they are. `to` takes the other's
 * if they are exchanged, and otherwise can no longer be found. False if paths would get too long.
 */
bool path_transplant(struct paths *paths, struct path *from, struct path *to, bool exchange);

size_t path_length(const struct path *path);
bool path_equals(const struct path *path, const char *text, size_t length);
bool path_is_within(const struct path *path, const struct path *ancestor);

/* The component at `depth` (1 is just under the root), or "". */
const char *path_component(const struct path *path, unsigned depth);

/* Replaces what `out` holds. */
char *path_text(const struct path *path, struct buffer *out);

void paths_free(struct paths *paths);
