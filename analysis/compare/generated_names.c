/* The two trees of paths are walked together, one folder at a time. */
#include "analysis/compare/generated_names.h"

#include <ctype.h>
#include <limits.h>

enum { BOTH = 1 << OLD | 1 << NEW, MOST_KINDS = 8, DEEPEST_FOLDER = 256 };

struct labeller {
    const struct map *ids;
    struct arena *arena;
    struct buffer label, scratch;
};

/* The files at or below one name of a folder. */
struct folder_entry {
    struct run_file **files;
    size_t count;
    const char *name;
    const char *pattern; /* NULL while it goes by its name. */
    unsigned sides;
    bool created, removed, directory;
};

typedef ARRAY(struct folder_entry *) entry_list;

static int compare_keys(const void *left, const void *right)
{
    return strcmp((*(struct run_file *const *)left)->key, (*(struct run_file *const *)right)->key);
}

static size_t count_equal_keys(struct run_file *const *files, size_t count)
{
    size_t equal = 1;
    while (equal < count && strcmp(files[equal]->key, files[0]->key) == 0)
        equal++;
    return equal;
}

static struct folder_entry entry_of(struct run_file **files, size_t count)
{
    struct folder_entry entry = {files, count, files[0]->key, .created = true, .removed = true};
    for (size_t i = 0; i < count; i++) {
        const struct run_file *file = files[i];
        entry.sides |= 1U << file->side;
        entry.directory |= file->directory || file->rest;
        /* No table tells who made a directory, and not all that remove one are seen. */
        if (!file->directory || count == 1) {
            entry.created &= file->created;
            entry.removed &= file->removed;
        }
    }
    return entry;
}

static enum side side_of(const struct folder_entry *entry)
{
    return entry->files[0]->side;
}

static bool is_all_words(const char *name)
{
    for (; *name; name++)
        if (isupper((unsigned char)*name) || isdigit((unsigned char)*name))
            return false;
    return true;
}

static bool is_temporary_folder(const char *label)
{
    const char *end = label + strlen(label);
    return (end - label >= 5 && strcmp(end - 5, "/tmp/") == 0) || strcmp(label, "/dev/shm/") == 0;
}

/* Of the names in a folder that have one length, and that only one run has. */
struct same_length {
    unsigned sides;
    bool one_is_new_and_no_word;
};

/*
 * Letters drawn at random can look like a word, but their number is always the same. So in doubt,
 * a name counts as made up if the other run alone has one that is as long.
 */
static bool is_made_up(const struct folder_entry *entry, struct same_length peers,
                       bool in_temporary)
{
    if (entry->removed && !is_all_words(entry->name))
        return true;
    return peers.sides == BOTH &&
           (entry->removed || (entry->created && peers.one_is_new_and_no_word) ||
            strcasestr(entry->name, "tmp") || (in_temporary && entry->directory));
}

/* What all their names start and end with, around a star. */
static void give_common_pattern(struct labeller *labeller, struct folder_entry **entries,
                                size_t count)
{
    const char *first = entries[0]->name;
    size_t length = strlen(first), head = length, tail = length, shortest = length;
    for (size_t i = 1; i < count; i++) {
        const char *name = entries[i]->name;
        size_t own = strlen(name), same = 0;
        while (same < head && name[same] == first[same])
            same++;
        head = same;
        for (same = 0; same < MIN(tail, own) && name[own - 1 - same] == first[length - 1 - same];)
            same++;
        tail = same;
        shortest = MIN(shortest, own);
    }
    /* Neither part may end inside a character, or inside a number. */
    while (head && ((first[head] & 0xc0) == 0x80 || isdigit((unsigned char)first[head - 1])))
        head--;
    const char *end = first + length - MIN(tail, shortest - head);
    while ((*end & 0xc0) == 0x80 || isalnum((unsigned char)*end))
        end++;
    labeller->scratch.size = 0;
    buffer_format(&labeller->scratch, "%.*s*%s", (int)head, first, end);
    const char *pattern =
        count > 1 ? arena_string(labeller->arena, labeller->scratch.bytes) : first;
    for (size_t i = 0; i < count; i++)
        entries[i]->pattern = pattern;
}

