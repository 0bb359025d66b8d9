#include "tracer/text/read/syntax.h"

#include <stddef.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum byte_class { PLAIN, COMMA, QUOTE, OPENER, CLOSER, ANGLE, SLASH };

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

/* As in select's [3<pipe:[7]> 4<pipe:[8]>]. */
static bool is_next_in_set(struct span rest)
{
    uint64_t fd;
    return take(&rest, " ") && take_decimal(&rest, &fd) &&
           (span_starts(rest, "<") || span_starts(rest, "]"));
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
        return span_size(rest) == 1 || strchr("<[/(= ", rest.at[1]) || is_next_in_set(rest);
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
    for (const char *star; (star = span_find_byte(text, '*'));) {
        text.at = star + 1;
        if (take(&text, "/"))
            return text.at;
    }
    return text.end;
}

/* Most of a long line is the inside of structures, where commas do not matter. */
static const char *skip_plain_inside(const char *at, const char *end)
{
#ifdef __SSE2__
    typedef char bytes __attribute__((vector_size(16)));
    for (bytes b; end - at >= (ptrdiff_t)sizeof b; at += sizeof b) {
        memcpy(&b, at, sizeof b);
        bytes braces = b | ('{' - '['), round = b | (')' - '(');
        int found = _mm_movemask_epi8((__m128i)((braces == '{') | (braces == '}') | (round == ')') |
                                                (b == '"') | (b == '<') | (b == '/')));
        if (found)
            return at + __builtin_ctz((unsigned)found);
    }
#endif
    while (at < end && byte_classes[(uint8_t)*at] <= COMMA)
        at++;
    return at;
}

static const char *skip_plain(const char *at, const char *end)
{
    while (at < end && byte_classes[(uint8_t)*at] == PLAIN)
        at++;
    return at;
}

bool take_item(struct span *text, struct item *item)
{
    take_blanks(text);
    const char *start = text->at, *at = start, *end = text->end;
    item->decoration = (struct span){start, start};
    int depth = 0;
    while ((at = depth ? skip_plain_inside(at, end) : skip_plain(at, end)) < end) {
        enum byte_class class = byte_classes[(uint8_t)*at];
        if (class == COMMA || (class == CLOSER && depth == 0))
            break;
        if (class == QUOTE) {
            const char *quote = closing_quote((struct span){at + 1, end});
            at = quote ? quote + 1 : end;
        } else if (class == ANGLE && starts_decoration(start, at, end)) {
            at = skip_decoration(at, end, depth == 0 ? item : NULL);
        } else if (class == SLASH) {
            at = skip_comment((struct span){at, end});
        } else {
            depth += (class == OPENER) - (class == CLOSER);
            if (depth > MAX_NESTING)
                return false;
            at++;
        }
    }
    text->at = at;
    while (at > start && is_blank(at[-1]))
        at--;
    item->text = (struct span){start, at};
    return true;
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
