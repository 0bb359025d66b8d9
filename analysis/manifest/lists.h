/* The manifest's lists, worked out from the tree of names at the end of the run. */
#pragma once

#include "analysis/manifest/name_tree.h"
#include "stctrace/analysis.h"

enum manifest_list {
    LIST_INPUTS,
    LIST_OUTPUTS,
    LIST_TEMPORARY,
    LIST_REMOVED,
    LIST_PROGRAMS,
    LIST_LISTED,
    LIST_MISSING,
    /* The two sides of a depfile's rule. */
    LIST_TARGETS,
    LIST_PREREQUISITES,
    LIST_COUNT
};

struct manifest_lists {
    struct text_list paths[LIST_COUNT]; /* Each in order, with no path twice. */
    struct arena arena;
};

/* Of the options, only --include and --exclude count. */
void manifest_lists_make(struct manifest_lists *lists, const struct name_tree *tree,
                         const struct analysis_options *options);
void manifest_lists_free(struct manifest_lists *lists);