static size_t count_of_one_kind(struct folder_entry *const *entries, size_t count, unsigned *sides)
{
    enum { PREFIX = 2 };
    size_t alike = 0;
    for (*sides = 0; alike < count && strncmp(entries[alike]->name, entries[0]->name, PREFIX) == 0;
         alike++)
        *sides |= entries[alike]->sides;
    return alike;
}

/* They are told apart by their first letters only if those are evidently not random. */
static void group_made_up(struct labeller *labeller, struct folder_entry **entries, size_t count)
{
    size_t kinds = 0;
    unsigned sides, in_any = 0, in_all = BOTH;
    for (size_t i = 0; i < count; kinds++) {
        i += count_of_one_kind(entries + i, count - i, &sides);
        in_any |= sides;
        in_all &= sides;
    }
    bool by_kind = kinds <= MOST_KINDS && in_any == in_all;
    for (size_t i = 0, alike; i < count; i += alike) {
        alike = by_kind ? count_of_one_kind(entries + i, count - i, &sides) : count;
        give_common_pattern(labeller, entries + i, alike);
    }
}

/* As a hash does: it changes often between digits, small letters and capitals. */
static bool looks_random(const char *word, size_t length)
{
    enum { SHORTEST = 6, FEWEST_CHANGES = 3 };
    size_t changes = 0;
    for (size_t i = 1; i < length; i++) {
        unsigned char before = (unsigned char)word[i - 1], here = (unsigned char)word[i];
        changes += !isdigit(before) != !isdigit(here) || (islower(before) && isupper(here));
    }
    return length >= SHORTEST && changes >= FEWEST_CHANGES;
}

/* The name with a star for each id of a task, each hash, and in a new file each long number. */
static const char *shape_of(struct labeller *labeller, const struct folder_entry *entry)
{
    enum { LONG_NUMBER = 4 };
    struct buffer *shape = &labeller->scratch;
    shape->size = 0;
    for (const char *at = entry->name; *at;) {
        size_t word = 0, digits = strspn(at, "0123456789");
        while ((at == entry->name || !isalnum((unsigned char)at[-1])) &&
               isalnum((unsigned char)at[word]))
            word++;
        size_t length = looks_random(at, word) ? word : MAX(digits, 1);
        bool varies = looks_random(at, word) || (entry->created && digits >= LONG_NUMBER) ||
                      (digits && map_get(&labeller->ids[side_of(entry)], strtoull(at, NULL, 10)));
        buffer_add(shape, varies ? "*" : at, varies ? 1 : length);
        at += length;
    }
    return arena_string(labeller->arena, buffer_string(shape));
}

static int compare_patterns(const void *left, const void *right)
{
    return strcmp((*(struct folder_entry *const *)left)->pattern,
                  (*(struct folder_entry *const *)right)->pattern);
}

static void group_by_shape(struct labeller *labeller, entry_list *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        entries->items[i]->pattern = shape_of(labeller, entries->items[i]);
    ARRAY_SORT(*entries, compare_patterns);
    for (size_t start = 0, end; start < entries->count; start = end) {
        unsigned sides = 0;
        for (end = start; end < entries->count &&
                          compare_patterns(&entries->items[start], &entries->items[end]) == 0;
             end++)
            sides |= entries->items[end]->sides;
        for (size_t i = start; sides != BOTH && i < end; i++)
            entries->items[i]->pattern = NULL;
    }
}

