#include "analysis/compare/comparison.h"

#include <math.h>

/* Not the counts of stops and samples, which tell of the tracer. */
static const struct measure total_measures[] = {
    BYTES("bytes_read", "read"),
    BYTES("bytes_written", "written"),
    BYTES("mapped_bytes", "mapped"),
    BYTES("other_bytes_read", "read from pipes and the like"),
    BYTES("other_bytes_written", "written to pipes and the like"),
    COUNTED("reads", "reads"),
    COUNTED("writes", "writes"),
    COUNTED("syncs", "syncs"),
    COUNTED("lookups", "lookups"),
    COUNTED("failed_lookups", "failed lookups"),
    COUNTED("calls", "calls"),
    COUNTED("errors", "failed calls"),
    COUNTED("files_accessed", "files read or written"),
    COUNTED("processes", "processes"),
    TIMED("duration_ns", "duration"),
    TIMED("cpu_ns", "CPU time"),
    TIMED("call_ns", "time in calls"),
    TIMED("file_io_ns", "time in file I/O"),
    TIMED("sync_ns", "time in syncs"),
    {"storage_bytes_read", "read from storage", UNIT_BYTES, true},
    {"storage_bytes_written", "written to storage", UNIT_BYTES, true},
};

void comparison_note(struct comparison *comparison, const char *text)
{
    ARRAY_PUSH(comparison->notes, arena_string(&comparison->arena, text));
}

static int heaviest_total_first(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    double first = weight_of(a->measure, a->values), second = weight_of(b->measure, b->values);
    int order = (first < second) - (first > second);
    return order ? order : (a->measure > b->measure) - (a->measure < b->measure);
}

static void add_totals(struct comparison *comparison)
{
    for (size_t i = 0; i < COUNT_OF(total_measures); i++) {
        struct total total = {.measure = &total_measures[i]};
        bool known = true;
        for (enum side side = OLD; side < SIDES; side++) {
            const json_t *value =
                json_object_get(comparison->runs[side]->summary, total.measure->key);
            known &= json_is_integer(value) || (side == OLD && comparison->alone);
            total.values[side] = (uint64_t)MAX(json_integer_value(value), 0);
        }
        if (known && total.measure->noisy)
            ARRAY_PUSH(comparison->noisy_totals, total);
        else if (known)
            ARRAY_PUSH(comparison->totals, total);
        comparison->changed_totals += known && weight_of(total.measure, total.values) > 0;
    }
    ARRAY_SORT(comparison->totals, heaviest_total_first);
}

static const json_t *finding_of_kind(const struct run_report *run, const char *kind)
{
    const json_t *findings = json_object_get(run->summary, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (strcmp(text_member(json_array_get(findings, i), "kind"), kind) == 0)
            return json_array_get(findings, i);
    return NULL;
}

static double number_member(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* The cost of the calls that came or went. One estimate serves for both runs, since times are
 * noisy. */
static double weight_of_finding(const json_t *const findings[SIDES])
{
    double old = number_member(findings[OLD], "calls"), new = number_member(findings[NEW], "calls");
    return fabs(new - old) / fmax(fmax(old, new), 1) *
           number_member(findings[new > old ? NEW : OLD], "estimated_cost_ns");
}

static int heaviest_finding_first(const void *left, const void *right)
{
    const struct compared_finding *a = left, *b = right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static void add_findings(struct comparison *comparison)
{
    for (enum side side = OLD; side < SIDES; side++) {
        const json_t *findings = json_object_get(comparison->runs[side]->summary, "findings");
        for (size_t i = 0; i < json_array_size(findings); i++) {
            const char *kind = text_member(json_array_get(findings, i), "kind");
            struct compared_finding both = {
                .findings = {finding_of_kind(comparison->runs[OLD], kind),
                             finding_of_kind(comparison->runs[NEW], kind)}};
            both.weight = weight_of_finding(both.findings);
            bool same = both.findings[OLD] && both.findings[NEW] &&
                        number_member(both.findings[OLD], "calls") ==
                            number_member(both.findings[NEW], "calls");
            if (!same && (side == OLD || !both.findings[OLD]))
                ARRAY_PUSH(comparison->findings, both);
        }
    }
    ARRAY_SORT(comparison->findings, heaviest_finding_first);
}

static void add_notes(struct comparison *comparison)
{
    static const char *const ages[SIDES] = {"old", "new"};
    const json_t *old = comparison->runs[OLD]->summary, *new = comparison->runs[NEW]->summary;
    struct buffer text = {0};
    bool from_log[SIDES] = {strcmp(text_member(old, "source"), "log") == 0,
                            strcmp(text_member(new, "source"), "log") == 0};
    if (strcmp(text_member(old, "version"), text_member(new, "version")) != 0)
        comparison_note(
            comparison,
            "The reports are from two versions of stctrace, which may count differently.");
    if (from_log[OLD] != from_log[NEW])
        comparison_note(
            comparison,
            "Only one run is from a log, which may show other calls than a trace does.");
    for (enum side side = OLD; side < SIDES; side++) {
        const json_t *summary = comparison->runs[side]->summary;
        const json_t *warnings = json_object_get(summary, "warnings");
        text.size = 0;
        buffer_format(&text, "In the %s run: %s", ages[side], text_member(summary, "outcome"));
        if (text_member(summary, "outcome")[0])
            comparison_note(comparison, text.bytes);
        for (size_t i = 0; i < json_array_size(warnings); i++) {
            const char *warning = json_string_value(json_array_get(warnings, i));
            text.size = 0;
            buffer_format(&text, "Warning in the %s run: %s", ages[side], warning ? warning : "");
            comparison_note(comparison, text.bytes);
        }
    }
    buffer_free(&text);
}

struct comparison *comparison_make(const struct run_report *old, const struct run_report *new,
                                   char *const names[2])
{
    static const struct run_report nothing;
    struct comparison *comparison = allocate(1, sizeof *comparison);
    *comparison = (struct comparison){.runs = {old ? old : &nothing, new},
                                      .names = {names ? names[OLD] : "", names ? names[NEW] : ""},
                                      .alone = !old};
    add_totals(comparison);
    sections_make(comparison);
    add_findings(comparison);
    add_notes(comparison);
    comparison->equal = !comparison->changed_totals;
    for (enum section_id id = 0; id < SHOWN_SECTIONS; id++)
        comparison->equal &= !comparison->sections[id].changed;
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    for (enum section_id id = 0; id < SECTION_COUNT; id++)
        free(comparison->sections[id].items.items);
    free(comparison->totals.items);
    free(comparison->noisy_totals.items);
    free(comparison->findings.items);
    free(comparison->notes.items);
    arena_free(&comparison->arena);
    free(comparison);
}
