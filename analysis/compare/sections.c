/* Joins the rows of the two runs' tables by name. */
#include "analysis/compare/comparison.h"

#include <xxhash.h>

#include "stctrace/capped.h"

static const struct measure file_measures[] = {BYTES("bytes_read", "read"),
                                               BYTES("bytes_written", "written"),
                                               BYTES("mapped_bytes", "mapped"),
                                               COUNTED("reads", "reads"),
                                               COUNTED("writes", "writes"),
                                               COUNTED("opens", "opens"),
                                               COUNTED("seeks", "seeks"),
                                               COUNTED("syncs", "syncs"),
                                               COUNTED("errors", "errors"),
                                               TIMED("total_ns", "time"),
                                               {0}};

static const struct measure call_measures[] = {COUNTED("calls", "calls"),
                                               COUNTED("errors", "errors"),
                                               BYTES("bytes", "moved"),
                                               TIMED("total_ns", "time"),
                                               {0}};

static const struct measure site_measures[] = {BYTES("bytes_read", "read"),
                                               BYTES("bytes_written", "written"),
                                               COUNTED("calls", "calls"),
                                               TIMED("total_ns", "time"),
                                               {0}};

static const struct measure program_measures[] = {
    COUNTED("threads", "threads"),
    TIMED("cpu_ns", "CPU time"),
    TIMED("compute_ns", "computing"),
    TIMED("cpu_wait_ns", "waiting for a CPU"),
    TIMED("other_wait_ns", "other waits"),
    {"storage_bytes_read", "read from storage", UNIT_BYTES, true},
    {"storage_bytes_written", "written to storage", UNIT_BYTES, true},
    {0}};

static const struct measure missing_measures[] = {
    COUNTED("failures", "failed lookups"), TIMED("total_ns", "time"), {0}};

struct joiner {
    struct comparison *comparison;
    struct section *section;
    const struct sheet *tables[SIDES];
    int columns[MOST_MEASURES][SIDES];
    struct map by_name;
    struct buffer text;
};

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static const char *cell_of(const struct joiner *joiner, enum side side, size_t row,
                           const char *column)
{
    return sheet_text(joiner->tables[side], row, sheet_column(joiner->tables[side], column));
}

/* False if a run does not have the table. */
static bool begin_section(struct joiner *joiner, enum section_id id, enum table_id table,
                          const struct measure *measures)
{
    struct comparison *comparison = joiner->comparison;
    struct section *section = joiner->section = &comparison->sections[id];
    map_free(&joiner->by_name);
    for (enum side side = OLD; side < SIDES; side++)
        joiner->tables[side] = &comparison->runs[side]->tables[table];
    bool has[SIDES] = {joiner->tables[OLD]->columns, joiner->tables[NEW]->columns};
    if (!has[NEW] || !(has[OLD] || comparison->alone)) {
        joiner->text.size = 0;
        buffer_format(&joiner->text, "%s are not compared: %s no %s.csv.", section->title,
                      has[OLD]   ? "the new run has"
                      : has[NEW] ? "the old run has"
                                 : "the runs have",
                      results_table(&(struct results){0}, table).name);
        if (id < SHOWN_SECTIONS && (id != SECTION_SITES || has[OLD] || has[NEW]))
            comparison_note(comparison, joiner->text.bytes);
        return false;
    }
    for (const struct measure *measure = measures; measure->key; measure++) {
        int *columns = joiner->columns[section->measure_count];
        bool known = true;
        for (enum side side = OLD; side < SIDES; side++) {
            const struct sheet *sheet = joiner->tables[side];
            columns[side] = sheet_column(sheet, measure->key);
            /* A run with no times has the columns, with nothing in them. */
            if (has[side])
                known &= columns[side] >= 0 && (!measure->noisy || !sheet->rows ||
                                                sheet_text(sheet, 0, columns[side])[0]);
        }
        if (known)
            section->measures[section->measure_count++] = measure;
    }
    return true;
}

/* It lasts until the next one is added. */
static struct compared_item *item_for(struct joiner *joiner, uint64_t key, const char *name)
{
    struct section *section = joiner->section;
    size_t index = map_index(&joiner->by_name, key);
    if (index == section->items.count)
        ARRAY_PUSH(section->items,
                   (struct compared_item){.name = arena_string(&joiner->comparison->arena, name)});
    return &section->items.items[index];
}

