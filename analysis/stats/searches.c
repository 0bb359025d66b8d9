#include "analysis/stats/searches.h"

#include <ctype.h>
#include <xxhash.h>

#include "stctrace/pattern.h"

enum { MAX_TRIES = 1024, MAX_LISTS = 256, MAX_PLACES = 1024 };

/* The last component of the first `length` bytes. */
static const char *component_before(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? slash + 1 : path;
}

/* A folder may be asked for as "lib/". */
static size_t trimmed_length(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

const char *search_name(const char *path)
{
    return component_before(path, trimmed_length(path));
}

static bool is_among(const char *word, size_t length, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == length && memcmp(*words, word, length) == 0)
            return true;
    return false;
}

static size_t parent_length(const char *path, size_t length)
{
    return less((size_t)(component_before(path, length) - path), 1);
}

size_t search_folder_length(const char *path)
{
    static const char *const capabilities[] = {
        "glibc-hwcaps", "x86-64-v2", "x86-64-v3", "x86-64-v4", "tls",     "haswell",
        "xeon_phi",     "avx512_1",  "x86_64",    "aarch64",   "atomics", NULL};
    size_t length = parent_length(path, trimmed_length(path));
    while (length && strstr(path + length, ".so")) {
        const char *last = component_before(path, length);
        if (!is_among(last, (size_t)(path + length - last), capabilities))
            break;
        length = parent_length(path, length);
    }
    return length;
}

