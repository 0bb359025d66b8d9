#include "tracer/text/write/json_value.h"

#include <ctype.h>

#include "tracer/abi/text.h"

enum { MAX_DEPTH = 32 };

struct converter {
    struct buffer *out;
    int depth;
    bool truncated;
};

/* The length of the well-formed character of several bytes that starts here, or 0. */
static size_t utf8_length(const uint8_t *bytes, size_t size)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] >= 0xf8   ? 0
                    : bytes[0] >= 0xf0 ? 4
                    : bytes[0] >= 0xe0 ? 3
                    : bytes[0] >= 0xc0 ? 2
                                       : 0;
    if (!length || length > size)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        point = point << 6 | (bytes[i] & 0x3f);
    }
    return point < least[length] || point > 0x10ffff || point >> 11 == 0x1b ? 0 : length;
}

void json_put_bytes(struct buffer *out, const char *bytes, size_t size)
{
    buffer_add_byte(out, '"');
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)bytes[i];
        size_t length = byte < 0x80 ? 1 : utf8_length((const uint8_t *)bytes + i, size - i);
        if (byte == '"' || byte == '\\' || byte == '\n') {
            buffer_add(out, (char[]){'\\', byte == '\n' ? 'n' : bytes[i]}, 2);
        } else if (byte < ' ' || byte == 0x7f || !length) {
            buffer_add_string(out, length ? "\\u00" : "\\\\x");
            text_hex_digits(out, byte, 2);
        } else {
            buffer_add(out, bytes + i, length);
            i += length - 1;
        }
    }
    buffer_add_byte(out, '"');
}

static int digit_value(char c)
{
    return isdigit((unsigned char)c)    ? c - '0'
           : isxdigit((unsigned char)c) ? (c | 0x20) - 'a' + 10
                                        : 16;
}

/* `*text` starts just after the backslash. */
static char take_escape(struct span *text)
{
    static const char letters[] = "tnvfr";
    const char *letter = memchr(letters, *text->start, 5);
    int base = *text->start == 'x' ? 16 : 8, value = 0;
    if (base == 8 && digit_value(*text->start) >= 8)
        return text->start++, letter ? (char)('\t' + (letter - letters)) : text->start[-1];
    text->start += base == 16;
    for (int left = base == 16 ? 2 : 3;
         left && text->start < text->end && digit_value(*text->start) < base; left--)
        value = value * base + digit_value(*text->start++);
    return (char)value;
}

static void put_unescaped(struct converter *converter, const char *prefix, struct span text)
{
    struct buffer bytes = {0};
    buffer_add_string(&bytes, prefix);
    while (text.start < text.end) {
        char c = *text.start++;
        if (c == '\\' && text.start < text.end)
            c = take_escape(&text);
        buffer_add_byte(&bytes, c);
    }
    json_put_bytes(converter->out, bytes.bytes, bytes.size);
    buffer_free(&bytes);
}

static void put_string(struct converter *converter, const char *prefix, struct span text)
{
    if (span_length(text) >= 5 && memcmp(text.end - 4, "\"...", 4) == 0) {
        converter->truncated = true;
        text.end -= 3;
    }
    text.start++;
    text.end -= text.start < text.end;
    put_unescaped(converter, prefix, text);
}

/* Without blanks and comments at either end. */
static struct span trimmed(struct span text)
{
    struct span kept = {text.end, text.end};
    for (bool first = true; text.start < text.end;) {
        struct token token = next_token(&text);
        if (token.kind == TOKEN_COMMENT || *token.text.start == ' ')
            continue;
        kept = (struct span){first ? token.text.start : kept.start, token.text.end};
        first = false;
    }
    return kept;
}

/* The first `separator` outside all brackets, or the end. */
static const char *find_outside(struct span text, const char *separator)
{
    for (int depth = 0; text.start < text.end;) {
        if (depth == 0 && span_starts(text, separator))
            break;
        char c = *next_token(&text).text.start;
        depth += (c == '[' || c == '{' || c == '(') - (c == ']' || c == '}' || c == ')');
    }
    return text.start;
}

static struct span take_item(struct span *list, const char *separator)
{
    struct span item = {list->start, find_outside(*list, separator)};
    list->start = item.end < list->end ? item.end + strlen(separator) : list->end;
    return trimmed(item);
}

struct span json_take_label(struct span *text)
{
    struct span rest = *text;
    if (rest.start < rest.end) {
        struct token name = next_token(&rest);
        if (name.kind == TOKEN_WORD && span_starts(rest, "=")) {
            text->start = rest.start + 1;
            return name.text;
        }
    }
    return (struct span){text->start, text->start};
}

static void convert(struct converter *converter, struct span text);

/* A member with no label is known by its position, but for the one in an IPv6 address. */
static void put_key(struct converter *converter, struct span *item, size_t position)
{
    struct span label = json_take_label(item);
    if (span_length(label))
        json_put_bytes(converter->out, label.start, span_length(label));
    else if (span_starts(*item, "inet_pton("))
        buffer_add_string(converter->out, "\"sin6_addr\"");
    else
        buffer_format(converter->out, "\"%zu\"", position);
    buffer_add_byte(converter->out, ':');
}

