#include "tracer/text/read/syntax.h"

enum byte_class { PLAIN, QUOTE, OPENER, CLOSER, COMMA, ANGLE, SLASH };

static const uint8_t byte_classes[256] = {
    ['"'] = QUOTE,  ['('] = OPENER, ['['] = OPENER, ['{'] = OPENER, [')'] = CLOSER,
    [']'] = CLOSER, ['}'] = CLOSER, [','] = COMMA,  ['<'] = ANGLE,  ['/'] = SLASH,
};

const char *closing_quote(struct span text)
{
    for (const char *quote; (quote = span_find_byte(text, '"')); text.at = quote + 1) {
        const char *run = quote;
        while (run > text.at && run[-1] == '\\')
            run--;
        if ((quote - run) % 2 == 0)
            return quote;
    }
    return NULL;
}

/* A socket's "->", a device's "<char 1:3>" and, before strace 4.22, a path hold a bare ">". */
static bool may_follow_decoration(struct span rest)
{
    switch (span_first(rest)) {
    case '\0':
    case ',':
    case ')':
    case ']':
    case '}':
        return true;
    case '(':
        return span_starts(rest, "(deleted)");
    case ' ':
        return span_size(rest) == 1 || strchr("<[/(= ", rest.at[1]);
    default:
        return false;
    }
}

struct span decoration_at(struct span text)
{
    struct span rest = text;
    for (const char *angle; (angle = span_find_byte(rest, '>'));) {
        rest.at = angle + 1;
        if (may_follow_decoration(rest)) {
            take(&rest, "(deleted)");
            return (struct span){text.at, rest.at};
        }
    }
    return (struct span){text.at, text.at};
}

/* It follows a number, AT_FDCWD or a comment, and is no shift. */
static bool starts_decoration(const char *start, const char *at, const char *end)
{
    return at > start && at + 1 < end && (is_digit(at[-1]) || at[-1] == 'D' || at[-1] == '/') &&
           at[1] != '<' && at[1] != ' ';
}

static const char *skip_decoration(const char *at, const char *end, struct item *outermost)
{
    struct span decoration = decoration_at((struct span){at, end});
    if (span_is_empty(decoration))
        return end;
    if (outermost && span_is_empty(outermost->decoration))
        outermost->decoration = decoration;
    return decoration.end;
}

static const char *skip_comment(struct span text)
{
    if (!take(&text, "/*"))
        return text.at + 1;
    return take_through(&text, "*/") ? text.at : text.end;
}

bool take_item(struct span *text, struct item *item)
{
    take_blanks(text);
    const char *start = text->at, *at = start, *end = text->end;
    item->decoration = (struct span){start, start};
    int depth = 0;
    while (at < end && depth <= MAX_NESTING) {
        enum byte_class class = byte_classes[(uint8_t)*at];
        if (class == PLAIN) {
            at++;
        } else if (class == COMMA || class == CLOSER) {
            if (depth == 0)
                break;
            depth -= class == CLOSER;
            at++;
        } else if (class == QUOTE) {
            const char *quote = closing_quote((struct span){at + 1, end});
            at = quote ? quote + 1 : end;
        } else if (class == ANGLE && starts_decoration(start, at, end)) {
            at = skip_decoration(at, end, depth == 0 ? item : NULL);
        } else if (class == SLASH) {
            at = skip_comment((struct span){at, end});
        } else {
            depth += class == OPENER;
            at++;
        }
    }
    text->at = at;
    item->text = span_trimmed((struct span){start, at});
    return depth <= MAX_NESTING;
}

struct span list_inside(struct span value)
{
    if (!take(&value, "[") && !take(&value, "{"))
        value.at = value.end;
    return value;
}

bool take_element(struct span *list, struct item *item)
{
    if (!take_item(list, item) || span_is_empty(item->text))
        return false;
    if (!take(list, ","))
        list->at = list->end;
    return true;
}

struct span take_label(struct span *text)
{
    struct span rest = *text;
    if (!is_digit(span_first(rest))) {
        struct span label = take_word(&rest);
        if (take(&rest, "=")) {
            *text = rest;
            return label;
        }
    }
    return (struct span){text->at, text->at};
}

const char *result_after(struct span text)
{
    if (!take(&text, ")"))
        return NULL;
    take_blanks(&text);
    if (!take(&text, "="))
        return NULL;
    take_blanks(&text);
    char first = span_first(text);
    return is_digit(first) || first == '-' || first == '?' ? text.at : NULL;
}

const char *last_result_bracket(struct span text)
{
    size_t size = span_size(text);
    for (const char *sign; (sign = memrchr(text.at, '=', size)); size = (size_t)(sign - text.at)) {
        const char *before = sign;
        while (before > text.at && is_blank(before[-1]))
            before--;
        if (before > text.at && result_after((struct span){before - 1, text.end}))
            return before - 1;
    }
    return NULL;
}
