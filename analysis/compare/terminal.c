/* The comparison on one screen. */
#include "analysis/compare/wording.h"
#include "analysis/report/screen.h"

enum { TOP_ITEMS = 5, TOP_MEASURES = 3 };

static void print_findings(struct screen *screen, const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->findings.count; i++) {
        word_finding_title(&screen->text, &comparison->findings.items[i]);
        screen_paragraph(screen, screen->bold, "   ");
        buffer_add_string(&screen->text, "   ");
        word_finding_evidence(&screen->text, &comparison->findings.items[i]);
        screen_paragraph(screen, "", "   ");
    }
}

static void print_totals(struct screen *screen, const char *title, const struct total *totals,
                         size_t count)
{
    bool titled = false;
    for (const struct total *total = totals; total < totals + count; total++) {
        enum measure_unit unit = total->measure->unit;
        if (!total->values[OLD] && !total->values[NEW])
            continue;
        if (!titled)
            buffer_format(&screen->out, "%s%12s %12s %11s  %s%s\n", screen->dim, "old", "new",
                          "change", title, screen->plain);
        titled = true;
        buffer_format(&screen->out, "%12s %12s %11s  %s\n",
                      human_value(unit, total->values[OLD]).text,
                      human_value(unit, total->values[NEW]).text,
                      human_change(unit, total->values).text, total->measure->label);
    }
}

/* The measures that have changed most. */
static void word_measures(struct buffer *out, const struct section *section,
                          const struct compared_item *item)
{
    unsigned said = 0;
    for (int count = 0; count < TOP_MEASURES; count++) {
        size_t best = 0;
        double most = 0;
        for (size_t i = 0; i < section->measure_count; i++) {
            double weight = said >> i & 1 ? 0 : weight_of(section->measures[i], item->values[i]);
            best = weight > most ? i : best;
            most = MAX(most, weight);
        }
        if (most <= 0)
            return;
        said |= 1U << best;
        buffer_format(out, "%s%s ", count ? "; " : "", section->measures[best]->label);
        word_change(out, section->measures[best]->unit, item->values[best]);
    }
}

static void print_section(struct screen *screen, const struct comparison *comparison,
                          enum section_id id)
{
    const struct section *section = &comparison->sections[id];
    if (!section->changed)
        return;
    buffer_format(&screen->out, "%s%s", screen->dim, section->title);
    if (section->changed > TOP_ITEMS)
        buffer_format(&screen->out, ", %d of the %s that differ", TOP_ITEMS,
                      human_count(section->changed).text);
    buffer_format(&screen->out, ":%s\n", screen->plain);
    for (size_t i = 0; i < MIN(section->changed, TOP_ITEMS); i++) {
        buffer_add_string(&screen->text, "   ");
        word_item(&screen->text, comparison, id, &section->items.items[i]);
        buffer_add_string(&screen->text, ": ");
        word_measures(&screen->text, section, &section->items.items[i]);
        screen_paragraph(screen, "", "      ");
    }
}

void comparison_print(const struct comparison *comparison, const char *folder, FILE *stream)
{
    struct screen screen = screen_for(NULL, stream);
    buffer_format(&screen.text, "stctrace comparison: %s -> %s", comparison->names[OLD],
                  comparison->names[NEW]);
    screen_paragraph(&screen, screen.bold, "   ");
    if (!comparison->equal)
        print_findings(&screen, comparison);
    word_verdict(&screen.text, comparison);
    screen_paragraph(&screen, comparison->equal || !comparison->findings.count ? screen.bold : "",
                     "   ");
    print_totals(&screen, "totals that differ", comparison->totals.items,
                 comparison->changed_totals);
    print_totals(&screen, "noisy: these vary from run to run", comparison->noisy_totals.items,
                 comparison->noisy_totals.count);
    for (enum section_id id = 0; id < SHOWN_SECTIONS; id++)
        print_section(&screen, comparison, id);
    for (size_t i = 0; i < comparison->notes.count; i++) {
        buffer_add_string(&screen.text, comparison->notes.items[i]);
        screen_paragraph(&screen, screen.yellow, "   ");
    }
    if (folder) {
        buffer_format(&screen.text, "Full comparison: %s/comparison.html", folder);
        screen_paragraph(&screen, "", "   ");
    }
    screen_show(&screen, stream);
}
