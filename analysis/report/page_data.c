#include "analysis/report/page_data.h"

#include <math.h>

#include "analysis/report/rows.h"
#include "stctrace/text.h"

enum { LONGEST_TEXT = 2000 };

static void add_key(struct buffer *page, const char *key)
{
    if (key)
        buffer_format(page, "\"%s\":", key);
}

void page_open(struct buffer *page, const char *key, char bracket)
{
    add_key(page, key);
    buffer_add_byte(page, bracket);
}

void page_close(struct buffer *page, char bracket)
{
    page->size -= page->bytes[page->size - 1] == ',';
    buffer_add_byte(page, bracket);
    buffer_add_byte(page, ',');
}

/* By hand, since a full access map is a third of a million numbers. */
void page_integer(struct buffer *page, const char *key, uint64_t value)
{
    add_key(page, key);
    size_t digits = 1;
    for (uint64_t rest = value / 10; rest; rest /= 10)
        digits++;
    char *out = buffer_room(page, digits + 1);
    page->size += digits + 1;
    for (out[digits] = ','; digits--; value /= 10)
        out[digits] = (char)('0' + value % 10);
}

void page_real(struct buffer *page, const char *key, double value)
{
    if (value >= 0 && value < 0x1p53 && value == floor(value)) {
        page_integer(page, key, (uint64_t)value);
        return;
    }
    add_key(page, key);
    buffer_format(page, "%.7g,", isfinite(value) ? value : 0);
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
    buffer_add_string(page, "\",");
}

void page_text(struct buffer *page, const char *key, const char *text)
{
    json_t *value = json_text(text);
    page_value(page, key, value);
    json_decref(value);
}

void page_value(struct buffer *page, const char *key, const json_t *value)
{
    add_key(page, key);
    if (json_is_string(value))
        add_string(page, json_string_value(value));
    else if (json_is_number(value))
        page_real(page, NULL, json_number_value(value));
    else
        buffer_add_string(page, "null,");
}
