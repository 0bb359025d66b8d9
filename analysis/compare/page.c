/* comparison.html: plain tables in the report's styles. It needs no script but for the theme. */
#include "analysis/compare/wording.h"

extern const char page_styles[];
__asm__(".pushsection .rodata\n"
        ".globl page_styles\n"
        "page_styles:\n"
        ".incbin \"analysis/report/page/page.css\"\n"
        ".byte 0\n"
        ".popsection");

enum { MOST_ROWS = 500 };

struct html_page {
    FILE *stream;
    struct buffer text, escaped;
};

/* Writes and empties the page's text, between two pieces of markup. */
static void put_text(struct html_page *page, const char *before, const char *after)
{
    page->escaped.size = 0;
    text_escape(&page->escaped, buffer_string(&page->text), TEXT_ONE_LINE);
    page->text.size = 0;
    fputs(before, page->stream);
    for (const char *c = buffer_string(&page->escaped); *c; c++)
        if (strchr("<>&\"'", *c))
            fprintf(page->stream, "&#%d;", *c);
        else
            putc(*c, page->stream);
    fputs(after, page->stream);
}

static void put_head(struct html_page *page, const struct comparison *comparison)
{
    fprintf(
        page->stream,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
        "<title>stctrace comparison</title>\n<style>\n%s"
        "td small { display: block; color: var(--muted); }\n"
        ".more { color: var(--warning); font-weight: 600; }\n"
        ".less { color: var(--accent); font-weight: 600; }\n"
        "section, .answer { margin-top: 12px; }\n</style>\n"
        "<script>if (matchMedia(\"(prefers-color-scheme: dark)\").matches)\n"
        "  document.documentElement.dataset.theme = \"dark\";</script>\n</head>\n<body>\n<main>\n"
        "<h1>stctrace comparison</h1>\n",
        page_styles);
    for (enum side side = OLD; side < SIDES; side++) {
        buffer_format(&page->text, "%s: %s, %s", side == OLD ? "Old" : "New",
                      comparison->names[side],
                      text_member(comparison->runs[side]->summary, "title"));
        put_text(page, "<p class=\"muted name\">", "</p>\n");
    }
}

static void put_answer(struct html_page *page, const struct comparison *comparison)
{
    fputs("<div class=\"card answer\">\n", page->stream);
    for (size_t i = 0; !comparison->equal && i < comparison->findings.count; i++) {
        word_finding_title(&page->text, &comparison->findings.items[i]);
        put_text(page, "<strong>", "</strong>\n");
        word_finding_evidence(&page->text, &comparison->findings.items[i]);
        put_text(page, "<p>", "</p><br>\n");
    }
    word_verdict(&page->text, comparison);
    put_text(page, "<strong>", "</strong>\n</div>\n");
    if (!comparison->notes.count)
        return;
    fputs("<section><div class=\"card warnings\"><ul>\n", page->stream);
    for (size_t i = 0; i < comparison->notes.count; i++) {
        buffer_add_string(&page->text, comparison->notes.items[i]);
        put_text(page, "<li>", "</li>\n");
    }
    fputs("</ul></div></section>\n", page->stream);
}

static const char *style_of(const struct measure *measure, const uint64_t values[SIDES])
{
    return measure->noisy ? "muted" : values[NEW] > values[OLD] ? "more" : "less";
}

static void put_totals(struct html_page *page, const char *title, const struct total *totals,
                       size_t count)
{
    if (!count)
        return;
    fprintf(page->stream,
            "<div class=\"card\"><table>\n<tr><th class=\"text\">%s<th>old<th>new<th>change\n",
            title);
    for (const struct total *total = totals; total < totals + count; total++) {
        enum measure_unit unit = total->measure->unit;
        fprintf(page->stream, "<tr><td class=\"text\">%s<td>%s<td>%s<td class=\"%s\">%s\n",
                total->measure->label, human_value(unit, total->values[OLD]).text,
                human_value(unit, total->values[NEW]).text, style_of(total->measure, total->values),
                human_change(unit, total->values).text);
    }
    fputs("</table></div>\n", page->stream);
}

static void put_cell(struct html_page *page, const struct measure *measure,
                     const uint64_t values[SIDES])
{
    if (values[OLD] == values[NEW])
        fprintf(page->stream, "<td class=\"zero\">%s",
                human_value(measure->unit, values[NEW]).text);
    else
        fprintf(page->stream, "<td><span class=\"%s\">%s</span><small>%s &rarr; %s</small>",
                style_of(measure, values), human_change(measure->unit, values).text,
                human_value(measure->unit, values[OLD]).text,
                human_value(measure->unit, values[NEW]).text);
}

static void put_section(struct html_page *page, const struct comparison *comparison,
                        enum section_id id)
{
    const struct section *section = &comparison->sections[id];
    size_t rows = MIN(section->changed, MOST_ROWS);
    if (!rows)
        return;
    bool shown[MOST_MEASURES] = {0};
    fprintf(page->stream,
            "<section><h2>%s</h2><div class=\"card\"><div class=\"scroll\"><table>\n<tr><th "
            "class=\"text\">name",
            section->title);
    for (size_t m = 0; m < section->measure_count; m++) {
        for (size_t i = 0; i < rows; i++)
            shown[m] |= distance_of(section->items.items[i].values[m]) > 0;
        if (shown[m])
            fprintf(page->stream, "<th>%s%s", section->measures[m]->label,
                    section->measures[m]->noisy ? " (noisy)" : "");
    }
    for (size_t i = 0; i < rows; i++) {
        word_item(&page->text, comparison, id, &section->items.items[i]);
        put_text(page, "\n<tr><td class=\"name\">", "");
        for (size_t m = 0; m < section->measure_count; m++)
            if (shown[m])
                put_cell(page, section->measures[m], section->items.items[i].values[m]);
    }
    fputs("\n</table></div>\n", page->stream);
    if (rows < section->changed)
        fprintf(page->stream, "<p class=\"note\">comparison.json has all %s.</p>\n",
                human_count(section->changed).text);
    fputs("</div></section>\n", page->stream);
}

void comparison_write_page(const struct comparison *comparison, FILE *stream)
{
    struct html_page page = {.stream = stream};
    put_head(&page, comparison);
    put_answer(&page, comparison);
    fputs("<section><h2>Totals</h2><div class=\"columns\">\n", stream);
    put_totals(&page, "exact", comparison->totals.items, comparison->totals.count);
    put_totals(&page, "noisy: these vary from run to run", comparison->noisy_totals.items,
               comparison->noisy_totals.count);
    fputs("</div></section>\n", stream);
    for (enum section_id id = 0; id < SHOWN_SECTIONS; id++)
        put_section(&page, comparison, id);
    fputs("</main>\n</body>\n</html>\n", stream);
    buffer_free(&page.text);
    buffer_free(&page.escaped);
}
