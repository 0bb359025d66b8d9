#include "analysis/report/text.h"

#include "stctrace/utf8.h"

static bool is_shown(uint32_t code)
{
    bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders && code != 0xfffe && code != 0xffff;
}

void text_escape(struct buffer *out, const char *text, enum text_mode mode)
{
    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, SIZE_MAX, &code);
        bool spacing = code == '\t' || code == '\n' || code == '\r';
        if (length && (is_shown(code) || (spacing && mode == TEXT_KEEP_LINES))) {
            buffer_add(out, text, length);
            text += length;
        } else if (length == 1 && spacing) {
            buffer_add_string(out, code == '\t' ? "\\t" : code == '\n' ? "\\n" : "\\r");
            text++;
        } else {
            buffer_format(out, "\\x%02x", (unsigned char)*text++);
        }
    }
}

/* wcwidth() would need a locale. Hangul, the CJK blocks and emoji are the wide ones. */
static size_t next_character(const char **text)
{
    uint32_t code;
    *text += utf8_decode(*text, SIZE_MAX, &code);
    if (code >= 0x300 && code <= 0x36f)
        return 0;
    bool wide = (code >= 0x1100 && code <= 0x115f) || (code >= 0x2e80 && code <= 0xd7a3) ||
                (code >= 0xff01 && code <= 0xff60) || (code >= 0x1f300 && code <= 0x3ffff);
    return wide ? 2 : 1;
}

size_t text_fit(struct buffer *out, const char *text, size_t width)
{
    static const char gap[] = "...";
    struct buffer escaped = {0};
    text_escape(&escaped, text, TEXT_ONE_LINE);
    const char *start = buffer_string(&escaped), *rest = start;
    size_t columns = 0;
    for (const char *c = start; *c;)
        columns += next_character(&c);
    if (columns > width && width > strlen(gap)) {
        for (size_t head = 0; head + 2 <= (width - strlen(gap)) / 3;)
            head += next_character(&rest);
        buffer_add(out, start, (size_t)(rest - start));
        buffer_add_string(out, gap);
        for (columns += strlen(gap); columns > width && *rest;)
            columns -= next_character(&rest);
    }
    buffer_add_string(out, rest);
    buffer_free(&escaped);
    return columns;
}

json_t *json_text(const char *text)
{
    struct buffer escaped = {0};
    text_escape(&escaped, text, TEXT_KEEP_LINES);
    json_t *string = must_exist(json_string_nocheck(buffer_string(&escaped)));
    buffer_free(&escaped);
    return string;
}

void csv_write_bytes(FILE *stream, const char *text, char separator)
{
    bool quoted = strpbrk(text, (const char[]){separator, '"', '\n', '\r', '\0'});
    if (quoted)
        putc('"', stream);
    if (text[0] && strchr("=+-@\t\r\n", text[strspn(text, " ")]))
        putc('\'', stream);
    if (!quoted) {
        fputs(text, stream);
        return;
    }
    for (; *text; text++) {
        if (*text == '"')
            putc('"', stream);
        putc(*text, stream);
    }
    putc('"', stream);
}

void csv_write_text(FILE *stream, const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~')
        end++;
    if (!*end) {
        csv_write_bytes(stream, text, ',');
        return;
    }
    struct buffer escaped = {0};
    text_escape(&escaped, text, TEXT_KEEP_LINES);
    csv_write_bytes(stream, buffer_string(&escaped), ',');
    buffer_free(&escaped);
}
