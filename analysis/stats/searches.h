/*
 * Search lists, as the lookups show them. A search is one thread trying one name in several
 * directories in a row. Looking for an optional file in each directory of a scan is none.
 */
#pragma once

#include "analysis/stats/failures.h"
#include "analysis/stats/timing.h"

enum search_kind {
    SEARCH_OTHER,
    SEARCH_PROGRAMS,
    SEARCH_LIBRARIES,
    SEARCH_HEADERS,
    SEARCH_PERL,
    SEARCH_PYTHON,
    SEARCH_RUBY,
    SEARCH_KINDS
};

struct search_place {
    const char *path;
    uint64_t misses, hits;
};

/* The searches of one kind by one program. Those of the loader are one list for all programs. */
struct search_list {
    enum search_kind kind;
    uint32_t process; /* The first that used it. */
    bool shared;      /* Other programs did too. */
    const char *program, *first_name;
    uint64_t searches, misses;
    struct timing time;
    uint64_t names[3];                 /* Hashes of the first few. */
    ARRAY(struct search_place) places; /* In the order in which they were first tried. */
    struct map place_numbers;
};

/* All zeros is empty. */
struct search_lists {
    ARRAY(struct search_list *) lists;
    struct map by_key;
    struct arena arena;
};

struct search_try {
    size_t path, folder_length; /* The first is a place in the search's `paths`. */
    struct failed_call *failure;
};

/* The search that a thread is in. All zeros is none. */
struct path_search {
    ARRAY(struct search_try) tries;
    struct buffer paths;
    uint64_t misses;
    struct timing time;
    uint32_t process;
    const char *program;
};

struct lookup {
    const char *path;
    struct failed_call *failure; /* NULL if it succeeded. */
    bool only_looks;             /* It is a stat. */
    struct timing time;
    uint32_t process;
    const char *program;
};

/* One that succeeds matters only if the search has tries. */
void search_take(struct path_search *search, struct search_lists *lists,
                 const struct lookup *lookup);

/* The thread has ended. It frees the search. */
void search_abandon(struct path_search *search, struct search_lists *lists);

void search_lists_free(struct search_lists *lists);

/* Of a file's directory, less the subdirectories that the loader tries under each one. */
size_t search_folder_length(const char *path);

/* Of a name, less its suffixes: a search may try several in each place. */
size_t search_stem_length(const char *name);

/* The last component, with any slashes after it. */
const char *search_name(const char *path);

/* What the C library looks for in any program, and can do without. */
bool is_optional_lookup(const char *path);
