#include "analysis/manifest/lists.h"

#include <xxhash.h>

#include "analysis/stats/selection.h"

/* Its maps are sets. */
struct classifier {
    struct manifest_lists *lists;
    const struct analysis_options *options;
    struct map surviving, former; /* Paths that name something now, and that did before the run. */
    struct map altered;           /* Inodes that the run has made, changed or removed. */
    struct map filled;            /* Directories that are known to have held something. */
    struct buffer now, first;
};

static uint64_t hash_of(const char *path)
{
    return XXH3_64bits(path, strlen(path));
}

static bool is_of_the_kernel(const char *path)
{
    static const char *const tops[] = {"/proc", "/sys", "/dev"};
    for (size_t i = 0; i < COUNT_OF(tops); i++) {
        size_t length = strlen(tops[i]);
        if (strncmp(path, tops[i], length) == 0 && (path[length] == '/' || !path[length]))
            return true;
    }
    return strncmp(path, "/memfd:", strlen("/memfd:")) == 0;
}

/* --include narrows what a rule depends on. It would be no use for it to take the rule's target. */
static void add(struct classifier *classifier, enum manifest_list list, const char *path)
{
    enum path_verdict verdict = selection_judge(classifier->options, path);
    if (!is_of_the_kernel(path) &&
        (verdict == VERDICT_INCLUDED || (list == LIST_TARGETS && verdict == VERDICT_UNMATCHED)))
        ARRAY_PUSH(classifier->lists->paths[list], arena_string(&classifier->lists->arena, path));
}

static void count(struct classifier *classifier, const struct node *node)
{
    if (node->presence == PRESENCE_UNSEEN)
        return;
    bool survives = node_survives(node);
    if (survives)
        map_put(&classifier->surviving, hash_of(node_path(node, false, &classifier->now)),
                classifier);
    if (!node->made)
        map_put(&classifier->former, hash_of(node_path(node, true, &classifier->first)),
                classifier);
    if (node->inode && !node->symbolic_link && (node->made || node->changed || !survives))
        map_put(&classifier->altered, node->inode, classifier);
    if (node->now.folder && (survives || !node_survives(node->now.folder)))
        map_put(&classifier->filled, (uintptr_t)node->now.folder, classifier);
}

/*
 * A file that was only looked at before it was overwritten or removed is no input: tools do that
 * to their outputs. It may have been looked at through a link, so it is known by its inode.
 */
static bool is_input(const struct classifier *classifier, const struct node *node, bool intact)
{
    if (node->made || (node->directory && !node->read))
        return false;
    return node->read || (node_has_moved(node) && node_survives(node) && !node->emptied) ||
           ((node->seen || node->checked) && intact && !map_get(&classifier->altered, node->inode));
}

/* The name that made it is out of date if a directory above it has been renamed since. */
static const char *spelling_of(const struct node *node, const char *now)
{
    for (const struct node *above = node->now.folder; above; above = above->now.folder)
        if (node_has_moved(above))
            return now;
    return node->spelling ? node->spelling : now;
}

static void classify(struct classifier *classifier, const struct node *node)
{
    const char *now = node_path(node, false, &classifier->now);
    const char *first = node_path(node, true, &classifier->first);
    if (node->presence == PRESENCE_UNSEEN) {
        if (node->missed && !node->made && !map_get(&classifier->surviving, hash_of(first)))
            add(classifier, LIST_MISSING, first);
        return;
    }
    bool survives = node_survives(node), moved = !node->made && strcmp(now, first) != 0;
    bool intact = survives && !moved && !node->changed;
    /* A directory is listed only if its files cannot speak for it. Those that move are not all
     * known. */
    bool speaks = !node->directory || node->symbolic_link || (moved && node_has_moved(node)) ||
                  !map_get(&classifier->filled, (uintptr_t)node);

    if (is_input(classifier, node, intact)) {
        add(classifier, LIST_INPUTS, first);
        if (intact && (node->read || node->seen))
            add(classifier, LIST_PREREQUISITES, first);
    }
    if (speaks && survives && (node->made || !intact)) {
        add(classifier, LIST_OUTPUTS, now);
        add(classifier, LIST_TARGETS, spelling_of(node, now));
    }
    if (speaks && !node->made && !map_get(&classifier->surviving, hash_of(first)))
        add(classifier, LIST_REMOVED, first);
    if (speaks && node->made && !survives && !map_get(&classifier->surviving, hash_of(now)) &&
        !map_get(&classifier->former, hash_of(now)))
        add(classifier, LIST_TEMPORARY, now);
    if (node->executed)
        add(classifier, LIST_PROGRAMS, node->made ? now : first);
    if (node->listed && !node->made)
        add(classifier, LIST_LISTED, first);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void sort_uniquely(struct text_list *paths)
{
    ARRAY_SORT(*paths, compare_paths);
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++)
        if (!kept || strcmp(paths->items[kept - 1], paths->items[i]) != 0)
            paths->items[kept++] = paths->items[i];
    paths->count = kept;
}

void manifest_lists_make(struct manifest_lists *lists, const struct name_tree *tree,
                         const struct analysis_options *options)
{
    *lists = (struct manifest_lists){0};
    struct classifier classifier = {.lists = lists, .options = options};
    for (size_t i = 0; i < tree->nodes.count; i++)
        count(&classifier, tree->nodes.items[i]);
    for (size_t i = 0; i < tree->nodes.count; i++)
        classify(&classifier, tree->nodes.items[i]);
    for (int list = 0; list < LIST_COUNT; list++)
        sort_uniquely(&lists->paths[list]);
    map_free(&classifier.surviving);
    map_free(&classifier.former);
    map_free(&classifier.altered);
    map_free(&classifier.filled);
    buffer_free(&classifier.now);
    buffer_free(&classifier.first);
}

void manifest_lists_free(struct manifest_lists *lists)
{
    for (int list = 0; list < LIST_COUNT; list++)
        free(lists->paths[list].items);
    arena_free(&lists->arena);
}
