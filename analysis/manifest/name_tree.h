/*
 * The names that a run has used: where each thing is now, and where it was before the run. The
 * model's paths keep only the first, and only for files that are opened.
 */
#pragma once

#include <stdbool.h>

#include "stctrace/arena.h"
#include "stctrace/map.h"

enum presence {
    PRESENCE_UNSEEN, /* Or looked for in vain. */
    PRESENCE_THERE,
    PRESENCE_GONE, /* Removed or replaced. It keeps its last name. */
};

struct position {
    struct node *folder; /* NULL for a root. */
    const char *name;
};

/* A file or directory, or a name that has none. A rename moves it, with all that is below it. */
struct node {
    struct position now, first;
    enum presence presence;
    bool made;         /* By the run. Otherwise it was at `first` before. */
    bool presumed_new; /* Opened with O_CREAT, and the trace does not tell whether that made it. */
    bool directory, symbolic_link;
    bool resolved; /* The kernel has used this name, so it is no symbolic link. */

    bool checked; /* Only for being there: its type is not known. */
    bool seen;    /* Opened or stat'ed. */
    bool read;    /* What it held before the run. */
    bool emptied, changed;
    bool executed, listed, missed;

    uint64_t inode;        /* With its device, as one key; 0 if not known. */
    struct node *leads_to; /* For a name of a directory that goes through a symbolic link. */
    const char *spelling;  /* The name by which it was made or changed, links and all. */
};

/* All zeros is empty. */
struct name_tree {
    ARRAY(struct node *) nodes;
    struct map by_position;
    struct arena arena;
};

/*
 * Finds or adds the node. A relative path starts at a root of its own. With `resolve`, the links to
 * directories that are known are followed.
 */
struct node *name_tree_walk(struct name_tree *tree, const char *path, bool resolve);

/* For a path that the kernel gave. */
struct node *name_tree_walk_resolved(struct name_tree *tree, const char *path);

/* It is there, and so are the directories above it. Returns the node that stands for it. */
struct node *name_tree_confirm(struct name_tree *tree, struct node *node);

/* Puts something new in this node's place, and returns that. */
struct node *name_tree_create(struct name_tree *tree, struct node *node);

/* Both must be confirmed for an exchange, and otherwise `from`. */
void name_tree_move(struct name_tree *tree, struct node *from, struct node *to, bool exchange);

/* Whether it is there, and so are all the directories above it. */
bool node_survives(const struct node *node);
bool node_has_moved(const struct node *node); /* Itself, and not just with its directory. */

/* Replaces what `out` holds with its path now, or before the run. */
char *node_path(const struct node *node, bool first, struct buffer *out);

void name_tree_free(struct name_tree *tree);