static struct compared_item *add_row(struct joiner *joiner, enum side side, size_t row,
                                     uint64_t key, const char *name)
{
    struct compared_item *item = item_for(joiner, key, name);
    item->rows[side]++;
    for (size_t i = 0; i < joiner->section->measure_count; i++)
        item->values[i][side] =
            add_capped(item->values[i][side],
                       sheet_number(joiner->tables[side], row, joiner->columns[i][side]));
    return item;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct compared_item *a = left, *b = right;
    int order = (a->weight < b->weight) - (a->weight > b->weight);
    return order ? order : strcmp(a->name, b->name);
}

static void end_section(struct section *section)
{
    for (size_t i = 0; i < section->items.count; i++) {
        struct compared_item *item = &section->items.items[i];
        for (size_t m = 0; m < section->measure_count; m++)
            item->weight += weight_of(section->measures[m], item->values[m]);
        section->changed += item->weight > 0;
    }
    ARRAY_SORT(section->items, heaviest_first);
}

static void join_by_column(struct joiner *joiner, const char *column, bool last_part)
{
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t row = 0; row < joiner->tables[side]->rows; row++) {
            const char *name = cell_of(joiner, side, row, column);
            name = !name[0] ? "(unknown)" : last_part ? basename(name) : name;
            add_row(joiner, side, row, hash_text(name, 0), name);
        }
    }
    end_section(joiner->section);
}

static void join_files(struct joiner *joiner)
{
    struct comparison *comparison = joiner->comparison;
    struct matching matching;
    match_files(&matching, comparison->runs, &comparison->arena);
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t row = 0; row < joiner->tables[side]->rows; row++) {
            const char *label = matching.files[side][row].label;
            const char *type = cell_of(joiner, side, row, "type");
            add_row(joiner, side, row, hash_text(label, 0), label)->stored |=
                strcmp(type, "file") == 0 || strcmp(type, "block") == 0;
        }
    }
    for (size_t i = 0; i < matching.pairs.count; i++) {
        joiner->text.size = 0;
        buffer_format(&joiner->text, "The old run's folder %s is taken for the new run's %s.",
                      matching.pairs.items[i].paths[OLD], matching.pairs.items[i].paths[NEW]);
        comparison_note(comparison, joiner->text.bytes);
    }
    matching_free(&matching);
    end_section(joiner->section);
}

/* The slash after the next folder. Those inside the braces of a pair of folders do not count. */
static const char *next_slash(const char *path)
{
    const char *slash = strchr(path, '/'), *brace = strchr(path, '{');
    const char *end = brace && slash && brace < slash ? strchr(brace, '}') : NULL;
    return end ? strchr(end, '/') : slash;
}

