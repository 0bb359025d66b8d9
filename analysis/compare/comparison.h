/* Two runs side by side. */
#pragma once

#include "analysis/compare/matching.h"

enum measure_unit { UNIT_COUNT, UNIT_BYTES, UNIT_TIME };

/* A key of the summary, or a column of a table. */
struct measure {
    const char *key, *label;
    enum measure_unit unit;
    bool noisy; /* It differs between two runs of one program. */
};

#define COUNTED(key, label)                                                                        \
    {                                                                                              \
        key, label, UNIT_COUNT, false                                                              \
    }
#define BYTES(key, label)                                                                          \
    {                                                                                              \
        key, label, UNIT_BYTES, false                                                              \
    }
#define TIMED(key, label)                                                                          \
    {                                                                                              \
        key, label, UNIT_TIME, true                                                                \
    }

struct total {
    const struct measure *measure;
    uint64_t values[SIDES];
};

enum { MOST_MEASURES = 14 };

/* A file, folder, call or the like. It may stand for several rows of each run's table. */
struct compared_item {
    const char *name;
    uint64_t rows[SIDES];
    uint64_t values[MOST_MEASURES][SIDES];
    double weight; /* How much its counts have changed; 0 if they are equal. */
    bool stored;   /* Of a file: it is a regular file or a block device. */
};

enum section_id {
    SECTION_FILES,
    SECTION_FOLDERS,
    SECTION_CALLS,
    SECTION_SITES,
    /* The rest only tell what is behind a limit. */
    SECTION_PROGRAMS,
    SECTION_MISSING,
    SECTION_COUNT,
    SHOWN_SECTIONS = SECTION_PROGRAMS
};

struct section {
    const char *key, *title;
    const struct measure *measures[MOST_MEASURES]; /* Those that both runs have. */
    size_t measure_count;
    ARRAY(struct compared_item) items; /* By weight. */
    size_t changed;                    /* The first so many. */
};

/* One kind of finding. */
struct compared_finding {
    const json_t *findings[SIDES]; /* NULL where the run does not have it. */
    double weight;
};

struct comparison {
    const struct run_report *runs[SIDES];
    const char *names[SIDES];
    bool alone;                 /* There is no old run, and an empty one stands in. */
    ARRAY(struct total) totals; /* Exact, by weight. */
    ARRAY(struct total) noisy_totals;
    size_t changed_totals;
    struct section sections[SECTION_COUNT];
    ARRAY(struct compared_finding) findings; /* Those that came, went or changed, by weight. */
    struct text_list notes;
    bool equal;
    struct arena arena;
};

static inline uint64_t distance_of(const uint64_t values[SIDES])
{
    return values[OLD] > values[NEW] ? values[OLD] - values[NEW] : values[NEW] - values[OLD];
}

/* In bytes, with a call taken to cost as much as copying a page. */
static inline double weight_of(const struct measure *measure, const uint64_t values[SIDES])
{
    return measure->noisy ? 0
                          : (double)distance_of(values) * (measure->unit == UNIT_BYTES ? 1 : 4096);
}

/* The index in the section of the measure with this key, or -1. */
int section_measure(const struct section *section, const char *key);

void sections_make(struct comparison *comparison);
void comparison_note(struct comparison *comparison, const char *text);
