#include "stctrace/text.h"

#include <unistd.h>

#include "stctrace/clock.h"
#include "stctrace/utf8.h"

void text_padded(struct buffer *out, uint64_t number, size_t width, char fill)
{
    size_t length = 1;
    for (uint64_t power = 10; length < 20 && number >= power; power *= 10)
        length++;
    length = MAX(length, width);
    char *start = buffer_room(out, length);
    for (char *next = digits_before(start + length, number); next > start;)
        *--next = fill;
    out->size += length;
}

void text_signed(struct buffer *out, int64_t number)
{
    if (number < 0)
        buffer_add_byte(out, '-');
    text_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void text_hex_digits(struct buffer *out, uint64_t number, size_t width)
{
    size_t length = MAX((size_t)(67 - __builtin_clzll(number | 1)) / 4, width);
    char *start = buffer_room(out, length);
    for (size_t i = length; i-- > 0; number >>= 4)
        start[i] = "0123456789abcdef"[number & 15];
    out->size += length;
}

void text_hex(struct buffer *out, uint64_t number)
{
    if (number)
        buffer_add(out, "0x", 2);
    text_hex_digits(out, number, 1);
}

static void add_fraction(struct buffer *out, uint64_t nanoseconds, int digits)
{
    if (!digits)
        return;
    buffer_add_byte(out, '.');
    uint64_t units = digits == 6   ? nanoseconds / 1000
                     : digits == 3 ? nanoseconds / 1000000
                                   : nanoseconds;
    text_padded(out, units, (size_t)digits, '0');
}

void text_seconds(struct buffer *out, int64_t nanoseconds, size_t width, int digits)
{
    uint64_t time = nanoseconds > 0 ? (uint64_t)nanoseconds : 0;
    text_padded(out, time / SECOND, width, ' ');
    add_fraction(out, time % SECOND, digits);
}

void text_time_of_day(struct buffer *out, int64_t nanoseconds, int64_t utc_offset, int digits)
{
    enum { DAY = 24 * 60 * 60 };
    uint64_t time = nanoseconds > 0 ? (uint64_t)nanoseconds : 0;
    uint64_t second = (time / SECOND + (uint64_t)(utc_offset % DAY + DAY)) % DAY;
    char *text = memcpy(buffer_room(out, 8), "00:00:00", 9);
    digits_before(text + 2, second / 3600);
    digits_before(text + 5, second / 60 % 60);
    digits_before(text + 8, second % 60);
    out->size += 8;
    add_fraction(out, time % SECOND, digits);
}

void text_command(struct buffer *out, const char *words, size_t size, size_t limit)
{
    for (size_t i = 0; i < size && i < limit; i++)
        buffer_add_byte(out, (char)(words[i] ? words[i] : ' '));
    if (size > limit)
        buffer_add_string(out, "...");
}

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

bool terminal_takes_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fd) && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void print_line(FILE *stream, const char *prefix, const char *text)
{
    struct buffer line = {0};
    text_escape(&line, text, TEXT_ONE_LINE);
    fprintf(stream, "%s%s\n", prefix, buffer_string(&line));
    buffer_free(&line);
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