bool is_optional_lookup(const char *path)
{
    static const char *const parts[] = {"/locale/", "/locale-langpack/", "/gconv/", "/etc/ld.so.",
                                        "/nscd/",   "/selinux"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}

size_t search_stem_length(const char *name)
{
    return name[0] ? 1 + strcspn(name + 1, "./") : 0;
}

static const char *path_of(const struct path_search *search, size_t index)
{
    return search->paths.bytes + search->tries.items[index].path;
}

static void add_try(struct path_search *search, const struct lookup *lookup)
{
    ARRAY_PUSH(search->tries,
               (struct search_try){search->paths.size, search_folder_length(lookup->path),
                                   lookup->failure});
    buffer_add(&search->paths, lookup->path, strlen(lookup->path) + 1);
}

static enum search_kind kind_of(const struct path_search *search)
{
    static const struct {
        const char *pattern;
        enum search_kind kind;
    } by_name[] = {{"*.so?(.*)", SEARCH_LIBRARIES},
                   {"*.@(h|hh|hpp|hxx|h.gch|inc|tcc)", SEARCH_HEADERS},
                   {"*.pm?(c)", SEARCH_PERL},
                   {"*.py?(c)", SEARCH_PYTHON},
                   {"*.rb", SEARCH_RUBY}};
    const char *name = search_name(path_of(search, search->tries.count - 1));
    if (strncmp(basename(search->program), "cc1", 3) == 0 && !strstr(name, ".so"))
        return SEARCH_HEADERS; /* Those of C++ have no suffix. */
    for (size_t i = 0; strchr(name, '.') && i < COUNT_OF(by_name); i++)
        if (pattern_matches(by_name[i].pattern, name))
            return by_name[i].kind;
    for (size_t i = 0; i < search->tries.count; i++) {
        size_t length = search->tries.items[i].folder_length;
        if (length >= 3 && memcmp(path_of(search, i) + length - 3, "bin", 3) == 0)
            return SEARCH_PROGRAMS;
    }
    return SEARCH_OTHER;
}

/* Entries of a list often end alike, and that is no part of the name that is sought. */
static bool ends_an_entry(const char *word, size_t length)
{
    static const char *const usual[] = {"include", "inc",   "src",          "bin", "sbin",
                                        "lib",     "lib64", "node_modules", NULL};
    return !length || isdigit((unsigned char)word[0]) || is_among(word, length, usual) ||
           memmem(word, length, "-linux", 6) || memmem(word, length, "-packages", 9);
}

/* Takes off what belongs to the name, as "sys" does in <sys/stat.h>. */
static void trim_folders(struct path_search *search)
{
    struct search_try *tries = search->tries.items;
    for (;;) {
        const char *first = path_of(search, 0),
                   *word = component_before(first, tries->folder_length);
        size_t length = (size_t)(first + tries->folder_length - word);
        if (ends_an_entry(word, length))
            return;
        for (size_t i = 0; i < search->tries.count; i++) {
            if (tries[i].folder_length <= length + 1)
                return;
            const char *own = path_of(search, i) + tries[i].folder_length - length;
            if (own[-1] != '/' || memcmp(own, word, length) != 0)
                return;
        }
        for (size_t i = 0; i < search->tries.count; i++)
            tries[i].folder_length -= length + 1;
    }
}

enum course { ONE_FOLDER, UPWARDS, ACROSS };

static enum course course_of(const struct path_search *search)
{
    enum course course = ONE_FOLDER;
    for (size_t i = 1; i < search->tries.count; i++) {
        size_t length = search->tries.items[i].folder_length;
        size_t before = search->tries.items[i - 1].folder_length;
        if (length > before || memcmp(path_of(search, i), path_of(search, i - 1), length) != 0 ||
            path_of(search, i - 1)[length] != '/')
            return ACROSS;
        course = length < before ? UPWARDS : course;
    }
    return course;
}

static struct search_list *list_of(struct search_lists *all, const struct path_search *search,
                                   enum search_kind kind)
{
    const char *program = basename(search->program);
    uint64_t key =
        kind == SEARCH_LIBRARIES ? 0 : XXH3_64bits_withSeed(program, strlen(program), kind);
    struct search_list *list = map_get(&all->by_key, key);
    if (!list && all->lists.count < MAX_LISTS) {
        list = arena_take(&all->arena, sizeof *list);
        *list = (struct search_list){.kind = kind, .process = search->process, .program = program};
        list->first_name =
            arena_string(&all->arena, search_name(path_of(search, search->tries.count - 1)));
        map_put(&all->by_key, key, list);
        ARRAY_PUSH(all->lists, list);
    }
    if (list)
        list->shared |= strcmp(list->program, program) != 0;
    return list;
}

static struct search_place *place_of(struct search_lists *all, struct search_list *list,
                                     const char *path, size_t length)
{
    uint64_t key = XXH3_64bits(path, length);
    if (list->places.count == MAX_PLACES && !map_get(&list->place_numbers, key))
        return NULL;
    size_t index = map_index(&list->place_numbers, key);
    if (index == list->places.count) {
        const char *kept = memcpy(arena_take(&all->arena, length + 1), path, length);
        ARRAY_PUSH(list->places, (struct search_place){.path = length ? kept : "/"});
    }
    return &list->places.items[index];
}

static void count_search(struct path_search *search, struct search_lists *all)
{
    const char *first = path_of(search, 0), *name = search_name(first);
    enum course course = course_of(search);
    if (course == ONE_FOLDER || is_optional_lookup(first) || strncmp(first, "/proc/", 6) == 0 ||
        strncmp(first, "/sys/", 5) == 0)
        return;
    trim_folders(search);
    enum search_kind kind = kind_of(search);
    /* A walk up to the root follows no list. */
    if (kind == SEARCH_OTHER && course_of(search) == UPWARDS)
        return;
    struct search_list *list = list_of(all, search, kind);
    if (!list)
        return;
    list->searches++;
    list->misses += search->misses;
    timing_add(&list->time, search->time);
    uint64_t hash = XXH3_64bits(name, search_stem_length(name)) | 1;
    for (size_t i = 0; i < COUNT_OF(list->names) && list->names[i] != hash; i++)
        if (!list->names[i]) {
            list->names[i] = hash;
            break;
        }
    const struct search_place *last = NULL;
    for (size_t i = 0; i < search->tries.count; i++) {
        const struct search_try *try = &search->tries.items[i];
        struct search_place *place = place_of(all, list, path_of(search, i), try->folder_length);
        if (place && !try->failure)
            place->hits++;
        else if (place && place != last)
            place->misses++;
        last = place;
    }
}

static void end_search(struct path_search *search, struct search_lists *lists)
{
    if (search->tries.count > 1)
        count_search(search, lists);
    search->tries.count = search->paths.size = search->misses = 0;
    search->time = (struct timing){0};
}

/* A script that cannot be executed is there all the same: what is missing is its interpreter. */
static void excuse_tries(struct path_search *search, const char *found)
{
    for (size_t i = 0; i < search->tries.count; i++) {
        struct failed_call *failure = search->tries.items[i].failure;
        failure->harmless = syscall_row(failure->call)->operation != OP_EXEC ||
                            strcmp(path_of(search, i), found) != 0;
    }
}

/* After a miss, the loader asks whether the directory is there. */
static bool checks_folder(const struct path_search *search, const struct lookup *lookup)
{
    const char *last = path_of(search, search->tries.count - 1);
    size_t length = trimmed_length(lookup->path);
    return lookup->only_looks && length == parent_length(last, trimmed_length(last)) &&
           memcmp(last, lookup->path, length) == 0;
}

void search_take(struct path_search *search, struct search_lists *lists,
                 const struct lookup *lookup)
{
    bool aside = search->tries.count && checks_folder(search, lookup);
    if (search->tries.count && !aside) {
        const char *name = search_name(lookup->path), *sought = search_name(path_of(search, 0));
        size_t length = search_stem_length(name);
        if (length != search_stem_length(sought) || memcmp(name, sought, length) != 0 ||
            search->tries.count == MAX_TRIES)
            end_search(search, lists);
    }
    if (lookup->failure) {
        search->misses++;
        timing_add(&search->time, lookup->time);
        lookup->failure->harmless = aside;
    }
    if (aside || (!lookup->failure && !search->tries.count))
        return;
    if (!search->tries.count) {
        search->process = lookup->process;
        search->program = lookup->program;
    }
    if (!lookup->failure)
        excuse_tries(search, lookup->path);
    add_try(search, lookup);
    if (!lookup->failure)
        end_search(search, lists);
}

void search_abandon(struct path_search *search, struct search_lists *lists)
{
    end_search(search, lists);
    free(search->tries.items);
    buffer_free(&search->paths);
    *search = (struct path_search){0};
}

void search_lists_free(struct search_lists *all)
{
    for (size_t i = 0; i < all->lists.count; i++) {
        free(all->lists.items[i]->places.items);
        map_free(&all->lists.items[i]->place_numbers);
    }
    free(all->lists.items);
    map_free(&all->by_key);
    arena_free(&all->arena);
}
