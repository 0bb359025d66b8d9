#include "analysis/compare/matching.h"

#include <xxhash.h>

enum { MOST_INFERRED_PAIRS = 4 };

struct matcher {
    struct run_file *files;
    size_t count;
    struct map ids[SIDES];
    struct arena *arena;
    struct buffer text;
};

static void add_ids(struct map *ids, const struct sheet *table, const char *name)
{
    int column = sheet_column(table, name);
    for (size_t row = 0; column >= 0 && row < table->rows; row++)
        if (sheet_number(table, row, column))
            map_put(ids, sheet_number(table, row, column), ids);
}

/* The kernel's numbers for pipes, sockets, tasks and terminals never mean the same twice. */
static const char *without_numbers(struct matcher *matcher, const char *path)
{
    static const char *const numbered[] = {"/proc/", "/task/", "/dev/pts/"};
    const char *bracket = path[0] == '/' || path[0] == '.' ? NULL : strstr(path, ":[");
    struct buffer *text = &matcher->text;
    text->size = 0;
    if (bracket && strpbrk(bracket, "0123456789")) {
        buffer_format(text, "%.*s:[*]", (int)(bracket - path), path);
        return arena_string(matcher->arena, text->bytes);
    }
    for (size_t i = 0; i < COUNT_OF(numbered); i++) {
        size_t length = strlen(numbered[i]);
        size_t digits =
            strncmp(path, numbered[i], length) == 0 ? strspn(path + length, "0123456789") : 0;
        if (digits && (text->size != 0) == (strcmp(numbered[i], "/task/") == 0)) {
            buffer_format(text, "%s*", numbered[i]);
            path += length + digits;
        }
    }
    if (!text->size)
        return path;
    buffer_add_string(text, path);
    return arena_string(matcher->arena, buffer_string(text));
}

static void add_files(struct matcher *matcher, const struct run_report *run, enum side side)
{
    const struct sheet *table = &run->tables[TABLE_FILES];
    int path = sheet_column(table, "path"), type = sheet_column(table, "type");
    int created = sheet_column(table, "created"), fate = sheet_column(table, "fate");
    for (size_t row = 0; row < table->rows; row++)
        matcher->files[matcher->count++] =
            (struct run_file){.path = without_numbers(matcher, sheet_text(table, row, path)),
                              .side = side,
                              .created = sheet_number(table, row, created),
                              .removed = strcmp(sheet_text(table, row, fate), "removed") == 0,
                              .directory = strcmp(sheet_text(table, row, type), "directory") == 0};
    add_ids(&matcher->ids[side], &run->tables[TABLE_PROCESSES], "pid");
    add_ids(&matcher->ids[side], &run->tables[TABLE_THREADS], "tid");
}

/* The rest of the path of a file that has no match yet, from its slash on; NULL if it is elsewhere.
 */
static const char *unmatched_below(const struct run_file *file, const struct folder_pair *pair)
{
    const char *folder = pair->paths[file->side];
    size_t length = strlen(folder);
    if (file->matched || strncmp(file->path, folder, length) != 0)
        return NULL;
    return file->path[length] == '/' || !file->path[length] ? file->path + length : NULL;
}

static void count_unmatched(const struct matcher *matcher, const struct folder_pair *pair,
                            size_t counts[SIDES])
{
    counts[OLD] = counts[NEW] = 0;
    for (size_t i = 0; i < matcher->count; i++)
        counts[matcher->files[i].side] += unmatched_below(&matcher->files[i], pair) != NULL;
}

static void apply_pair(struct matcher *matcher, struct matching *matching, struct folder_pair pair)
{
    size_t counts[SIDES];
    count_unmatched(matcher, &pair, counts);
    if (!counts[OLD] || !counts[NEW])
        return;
    for (struct run_file *file = matcher->files; file < matcher->files + matcher->count; file++) {
        const char *rest = unmatched_below(file, &pair);
        if (!rest)
            continue;
        matcher->text.size = 0;
        buffer_format(&matcher->text, "%s%s", pair.label, rest);
        file->path = arena_string(matcher->arena, matcher->text.bytes);
    }
    ARRAY_PUSH(matching->pairs, pair);
    label_files(matcher->files, matcher->count, matcher->ids, matcher->arena);
}

/* A log that does not show the working directory has paths that start with a dot. */
static const char *working_directory(const struct run_report *run)
{
    const char *known = text_member(run->summary, "working_directory");
    return known[0] ? known : ".";
}

/* The two folders that are left when all that the paths have in common is taken off their ends. */
static void split_paths(const char *const paths[SIDES], size_t lengths[SIDES])
{
    size_t old = lengths[OLD] = strlen(paths[OLD]), new = lengths[NEW] = strlen(paths[NEW]);
    while (old && new &&paths[OLD][--old] == paths[NEW][--new])
        if (paths[OLD][old] == '/') {
            lengths[OLD] = old;
            lengths[NEW] = new;
        }
}

