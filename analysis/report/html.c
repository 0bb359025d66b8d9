#include "analysis/report/html.h"

#include <assert.h>
#include <math.h>

#include "analysis/report/rows.h"
#include "stctrace/json.h"
#include "stctrace/output_file.h"

/* rules.mk makes it from the folder page/. */
extern const char report_template[];
__asm__(".pushsection .rodata\n"
        ".globl report_template\n"
        "report_template:\n"
        ".incbin \"report_template.html\"\n"
        ".byte 0\n"
        ".popsection");

static const char data_marker[] = "@DATA@";

enum { LONGEST_TEXT = 2000 };

static struct buffer *begin_value(struct buffer *page, const char *key)
{
    return key ? json_key(page, key) : json_next(page);
}

void page_open(struct buffer *page, const char *key, char bracket)
{
    buffer_add_byte(begin_value(page, key), bracket);
}

void page_integer(struct buffer *page, const char *key, uint64_t value)
{
    text_unsigned(begin_value(page, key), value);
}

void page_real(struct buffer *page, const char *key, double value)
{
    if (value >= 0 && value < 0x1p53 && value == floor(value))
        page_integer(page, key, (uint64_t)value);
    else
        buffer_format(begin_value(page, key), "%.7g", isfinite(value) ? value : 0);
}

/* With no '<', nothing in it can end the script element or open a comment. */
static void add_string(struct buffer *page, const char *utf8)
{
    size_t limit = page->size + LONGEST_TEXT;
    buffer_add_byte(page, '"');
    for (const char *c = utf8; *c; c++) {
        if (page->size >= limit && (*c & 0xc0) != 0x80) {
            buffer_add_string(page, "...");
            break;
        }
        if (*c == '\n' || *c == '\t' || *c == '\r')
            buffer_add_string(page, *c == '\n' ? "\\\\n" : *c == '\t' ? "\\\\t" : "\\\\r");
        else if (*c == '"' || *c == '\\' || *c == '<')
            buffer_format(page, "\\u%04x", *c);
        else
            buffer_add_byte(page, *c);
    }
    buffer_add_byte(page, '"');
}

void page_text(struct buffer *page, const char *key, const char *text)
{
    json_t *value = json_text(text);
    page_value(page, key, value);
    json_decref(value);
}

void page_value(struct buffer *page, const char *key, const json_t *value)
{
    if (json_is_string(value))
        add_string(begin_value(page, key), json_string_value(value));
    else if (json_is_number(value))
        page_real(page, key, json_number_value(value));
    else
        buffer_add_string(begin_value(page, key), "null");
}

bool html_report_write(const char *folder, const struct results *results,
                       const struct block_results *blocks, struct failure *failure)
{
    struct output_file file;
    if (!output_open(&file, folder, "report.html", failure))
        return false;
    struct buffer data = {0};
    buffer_add_byte(&data, '{');
    page_add_tables(&data, results);
    page_add_blocks(&data, results, blocks);
    buffer_add_byte(&data, '}');

    const char *marker = strstr(report_template, data_marker);
    assert(marker);
    fwrite(report_template, 1, (size_t)(marker - report_template), file.stream);
    fwrite(data.bytes, 1, data.size, file.stream);
    fputs(marker + strlen(data_marker), file.stream);
    buffer_free(&data);
    return output_commit(&file, failure);
}
