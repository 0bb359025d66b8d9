/*
 * The files and folders that matter most. Small files pass their weight up the tree, and the
 * deepest folder that gathers a good part of it stands for them.
 */
#include "analysis/stats/results.h"
#include "stctrace/clock.h"

/* Shares of the weight: of all files for the first, and of the small ones for the second. */
#define SMALL_FILE 0.05
#define HEAVY_FOLDER 0.2

/* Time counts beside bytes once that of the files is this share of the run, and not just noise. */
#define TIME_MATTERS 0.05
#define LEAST_TIME (5 * MILLISECOND)

enum { MIN_FILES_IN_A_FOLDER = 10, MAX_PLACES = 20 };

struct folder {
    struct place_result place; /* Of the small files that no deeper folder stands for. */
    uint64_t files_below;
    size_t depth;
    bool chosen;
};

struct ranking {
    double bytes, time; /* Of all the stored files. */
    ARRAY(struct folder) folders;
    struct map numbers; /* Of the folders, by path. */
};

static double weight_of(const struct ranking *ranking, const struct directory_result *sums)
{
    double by_bytes = ranking->bytes > 0 ? (double)bytes_used(sums) / ranking->bytes : 0;
    return MAX(by_bytes, ranking->time > 0 ? (double)sums->time / ranking->time : 0);
}

static bool takes_part(const struct file_result *file)
{
    return (file_is_storage(file->file) && file_bytes_used(file)) || file->extras->syncs;
}

static struct place_result place_of(const struct ranking *ranking, const struct file_result *file)
{
    struct place_result place = {.file = file, .sums = file_sums(file)};
    place.weight = takes_part(file) ? weight_of(ranking, &place.sums) : 0;
    return place;
}

static struct folder *folder_at(struct ranking *ranking, const struct path *path,
                                const struct machine *machine)
{
    size_t index = map_index(&ranking->numbers, (uintptr_t)path);
    if (index == ranking->folders.count) {
        struct folder folder = {.place.sums = {.path = path, .machine = machine}};
        for (const struct path *up = path->parent; up; up = up->parent)
            folder.depth++;
        ARRAY_PUSH(ranking->folders, folder);
    }
    return &ranking->folders.items[index];
}

static bool is_small(const struct place_result *place)
{
    return takes_part(place->file) && place->weight < SMALL_FILE && place->sums.path->parent;
}

static int deepest_first(const void *left, const void *right)
{
    const struct folder *const *a = left, *const *b = right;
    return descending((*a)->depth, (*b)->depth);
}

static void choose_folders(struct ranking *ranking, double least_weight)
{
    ARRAY(struct folder *) order = {0};
    for (size_t i = 0; i < ranking->folders.count; i++)
        ARRAY_PUSH(order, &ranking->folders.items[i]);
    ARRAY_SORT(order, deepest_first);
    for (size_t i = 0; i < order.count; i++) {
        struct folder *folder = order.items[i];
        const struct directory_result *sums = &folder->place.sums;
        if (!sums->path->parent && sums->path->absolute)
            continue; /* The root would say nothing. */
        folder->place.weight = weight_of(ranking, sums);
        folder->place.partial = sums->files < folder->files_below;
        folder->chosen =
            sums->files >= MIN_FILES_IN_A_FOLDER && folder->place.weight >= least_weight;
        if (!folder->chosen && sums->path->parent)
            directory_add(&folder_at(ranking, sums->path->parent, sums->machine)->place.sums, sums);
    }
    free(order.items);
}

static bool is_stood_for(struct ranking *ranking, const struct place_result *place)
{
    for (const struct path *up = place->sums.path->parent; up && is_small(place); up = up->parent)
        if (folder_at(ranking, up, place->sums.machine)->chosen)
            return true;
    return false;
}

/* Pipes and the like weigh nothing, and keep their order. */
static int compare_places(const void *left, const void *right)
{
    const struct place_result *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (a->file && b->file)
        return a->file < b->file ? -1 : a->file > b->file;
    return a->file ? 1 : b->file ? -1 : strcmp(a->sums.path->name, b->sums.path->name);
}

static struct ranking begin_ranking(const struct results *results)
{
    struct ranking ranking = {0};
    for (size_t i = 0; i < results->files.count; i++) {
        const struct file_result *file = &results->files.items[i];
        if (takes_part(file)) {
            ranking.bytes += (double)file_bytes_used(file);
            ranking.time += (double)file->total_time;
        }
    }
    if (!results->timed || ranking.time < LEAST_TIME ||
        ranking.time < TIME_MATTERS * (double)results->tally->duration)
        ranking.time = 0;
    return ranking;
}

void results_add_places(struct results *results)
{
    struct ranking ranking = begin_ranking(results);
    struct directory_result small = {0};
    for (size_t i = 0; i < results->files.count; i++) {
        struct place_result place = place_of(&ranking, &results->files.items[i]);
        const struct path *parent = place.sums.path->parent;
        for (const struct path *up = parent; up && takes_part(place.file); up = up->parent)
            folder_at(&ranking, up, place.sums.machine)->files_below++;
        if (is_small(&place)) {
            directory_add(&folder_at(&ranking, parent, place.sums.machine)->place.sums,
                          &place.sums);
            directory_add(&small, &place.sums);
        }
    }
    choose_folders(&ranking, HEAVY_FOLDER * weight_of(&ranking, &small));

    for (size_t i = 0; i < ranking.folders.count; i++)
        if (ranking.folders.items[i].chosen)
            ARRAY_PUSH(results->places, ranking.folders.items[i].place);
    for (size_t i = 0; i < results->files.count; i++) {
        struct place_result place = place_of(&ranking, &results->files.items[i]);
        if ((takes_part(place.file) || pair_sum(place.sums.traffic.bytes)) &&
            !is_stood_for(&ranking, &place))
            ARRAY_PUSH(results->places, place);
    }
    ARRAY_SORT(results->places, compare_places);
    results->places.count = MIN(results->places.count, MAX_PLACES);
    free(ranking.folders.items);
    map_free(&ranking.numbers);
}
