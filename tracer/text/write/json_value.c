#include "tracer/text/write/json_value.h"

#include "stctrace/utf8.h"
#include "tracer/abi/text.h"
#include "tracer/text/read/syntax.h"
#include "tracer/text/read/value.h"

enum { MAX_DEPTH = 32 };

struct converter {
    struct buffer *out;
    int depth;
    bool truncated;
};

void json_put_bytes(struct buffer *out, const char *bytes, size_t size)
{
    buffer_add_byte(out, '"');
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)bytes[i];
        uint32_t code;
        size_t length = utf8_decode(bytes + i, size - i, &code);
        if (byte == '"' || byte == '\\' || byte == '\n') {
            buffer_add(out, (char[]){'\\', (char)(byte == '\n' ? 'n' : bytes[i])}, 2);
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

static void put_unescaped(struct converter *converter, const char *prefix, struct span text)
{
    struct buffer bytes = {0};
    buffer_add_string(&bytes, prefix);
    bytes.size += unescape(text, buffer_room(&bytes, span_size(text)));
    json_put_bytes(converter->out, bytes.bytes, bytes.size);
    buffer_free(&bytes);
}

static void put_string(struct converter *converter, const char *prefix, struct span text)
{
    if (span_size(text) >= 5 && memcmp(text.end - 4, "\"...", 4) == 0) {
        converter->truncated = true;
        text.end -= 3;
    }
    text.at++;
    text.end -= text.at < text.end;
    put_unescaped(converter, prefix, text);
}

/* Without blanks and comments at either end. */
static struct span trimmed(struct span text)
{
    struct span kept = {text.end, text.end};
    for (bool first = true; text.at < text.end;) {
        struct token token = next_token(&text);
        if (token.kind == TOKEN_COMMENT || *token.text.at == ' ')
            continue;
        kept = (struct span){first ? token.text.at : kept.at, token.text.end};
        first = false;
    }
    return kept;
}

/* The first `separator` outside all brackets, or the end. */
static const char *find_outside(struct span text, const char *separator)
{
    for (int depth = 0; text.at < text.end;) {
        if (depth == 0 && span_starts(text, separator))
            break;
        char c = *next_token(&text).text.at;
        depth += (c == '[' || c == '{' || c == '(') - (c == ']' || c == '}' || c == ')');
    }
    return text.at;
}

static struct span take_up_to(struct span *list, const char *separator)
{
    struct span item = {list->at, find_outside(*list, separator)};
    list->at = item.end < list->end ? item.end + strlen(separator) : list->end;
    return trimmed(item);
}

static void convert(struct converter *converter, struct span text);

/* A member with no label is known by its position, but for the one in an IPv6 address. */
static void put_key(struct converter *converter, struct span *item, size_t position)
{
    struct span label = take_label(item);
    if (span_size(label))
        json_put_bytes(converter->out, label.at, span_size(label));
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
    for (size_t count = 0; list.at < list.end;) {
        struct span item = take_up_to(&list, has_commas ? "," : " ");
        converter->truncated |= !is_object && span_is(item, "...");
        if (!span_size(item) || span_is(item, "..."))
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
    bool deleted = name.end[-1] == ')' && span_size(name) > strlen("<>(deleted)");
    name = (struct span){name.at + 1, name.end - (deleted ? strlen(">(deleted)") : 1)};
    const char *detail = memchr(name.at, '<', span_size(name));
    if (detail && detail + 1 == name.end)
        detail = NULL;
    buffer_add_string(converter->out, "{\"fd\":");
    convert(converter, fd);
    buffer_add_string(converter->out, ",\"name\":");
    put_unescaped(converter, "", (struct span){name.at, detail ? detail : name.end});
    if (detail) {
        buffer_add_string(converter->out, ",\"detail\":");
        put_unescaped(converter, "", (struct span){detail + 1, name.end - 1});
    }
    buffer_add_string(converter->out, deleted ? ",\"deleted\":true}" : "}");
}

/* Octal and hexadecimal numbers stay text: they are modes, masks and addresses. */
static bool is_decimal(struct span text)
{
    text.at += span_starts(text, "-");
    if (!span_size(text) || (*text.at == '0' && span_size(text) > 1))
        return false;
    while (text.at < text.end && is_digit(*text.at))
        text.at++;
    return text.at == text.end;
}

/* The C that strace wraps around a port, a host or a limit. */
static bool put_expression(struct converter *converter, struct span word, struct span rest)
{
    if (is_decimal(word) && span_is(rest, "*1024")) {
        text_unsigned(converter->out, strtoull(word.at, NULL, 10) * 1024);
        return true;
    }
    if (!span_starts(rest, "(") || rest.end[-1] != ')' ||
        !(span_starts(word, "hton") || span_starts(word, "inet_")))
        return false;
    struct span operands = {rest.at + 1, rest.end - 1};
    if (span_is(word, "inet_pton"))
        take_up_to(&operands, ",");
    convert(converter, take_up_to(&operands, ","));
    return true;
}

static bool put_compound(struct converter *converter, struct span text)
{
    struct span rest = text, inside = {text.at + 1, text.end - 1};
    struct token first = next_token(&rest);
    struct span after = rest;
    struct token second = rest.at < rest.end ? next_token(&after) : first;
    bool is_pair = rest.at < rest.end && after.at == after.end;
    if (first.kind == TOKEN_STRING && rest.at == rest.end) {
        put_string(converter, "", text);
    } else if (is_pair && *text.at == '@' && second.kind == TOKEN_STRING) {
        put_string(converter, "@", second.text);
    } else if (is_pair && second.kind == TOKEN_NAME) {
        put_descriptor(converter, first.text, second.text);
    } else if (span_starts(text, "~[")) {
        buffer_add_string(converter->out, "{\"all_but\":");
        convert(converter, rest);
        buffer_add_byte(converter->out, '}');
    } else if (span_starts(text, "{WIF") && text.end[-1] == '}') {
        json_put_bytes(converter->out, inside.at, span_size(inside));
    } else if ((*text.at == '[' && text.end[-1] == ']') ||
               (*text.at == '{' && text.end[-1] == '}')) {
        put_items(converter, inside, *text.at == '{');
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
    if (!span_size(text) || span_is(text, "NULL") || span_is(text, "?")) {
        buffer_add_string(out, "null");
    } else if (is_decimal(text)) {
        buffer_add(out, text.at, span_size(text));
    } else if (shallow && arrow < text.end) {
        buffer_add_string(out, "{\"in\":");
        convert(converter, (struct span){text.at, arrow});
        buffer_add_string(out, ",\"out\":");
        convert(converter, (struct span){arrow + strlen(" => "), text.end});
        buffer_add_byte(out, '}');
    } else if (!shallow || !put_compound(converter, text)) {
        json_put_bytes(out, text.at, span_size(text));
    }
    converter->depth--;
}

bool json_put_value(struct buffer *out, struct span text)
{
    struct converter converter = {.out = out};
    convert(&converter, text);
    return converter.truncated;
}