struct folder_vote {
    const char *paths[SIDES];
    size_t lengths[SIDES], count;
};

/* Each name that both runs have once among their unmatched files votes for its two folders. */
static struct folder_vote hold_vote(const struct matcher *matcher)
{
    static char several;
    struct map by_name[SIDES] = {0}, votes = {0};
    struct folder_vote winner = {0};
    for (struct run_file *file = matcher->files; file < matcher->files + matcher->count; file++) {
        const char *name = strrchr(file->path, '/');
        if (file->matched || !name)
            continue;
        uint64_t key = XXH3_64bits(name, strlen(name));
        const char *known = map_get(&by_name[file->side], key);
        bool again = known && (known == &several || strcmp(known, file->path) != 0);
        map_put(&by_name[file->side], key, again ? &several : (char *)file->path);
    }
    MAP_FOR_EACH (entry, &by_name[OLD]) {
        struct folder_vote vote = {.paths = {entry->value, map_get(&by_name[NEW], entry->key)}};
        if (!vote.paths[NEW] || vote.paths[OLD] == &several || vote.paths[NEW] == &several)
            continue;
        split_paths(vote.paths, vote.lengths);
        uint64_t key = XXH3_64bits_withSeed(vote.paths[OLD], vote.lengths[OLD],
                                            XXH3_64bits(vote.paths[NEW], vote.lengths[NEW]));
        vote.count = (uintptr_t)map_get(&votes, key) + 1;
        map_put(&votes, key, (void *)(uintptr_t)vote.count);
        if (vote.count > winner.count)
            winner = vote;
    }
    map_free(&by_name[OLD]);
    map_free(&by_name[NEW]);
    map_free(&votes);
    return winner;
}

/* As git shows a rename: "/srv/{old => new}". */
static const char *label_of_pair(struct matcher *matcher, const char *const paths[SIDES])
{
    size_t shared = 0;
    for (size_t i = 0; paths[OLD][i] && paths[OLD][i] == paths[NEW][i]; i++)
        shared = paths[OLD][i] == '/' ? i + 1 : shared;
    matcher->text.size = 0;
    buffer_format(&matcher->text, "%.*s{%s => %s}", (int)shared, paths[OLD], paths[OLD] + shared,
                  paths[NEW] + shared);
    return arena_string(matcher->arena, matcher->text.bytes);
}

/* Two checkouts, say, or two build folders. One file with the same name may be chance. */
static bool infer_pair(struct matcher *matcher, size_t fewest_votes, struct folder_pair *pair)
{
    struct folder_vote vote = hold_vote(matcher);
    if (!vote.paths[OLD] || !vote.paths[NEW] || vote.count < fewest_votes)
        return false;
    for (enum side side = OLD; side < SIDES; side++)
        pair->paths[side] = memcpy(arena_take(matcher->arena, vote.lengths[side] + 1),
                                   vote.paths[side], vote.lengths[side]);
    pair->label = label_of_pair(matcher, pair->paths);
    size_t counts[SIDES];
    count_unmatched(matcher, pair, counts);
    return 4 * vote.count >= MIN(counts[OLD], counts[NEW]);
}

void match_files(struct matching *matching, const struct run_report *const runs[SIDES],
                 struct arena *arena)
{
    size_t old_count = runs[OLD]->tables[TABLE_FILES].rows;
    struct matcher matcher = {
        .files = allocate(old_count + runs[NEW]->tables[TABLE_FILES].rows, sizeof *matcher.files),
        .arena = arena};
    *matching = (struct matching){.files = {matcher.files, matcher.files + old_count}};
    for (enum side side = OLD; side < SIDES; side++)
        add_files(&matcher, runs[side], side);
    label_files(matcher.files, matcher.count, matcher.ids, arena);

    struct folder_pair pair = {{working_directory(runs[OLD]), working_directory(runs[NEW])}, "."};
    bool both_known = pair.paths[OLD][0] == '/' && pair.paths[NEW][0] == '/';
    if (strcmp(pair.paths[OLD], pair.paths[NEW]) != 0)
        apply_pair(&matcher, matching, pair);
    /* With one vote, it may still be the working directory where a report does not give that. */
    for (int i = 0; i < MOST_INFERRED_PAIRS && infer_pair(&matcher, both_known || i ? 2 : 1, &pair);
         i++)
        apply_pair(&matcher, matching, pair);

    for (enum side side = OLD; side < SIDES; side++)
        map_free(&matcher.ids[side]);
    buffer_free(&matcher.text);
}

void matching_free(struct matching *matching)
{
    free(matching->files[OLD]);
    free(matching->pairs.items);
}
