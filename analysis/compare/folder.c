/* What --out gets of a comparison: comparison.json and comparison.html. */
#include "analysis/report/folder.h"
#include "analysis/compare/wording.h"
#include "stctrace/output_file.h"
#include "stctrace/version.h"

static json_t *pair_json(const uint64_t values[SIDES])
{
    return must_exist(
        json_pack("{sIsI}", "old", (json_int_t)values[OLD], "new", (json_int_t)values[NEW]));
}

static json_t *totals_json(const struct total *totals, size_t count)
{
    json_t *object = must_exist(json_object());
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, totals[i].measure->key, pair_json(totals[i].values));
    return object;
}

static json_t *section_json(const struct section *section)
{
    json_t *array = must_exist(json_array());
    for (size_t i = 0; i < section->changed; i++) {
        const struct compared_item *item = &section->items.items[i];
        json_t *object = must_exist(
            json_pack("{soso}", "name", json_text(item->name), "rows", pair_json(item->rows)));
        for (size_t m = 0; m < section->measure_count; m++)
            json_object_set_new(object, section->measures[m]->key, pair_json(item->values[m]));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *findings_json(const struct comparison *comparison)
{
    json_t *array = must_exist(json_array());
    for (size_t i = 0; i < comparison->findings.count; i++) {
        const struct compared_finding *finding = &comparison->findings.items[i];
        const json_t *either = finding->findings[finding->findings[NEW] ? NEW : OLD];
        json_array_append_new(array,
                              json_pack("{sssssO?sO?}", "kind", text_member(either, "kind"),
                                        "change", finding_change(finding), "old",
                                        finding->findings[OLD], "new", finding->findings[NEW]));
    }
    return array;
}

static json_t *comparison_json(const struct comparison *comparison)
{
    struct buffer verdict = {0};
    word_verdict(&verdict, comparison);
    json_t *whole =
        must_exist(json_pack("{ssss}", "generator", "stctrace", "version", STCTRACE_VERSION));
    for (enum side side = OLD; side < SIDES; side++)
        json_object_set_new(whole, side == OLD ? "old" : "new",
                            json_pack("{soss}", "name", json_text(comparison->names[side]), "title",
                                      text_member(comparison->runs[side]->summary, "title")));
    json_object_set_new(whole, "equal", json_boolean(comparison->equal));
    json_object_set_new(whole, "verdict", json_text(buffer_string(&verdict)));
    json_object_set_new(whole, "findings", findings_json(comparison));
    json_object_set_new(whole, "totals",
                        totals_json(comparison->totals.items, comparison->totals.count));
    json_object_set_new(
        whole, "noisy_totals",
        totals_json(comparison->noisy_totals.items, comparison->noisy_totals.count));
    for (enum section_id id = 0; id < SHOWN_SECTIONS; id++)
        json_object_set_new(whole, comparison->sections[id].key,
                            section_json(&comparison->sections[id]));
    json_t *notes = must_exist(json_array());
    for (size_t i = 0; i < comparison->notes.count; i++)
        json_array_append_new(notes, json_text(comparison->notes.items[i]));
    json_object_set_new(whole, "notes", notes);
    buffer_free(&verdict);
    return whole;
}

static void write_json(const struct comparison *comparison, FILE *stream)
{
    json_t *whole = comparison_json(comparison);
    json_dumpf(whole, stream, JSON_INDENT(2));
    putc('\n', stream);
    json_decref(whole);
}

static bool write_file(const struct comparison *comparison, const char *folder, const char *name,
                       void (*write)(const struct comparison *, FILE *), struct failure *failure)
{
    struct output_file file;
    if (!output_open(&file, folder, name, failure))
        return false;
    write(comparison, file.stream);
    return output_commit(&file, failure);
}

bool comparison_write(const struct comparison *comparison, const char *folder,
                      struct failure *failure)
{
    unsigned made = 0;
    bool written =
        folder_prepare(folder, &made, failure) &&
        write_file(comparison, folder, "comparison.json", write_json, failure) &&
        write_file(comparison, folder, "comparison.html", comparison_write_page, failure);
    if (!written)
        folder_abandon(folder, made);
    return written;
}
