#include "analysis/compare/wording.h"

#include <math.h>

struct quantity human_value(enum measure_unit unit, uint64_t value)
{
    return unit == UNIT_BYTES  ? human_bytes(value)
           : unit == UNIT_TIME ? human_time(value)
                               : human_count(value);
}

struct quantity human_change(enum measure_unit unit, const uint64_t values[SIDES])
{
    enum { MANY_TIMES = 10 };
    struct quantity change = {""};
    if (values[OLD] == values[NEW])
        return change;
    char sign = values[NEW] > values[OLD] ? '+' : '-';
    double share = values[OLD] ? (double)distance_of(values) / (double)values[OLD] : 0;
    if (share + 1 >= MANY_TIMES)
        snprintf(change.text, sizeof change.text, "x%.28s",
                 human_count((uint64_t)round(share) + 1).text);
    else
        snprintf(change.text, sizeof change.text, "%c%.28s", sign,
                 share < 0.001 ? human_value(unit, distance_of(values)).text
                               : human_share(share).text);
    return change;
}

void word_change(struct buffer *out, enum measure_unit unit, const uint64_t values[SIDES])
{
    buffer_format(out, "%s -> %s", human_value(unit, values[OLD]).text,
                  human_value(unit, values[NEW]).text);
    if (values[OLD] && values[NEW] && values[OLD] != values[NEW])
        buffer_format(out, " (%s)", human_change(unit, values).text);
}

void word_item(struct buffer *out, const struct comparison *comparison, enum section_id id,
               const struct compared_item *item)
{
    const uint64_t *rows = item->rows;
    bool in_both = rows[OLD] && rows[NEW];
    const char *only = in_both || comparison->alone ? "" : rows[NEW] ? "new" : "gone";
    buffer_add_string(out, item->name);
    if ((id != SECTION_FILES && id != SECTION_FOLDERS) || MAX(rows[OLD], rows[NEW]) < 2) {
        if (only[0])
            buffer_format(out, " (%s)", only);
    } else if (in_both && rows[OLD] != rows[NEW]) {
        buffer_format(out, " (%s -> %s files)", human_count(rows[OLD]).text,
                      human_count(rows[NEW]).text);
    } else {
        buffer_format(out, " (%s files%s%s)", human_count(MAX(rows[OLD], rows[NEW])).text,
                      only[0] ? ", " : "", only);
    }
}

const char *finding_change(const struct compared_finding *finding)
{
    const json_t *old = finding->findings[OLD], *new = finding->findings[NEW];
    if (!old || !new)
        return old ? "went" : "came";
    return json_number_value(json_object_get(new, "calls")) >
                   json_number_value(json_object_get(old, "calls"))
               ? "grew"
               : "shrank";
}

void word_finding_title(struct buffer *out, const struct compared_finding *finding)
{
    const char *change = finding_change(finding);
    const json_t *latest = finding->findings[finding->findings[NEW] ? NEW : OLD];
    buffer_format(out, "%s (%s). %s: %s",
                  strcmp(change, "went") == 0   ? "Went away"
                  : strcmp(change, "came") == 0 ? "New"
                  : strcmp(change, "grew") == 0 ? "Worse"
                                                : "Better",
                  text_member(latest, "kind"), text_member(latest, "title"),
                  text_member(latest, "subject"));
}

void word_finding_evidence(struct buffer *out, const struct compared_finding *finding)
{
    for (enum side side = OLD; side < SIDES; side++) {
        const json_t *one = finding->findings[side];
        if (!one)
            continue;
        const char *site = text_member(one, "call_site");
        buffer_format(out, "%s: %s%s%s.",
                      side == OLD              ? "Before"
                      : finding->findings[OLD] ? " Now"
                                               : "Now",
                      text_member(one, "evidence"), site[0] ? ", in " : "", site);
    }
}

static bool stored_files_differ(const struct comparison *comparison)
{
    const struct section *files = &comparison->sections[SECTION_FILES];
    for (size_t i = 0; i < files->changed; i++)
        if (files->items.items[i].stored)
            return true;
    return !files->measure_count;
}

void word_verdict(struct buffer *out, const struct comparison *comparison)
{
    if (comparison->equal) {
        buffer_add_string(out, "No change: every count is equal.");
    } else if (!stored_files_differ(comparison)) {
        buffer_add_string(out, "The I/O of every stored file is equal; only other calls differ.");
    } else if (!comparison->changed_totals) {
        buffer_add_string(out, "The totals are equal, but not the files that make them up.");
    } else {
        const struct total *largest = &comparison->totals.items[0];
        buffer_format(out, "The largest change: %s ", largest->measure->label);
        word_change(out, largest->measure->unit, largest->values);
        buffer_add_byte(out, '.');
    }
}