/* A folder with just one entry that has changed would only repeat that entry. */
static void sum_folders(struct joiner *joiner, const struct section *files)
{
    struct section *folders = joiner->section = &joiner->comparison->sections[SECTION_FOLDERS];
    folders->measure_count = files->measure_count;
    memcpy(folders->measures, files->measures, sizeof files->measures);
    map_free(&joiner->by_name);
    struct map changed_entry = {0}, branching = {0}; /* By the folder's key. */
    for (size_t i = 0; i < files->items.count; i++) {
        const struct compared_item *file = &files->items.items[i];
        const char *slash =
            file->stored && file->name[0] ? next_slash(file->name + (file->name[0] == '/')) : NULL;
        for (const char *next; slash; slash = next) {
            next = next_slash(slash + 1);
            joiner->text.size = 0;
            buffer_add(&joiner->text, file->name, (size_t)(slash + 1 - file->name));
            uint64_t key = hash_text(buffer_string(&joiner->text), 0);
            struct compared_item *folder = item_for(joiner, key, joiner->text.bytes);
            for (enum side side = OLD; side < SIDES; side++) {
                folder->rows[side] += file->rows[side];
                for (size_t m = 0; m < files->measure_count; m++)
                    folder->values[m][side] =
                        add_capped(folder->values[m][side], file->values[m][side]);
            }
            void *entry = (void *)(uintptr_t)(XXH3_64bits(slash, next ? (size_t)(next - slash)
                                                                      : strlen(slash)) |
                                              1);
            if (file->weight > 0 && !map_get(&changed_entry, key))
                map_put(&changed_entry, key, entry);
            else if (file->weight > 0 && map_get(&changed_entry, key) != entry)
                map_put(&branching, key, entry);
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < folders->items.count; i++)
        if (map_get(&branching, hash_text(folders->items.items[i].name, 0)))
            folders->items.items[kept++] = folders->items.items[i];
    folders->items.count = kept;
    map_free(&changed_entry);
    map_free(&branching);
    end_section(folders);
}

/* Where in its function a call site is changes with any edit, and its folder with the checkout. */
struct site_name {
    const char *function, *file, *line;
    int function_length; /* Without the offset, if it has no name. */
    uint64_t of_function, of_site;
};

static struct site_name name_site(const struct joiner *joiner, enum side side, size_t row)
{
    const char *source = cell_of(joiner, side, row, "source");
    struct site_name site = {
        .function = cell_of(joiner, side, row, "function"),
        .file = basename(source[0] ? source : cell_of(joiner, side, row, "module")),
        .line = cell_of(joiner, side, row, "line")};
    const char *offset = strstr(site.function, "+0x");
    size_t length = offset ? (size_t)(offset - site.function) : strlen(site.function);
    site.function_length = (int)length;
    site.of_function = XXH3_64bits_withSeed(site.function, length, hash_text(site.file, 0));
    site.of_site = hash_text(site.line, hash_text(site.function, site.of_function));
    return site;
}

/* A function's sites stay apart unless each run has one that the other lacks: they may have moved.
 */
static void join_sites(struct joiner *joiner)
{
    struct map sites[SIDES] = {0}, has_own_site[SIDES] = {0};
    for (enum side side = OLD; side < SIDES; side++)
        for (size_t row = 0; row < joiner->tables[side]->rows; row++)
            map_put(&sites[side], name_site(joiner, side, row).of_site, joiner);
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t row = 0; row < joiner->tables[side]->rows; row++) {
            struct site_name site = name_site(joiner, side, row);
            if (!map_get(&sites[side == OLD ? NEW : OLD], site.of_site))
                map_put(&has_own_site[side], site.of_function, joiner);
        }
    }
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t row = 0; row < joiner->tables[side]->rows; row++) {
            struct site_name site = name_site(joiner, side, row);
            bool moved = site.function[site.function_length] ||
                         (map_get(&has_own_site[OLD], site.of_function) &&
                          map_get(&has_own_site[NEW], site.of_function));
            struct buffer *name = &joiner->text;
            name->size = 0;
            buffer_format(name, "%.*s", moved ? site.function_length : INT32_MAX, site.function);
            if (site.line[0] && !moved)
                buffer_format(name, " (%s:%s)", site.file, site.line);
            else if (site.file[0] && !site.function[site.function_length])
                buffer_format(name, " (%s)", site.file);
            add_row(joiner, side, row, moved ? site.of_function : site.of_site, name->bytes);
        }
    }
    for (enum side side = OLD; side < SIDES; side++) {
        map_free(&sites[side]);
        map_free(&has_own_site[side]);
    }
    end_section(joiner->section);
}

void sections_make(struct comparison *comparison)
{
    static const char *const names[SECTION_COUNT][2] = {
        [SECTION_FILES] = {"files", "Files"},
        [SECTION_FOLDERS] = {"folders", "Folders"},
        [SECTION_CALLS] = {"calls", "Calls"},
        [SECTION_SITES] = {"call_sites", "Call sites"}};
    for (enum section_id id = 0; id < SECTION_COUNT; id++)
        comparison->sections[id] =
            (struct section){.key = names[id][0], .title = names[id][1] ? names[id][1] : ""};
    struct joiner joiner = {.comparison = comparison};
    if (begin_section(&joiner, SECTION_FILES, TABLE_FILES, file_measures)) {
        join_files(&joiner);
        sum_folders(&joiner, &comparison->sections[SECTION_FILES]);
    }
    if (begin_section(&joiner, SECTION_CALLS, TABLE_SYSCALLS, call_measures))
        join_by_column(&joiner, "name", false);
    if (begin_section(&joiner, SECTION_SITES, TABLE_CALL_SITES, site_measures))
        join_sites(&joiner);
    if (begin_section(&joiner, SECTION_PROGRAMS, TABLE_PROCESSES, program_measures))
        join_by_column(&joiner, "executable", true);
    if (begin_section(&joiner, SECTION_MISSING, TABLE_MISSING_NAMES, missing_measures))
        join_by_column(&joiner, "name", false);
    map_free(&joiner.by_name);
    buffer_free(&joiner.text);
}

int section_measure(const struct section *section, const char *key)
{
    for (size_t i = 0; i < section->measure_count; i++)
        if (strcmp(section->measures[i]->key, key) == 0)
            return (int)i;
    return -1;
}