/* Sets of signals, descriptors and CPUs have blanks between their items. */
static void put_items(struct converter *converter, struct span list, bool is_object)
{
    bool has_commas =
        is_object || find_outside(list, ",") < list.end || find_outside(list, " => ") < list.end;
    buffer_add_byte(converter->out, is_object ? '{' : '[');
    for (size_t count = 0; list.start < list.end;) {
        struct span item = take_item(&list, has_commas ? "," : " ");
        converter->truncated |= !is_object && span_is(item, "...");
        if (!span_length(item) || span_is(item, "..."))
            continue;
        if (count)
            buffer_add_byte(converter->out, ',');
        if (is_object)
            put_key(converter, &item, count);
        convert(converter, item);
        count++;
    }
    buffer_add_byte(converter->out, is_object ? '}' : ']');
}

static void put_descriptor(struct converter *converter, struct span fd, struct span name)
{
    bool deleted = name.end[-1] == ')' && span_length(name) > strlen("<>(deleted)");
    name = (struct span){name.start + 1, name.end - (deleted ? strlen(">(deleted)") : 1)};
    const char *detail = memchr(name.start, '<', span_length(name));
    if (detail && detail + 1 == name.end)
        detail = NULL;
    buffer_add_string(converter->out, "{\"fd\":");
    convert(converter, fd);
    buffer_add_string(converter->out, ",\"name\":");
    put_unescaped(converter, "", (struct span){name.start, detail ? detail : name.end});
    if (detail) {
        buffer_add_string(converter->out, ",\"detail\":");
        put_unescaped(converter, "", (struct span){detail + 1, name.end - 1});
    }
    buffer_add_string(converter->out, deleted ? ",\"deleted\":true}" : "}");
}

/* Octal and hexadecimal numbers stay text: they are modes, masks and addresses. */
static bool is_decimal(struct span text)
{
    text.start += span_starts(text, "-");
    if (!span_length(text) || (*text.start == '0' && span_length(text) > 1))
        return false;
    while (text.start < text.end && isdigit((unsigned char)*text.start))
        text.start++;
    return text.start == text.end;
}

/* The C that strace wraps around a port, a host or a limit. */
static bool put_expression(struct converter *converter, struct span word, struct span rest)
{
    if (is_decimal(word) && span_is(rest, "*1024")) {
        text_unsigned(converter->out, strtoull(word.start, NULL, 10) * 1024);
        return true;
    }
    if (!span_starts(rest, "(") || rest.end[-1] != ')' ||
        !(span_starts(word, "hton") || span_starts(word, "inet_")))
        return false;
    struct span operands = {rest.start + 1, rest.end - 1};
    if (span_is(word, "inet_pton"))
        take_item(&operands, ",");
    convert(converter, take_item(&operands, ","));
    return true;
}

static bool put_compound(struct converter *converter, struct span text)
{
    struct span rest = text, inside = {text.start + 1, text.end - 1};
    struct token first = next_token(&rest);
    struct span after = rest;
    struct token second = rest.start < rest.end ? next_token(&after) : first;
    bool is_pair = rest.start < rest.end && after.start == after.end;
    if (first.kind == TOKEN_STRING && rest.start == rest.end) {
        put_string(converter, "", text);
    } else if (is_pair && *text.start == '@' && second.kind == TOKEN_STRING) {
        put_string(converter, "@", second.text);
    } else if (is_pair && second.kind == TOKEN_NAME) {
        put_descriptor(converter, first.text, second.text);
    } else if (span_starts(text, "~[")) {
        buffer_add_string(converter->out, "{\"all_but\":");
        convert(converter, rest);
        buffer_add_byte(converter->out, '}');
    } else if (span_starts(text, "{WIF") && text.end[-1] == '}') {
        json_put_bytes(converter->out, inside.start, span_length(inside));
    } else if ((*text.start == '[' && text.end[-1] == ']') ||
               (*text.start == '{' && text.end[-1] == '}')) {
        put_items(converter, inside, *text.start == '{');
    } else {
        return put_expression(converter, first.text, rest);
    }
    return true;
}

static void convert(struct converter *converter, struct span text)
{
    struct buffer *out = converter->out;
    text = trimmed(text);
    const char *arrow = find_outside(text, " => ");
    bool shallow = ++converter->depth < MAX_DEPTH;
    if (!span_length(text) || span_is(text, "NULL") || span_is(text, "?")) {
        buffer_add_string(out, "null");
    } else if (is_decimal(text)) {
        buffer_add(out, text.start, span_length(text));
    } else if (shallow && arrow < text.end) {
        buffer_add_string(out, "{\"in\":");
        convert(converter, (struct span){text.start, arrow});
        buffer_add_string(out, ",\"out\":");
        convert(converter, (struct span){arrow + strlen(" => "), text.end});
        buffer_add_byte(out, '}');
    } else if (!shallow || !put_compound(converter, text)) {
        json_put_bytes(out, text.start, span_length(text));
    }
    converter->depth--;
}

bool json_put_value(struct buffer *out, struct span text)
{
    struct converter converter = {.out = out};
    convert(&converter, text);
    return converter.truncated;
}