static void find_patterns(struct labeller *labeller, struct folder_entry *entries, size_t count)
{
    struct same_length lengths[NAME_MAX + 1] = {0};
    for (const struct folder_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->sides == BOTH)
            continue;
        struct same_length *peers = &lengths[strnlen(entry->name, NAME_MAX)];
        peers->sides |= entry->sides;
        peers->one_is_new_and_no_word |= entry->created && !is_all_words(entry->name);
    }
    bool in_temporary = is_temporary_folder(buffer_string(&labeller->label));
    entry_list made_up = {0}, others = {0};
    for (struct folder_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->sides == BOTH)
            continue;
        struct same_length peers = lengths[strnlen(entry->name, NAME_MAX)];
        entry_list *list = is_made_up(entry, peers, in_temporary) ? &made_up : &others;
        ARRAY_PUSH(*list, entry);
    }
    group_made_up(labeller, made_up.items, made_up.count);
    group_by_shape(labeller, &others);
    free(made_up.items);
    free(others.items);
}

/* Takes the next name off each path, and leaves as the file's key that name or its pattern. */
static void choose_keys(struct labeller *labeller, struct run_file **files, size_t count, bool last)
{
    for (size_t i = 0; i < count; i++) {
        const char *rest = files[i]->rest, *slash = last ? NULL : strchr(rest, '/');
        size_t length = slash ? (size_t)(slash - rest) : 0;
        files[i]->key =
            slash ? memcpy(arena_take(labeller->arena, length + 1), rest, length) : rest;
        files[i]->rest = slash ? slash + 1 : NULL;
    }
    qsort(files, count, sizeof *files, compare_keys);
    ARRAY(struct folder_entry) entries = {0};
    for (size_t i = 0; i < count; i += entries.items[entries.count - 1].count)
        ARRAY_PUSH(entries, entry_of(files + i, count_equal_keys(files + i, count - i)));
    find_patterns(labeller, entries.items, entries.count);
    bool changed = false;
    for (struct folder_entry *entry = entries.items; entry < entries.items + entries.count; entry++)
        for (size_t i = 0; entry->pattern && i < entry->count; i++, changed = true)
            entry->files[i]->key = entry->pattern;
    free(entries.items);
    if (changed)
        qsort(files, count, sizeof *files, compare_keys);
}

/* Labels those whose paths end here, and moves the others to the front. Returns how many they are.
 */
static size_t label_ends(struct labeller *labeller, struct run_file **files, size_t count)
{
    size_t deeper = 0;
    unsigned sides = 0;
    for (size_t i = 0; i < count; i++) {
        struct run_file *file = files[i];
        if (file->rest) {
            files[i] = files[deeper];
            files[deeper++] = file;
        } else {
            sides |= 1U << file->side;
        }
    }
    const char *label =
        sides ? arena_string(labeller->arena, buffer_string(&labeller->label)) : NULL;
    for (size_t i = deeper; i < count; i++) {
        files[i]->label = label;
        files[i]->matched = sides == BOTH;
    }
    return deeper;
}

static void label_folder(struct labeller *labeller, struct run_file **files, size_t count,
                         int depth)
{
    size_t folder_size = labeller->label.size;
    if (count)
        choose_keys(labeller, files, count, depth == DEEPEST_FOLDER);
    for (size_t i = 0, alike; i < count; i += alike) {
        alike = count_equal_keys(files + i, count - i);
        labeller->label.size = folder_size;
        buffer_add_string(&labeller->label, files[i]->key);
        size_t deeper = label_ends(labeller, files + i, alike);
        buffer_add_byte(&labeller->label, '/');
        label_folder(labeller, files + i, deeper, depth + 1);
    }
}

void label_files(struct run_file *files, size_t count, const struct map ids[SIDES],
                 struct arena *arena)
{
    struct labeller labeller = {.ids = ids, .arena = arena};
    struct run_file **order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = &files[i];
        files[i].rest = files[i].path;
    }
    label_folder(&labeller, order, count, 0);
    free(order);
    buffer_free(&labeller.label);
    buffer_free(&labeller.scratch);
}
