#include "analysis/compare/causes.h"

#include <fnmatch.h>

#include "analysis/compare/wording.h"
#include "stctrace/pattern.h"

enum { TOP_CAUSES = 3 };

enum file_choice { ANY_ITEM, STORED_FILES, OTHER_FILES };

/* Every row whose pattern fits a key is used. */
static const struct breakdown {
    const char *keys;
    enum section_id section;
    enum file_choice files;
    const char *column; /* NULL is the key itself, and "" counts the rows. */
} breakdowns[] = {
    {"@(bytes_read|bytes_written|mapped_bytes|reads|writes)", SECTION_FILES, STORED_FILES, NULL},
    {"@(block_references|block_read_references|distinct_blocks?(_read)|cache.*)", SECTION_FILES,
     STORED_FILES, "bytes_read"},
    {"@(block_references|block_write_references|distinct_blocks?(_written))", SECTION_FILES,
     STORED_FILES, "bytes_written"},
    {"other_bytes_read", SECTION_FILES, OTHER_FILES, "bytes_read"},
    {"other_bytes_written", SECTION_FILES, OTHER_FILES, "bytes_written"},
    {"@(syncs|sync_ns|syncing_ns|syscalls.*sync*)", SECTION_FILES, ANY_ITEM, "syncs"},
    {"@(lookups|syscalls.open*)", SECTION_FILES, ANY_ITEM, "opens"},
    {"syscalls.?(p)read?(64|v|v2)?(.*)", SECTION_FILES, ANY_ITEM, "reads"},
    {"syscalls.?(p)write?(64|v|v2)?(.*)", SECTION_FILES, ANY_ITEM, "writes"},
    {"syscalls.*seek*", SECTION_FILES, ANY_ITEM, "seeks"},
    {"@(file_io_ns|duration_ns)", SECTION_FILES, STORED_FILES, "total_ns"},
    {"files", SECTION_FILES, ANY_ITEM, ""},
    {"files_accessed", SECTION_FILES, STORED_FILES, ""},
    {"@(events|stops|*stopped_calls)", SECTION_CALLS, ANY_ITEM, "calls"},
    {"@(calls|errors)", SECTION_CALLS, ANY_ITEM, NULL},
    {"call_ns", SECTION_CALLS, ANY_ITEM, "total_ns"},
    {"@(lookups|failed_lookups|errors|failed_lookup_ns)", SECTION_MISSING, ANY_ITEM, "failures"},
    {"processes", SECTION_PROGRAMS, ANY_ITEM, ""},
    {"duration_ns", SECTION_PROGRAMS, ANY_ITEM, "cpu_ns"},
    {"@(threads|cpu_ns|compute_ns|*_wait_ns|storage_bytes_*)", SECTION_PROGRAMS, ANY_ITEM, NULL},
    {"@(bytes_read|bytes_written|calls)", SECTION_SITES, ANY_ITEM, NULL},
};

enum measure_unit unit_of_key(const char *key)
{
    return fnmatch("*_ns", key, 0) == 0                             ? UNIT_TIME
           : strstr(key, "bytes") || strcmp(key, "block_size") == 0 ? UNIT_BYTES
                                                                    : UNIT_COUNT;
}

struct cause {
    const struct compared_item *item;
    const uint64_t *values;
};

static size_t find_causes(const struct comparison *comparison, const struct breakdown *breakdown,
                          int measure, bool rising, struct cause top[TOP_CAUSES + 1])
{
    const struct section *section = &comparison->sections[breakdown->section];
    size_t count = 0;
    for (size_t i = 0; i < section->items.count; i++) {
        const struct compared_item *item = &section->items.items[i];
        struct cause cause = {item, measure < 0 ? item->rows : item->values[measure]};
        if ((breakdown->files != ANY_ITEM && item->stored != (breakdown->files == STORED_FILES)) ||
            !distance_of(cause.values) || (cause.values[NEW] > cause.values[OLD]) != rising)
            continue;
        size_t place = count;
        for (; place && distance_of(top[place - 1].values) < distance_of(cause.values); place--)
            top[place] = top[place - 1];
        top[place] = cause;
        count = MIN(count + 1, TOP_CAUSES);
    }
    /* One that is a hundredth of the first explains nothing. */
    while (count > 1 && distance_of(top[count - 1].values) < distance_of(top[0].values) / 100)
        count--;
    return count;
}

static void word_breakdown(struct buffer *out, const struct comparison *comparison,
                           const struct breakdown *breakdown, const char *key, bool rising)
{
    static const char *const kinds[SECTION_COUNT] = {[SECTION_FILES] = "file",
                                                     [SECTION_CALLS] = "call",
                                                     [SECTION_SITES] = "call site",
                                                     [SECTION_PROGRAMS] = "program",
                                                     [SECTION_MISSING] = "name"};
    const struct section *section = &comparison->sections[breakdown->section];
    const char *column = breakdown->column ? breakdown->column : key;
    int measure = section_measure(section, column);
    if (measure < 0 && column[0])
        return;
    struct cause top[TOP_CAUSES + 1];
    size_t count = find_causes(comparison, breakdown, measure, rising || comparison->alone, top);
    if (count && (measure < 0 || !breakdown->column))
        buffer_format(out, " by %s:", kinds[breakdown->section]);
    else if (count)
        buffer_format(out, " by %s (%s):", kinds[breakdown->section],
                      section->measures[measure]->label);
    enum measure_unit unit = measure < 0 ? UNIT_COUNT : section->measures[measure]->unit;
    for (size_t i = 0; i < count; i++) {
        buffer_format(out, " %s ", top[i].item->name);
        if (comparison->alone)
            buffer_add_string(out, human_value(unit, top[i].values[NEW]).text);
        else
            word_change(out, unit, top[i].values);
        buffer_add_byte(out, i + 1 < count ? ',' : ';');
    }
}

/* For `findings` and `warnings`, which are counted. */
static void word_members(struct buffer *out, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array) && i < TOP_CAUSES; i++) {
        const json_t *member = json_array_get(array, i);
        if (json_is_string(member))
            buffer_format(out, " %s;", json_string_value(member));
        else if (text_member(member, "kind")[0])
            buffer_format(out, " %s: %s;", text_member(member, "kind"),
                          text_member(member, "subject"));
    }
}

void word_causes(struct buffer *out, const struct comparison *comparison, const char *key,
                 bool rising)
{
    struct buffer causes = {0};
    word_members(&causes, json_object_get(comparison->runs[NEW]->summary, key));
    for (size_t i = 0; i < COUNT_OF(breakdowns); i++)
        if (pattern_matches(breakdowns[i].keys, key))
            word_breakdown(&causes, comparison, &breakdowns[i], key, rising);
    if (causes.size)
        buffer_format(out, " Behind it,%.*s.", (int)causes.size - 1, causes.bytes);
    buffer_free(&causes);
}
