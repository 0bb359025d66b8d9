/* Text and colour keep every byte of it. For JSON it is taken apart into values. */
#include "tracer/text/write/logged.h"

#include <ctype.h>

#include "tracer/text/read/syntax.h"
#include "tracer/text/read/value.h"

enum { MAX_DEPTH = MAX_PRINT_DEPTH / 2 };

struct token {
    enum value_kind kind; /* Words that are no constants, and single characters, are symbols. */
    struct span text;     /* With its quotes, dots or brackets. */
};

static struct token next_token(struct span *text)
{
    struct token token = {VALUE_SYMBOLS, *text};
    struct span name = span_starts(*text, "<") && !span_starts(*text, "<<") ? decoration_at(*text)
                                                                            : (struct span){0};
    if (take(text, "\"")) {
        token.kind = VALUE_STRING;
        const char *quote = closing_quote(*text);
        text->at = quote ? quote + 1 : text->end;
        take(text, "...");
    } else if (take(text, "/*")) {
        token.kind = VALUE_COMMENT;
        if (!take_through(text, "*/"))
            text->at = text->end;
    } else if (!span_is_empty(name)) {
        token.kind = VALUE_FILE;
        text->at = name.end;
    } else if (is_word_byte(*text->at)) {
        token.kind = isupper((unsigned char)*text->at) ? VALUE_CONSTANT : VALUE_SYMBOLS;
        take_word(text);
    } else if (!take(text, "<<")) {
        text->at++;
    }
    token.text.end = text->at;
    return token;
}

static void print_verbatim(struct printer *printer, enum value_kind kind, struct span text)
{
    print_value(printer,
                &(struct value){kind, .text = text.at, .size = span_size(text), .logged = true});
}

/* Appends the bytes and a NUL, and returns how many there are without it. */
static size_t add_unescaped(struct buffer *bytes, struct span text)
{
    size_t size = span_unescape(text, buffer_room(bytes, span_size(text)));
    bytes->size += size;
    buffer_add_byte(bytes, '\0');
    return size;
}

static void put_string(struct printer *printer, bool abstract, struct span text)
{
    bool cut = span_size(text) >= 5 && memcmp(text.end - 4, "\"...", 4) == 0;
    text = (struct span){text.at + 1, text.end - (cut ? 3 : 0)};
    text.end -= text.at < text.end;
    struct buffer bytes = {0};
    size_t size = add_unescaped(&bytes, text);
    print_value(printer, &(struct value){VALUE_STRING, .text = bytes.bytes, .size = size,
                                         .cut = cut, .abstract = abstract});
    buffer_free(&bytes);
}

/* Without blanks and comments at either end. */
static struct span trimmed(struct span text)
{
    struct span kept = {text.end, text.end};
    for (bool first = true; text.at < text.end;) {
        struct token token = next_token(&text);
        if (token.kind == VALUE_COMMENT || *token.text.at == ' ')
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

static void convert(struct printer *printer, struct span text, int depth);

/* A member with no label is known by its position, but for the one in an IPv6 address. */
static void put_key(struct printer *printer, struct span *item)
{
    struct span label = take_label(item);
    char *name = span_size(label) ? must_exist(strndup(label.at, span_size(label))) : NULL;
    print_field(printer, name ? name : span_starts(*item, "inet_pton(") ? "sin6_addr" : NULL);
    free(name);
}

/* Sets of signals, descriptors and CPUs have blanks between their items. */
static void put_items(struct printer *printer, struct span list, enum compound compound, int depth)
{
    bool has_commas = compound == COMPOUND_STRUCTURE || find_outside(list, ",") < list.end ||
                      find_outside(list, " => ") < list.end;
    print_begin(printer, compound);
    while (list.at < list.end) {
        struct span item = take_up_to(&list, has_commas ? "," : " ");
        if (span_is(item, "...")) {
            print_more(printer);
        } else if (span_size(item)) {
            put_key(printer, &item);
            convert(printer, item, depth);
        }
    }
    print_end(printer);
}

static void put_file(struct printer *printer, struct span name)
{
    bool deleted = name.end[-1] == ')' && span_size(name) > strlen("<>(deleted)");
    name = (struct span){name.at + 1, name.end - (deleted ? strlen(">(deleted)") : 1)};
    const char *detail = memchr(name.at, '<', span_size(name));
    if (detail && detail + 1 == name.end)
        detail = NULL;
    struct buffer bytes = {0};
    size_t size = add_unescaped(&bytes, (struct span){name.at, detail ? detail : name.end});
    if (detail)
        add_unescaped(&bytes, (struct span){detail + 1, name.end - 1});
    print_value(printer, &(struct value){VALUE_FILE, .text = bytes.bytes, .size = size,
                                         .detail = detail ? bytes.bytes + size + 1 : NULL,
                                         .deleted = deleted});
    buffer_free(&bytes);
}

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
static bool put_expression(struct printer *printer, struct span word, struct span rest, int depth)
{
    if (is_decimal(word) && span_is(rest, "*1024")) {
        print_unsigned(printer, strtoull(word.at, NULL, 10) * 1024);
        return true;
    }
    if (!span_starts(rest, "(") || rest.end[-1] != ')' ||
        !(span_starts(word, "hton") || span_starts(word, "inet_")))
        return false;
    struct span operands = {rest.at + 1, rest.end - 1};
    if (span_is(word, "inet_pton"))
        take_up_to(&operands, ",");
    convert(printer, take_up_to(&operands, ","), depth);
    return true;
}

static bool put_compound(struct printer *printer, struct span text, int depth)
{
    struct span rest = text, inside = {text.at + 1, text.end - 1};
    struct token first = next_token(&rest);
    struct span after = rest;
    struct token second = rest.at < rest.end ? next_token(&after) : first;
    bool is_pair = rest.at < rest.end && after.at == after.end;
    if (first.kind == VALUE_STRING && rest.at == rest.end) {
        put_string(printer, false, text);
    } else if (is_pair && *text.at == '@' && second.kind == VALUE_STRING) {
        put_string(printer, true, second.text);
    } else if (is_pair && second.kind == VALUE_FILE) {
        convert(printer, first.text, depth);
        put_file(printer, second.text);
    } else if (span_starts(text, "~[") && text.end[-1] == ']') {
        put_items(printer, (struct span){text.at + 2, inside.end}, COMPOUND_ALL_BUT, depth);
    } else if (span_starts(text, "{WIF") && text.end[-1] == '}') {
        print_verbatim(printer, VALUE_SYMBOLS, inside);
    } else if ((*text.at == '[' && text.end[-1] == ']') ||
               (*text.at == '{' && text.end[-1] == '}')) {
        put_items(printer, inside, *text.at == '{' ? COMPOUND_STRUCTURE : COMPOUND_ARRAY, depth);
    } else {
        return put_expression(printer, first.text, rest, depth);
    }
    return true;
}

static void convert(struct printer *printer, struct span text, int depth)
{
    text = trimmed(text);
    const char *arrow = find_outside(text, " => ");
    bool shallow = ++depth < MAX_DEPTH;
    if (!span_size(text) || span_is(text, "NULL") || span_is(text, "?")) {
        print_address(printer, 0);
    } else if (is_decimal(text)) {
        print_verbatim(printer, VALUE_SIGNED, text);
    } else if (shallow && arrow < text.end) {
        print_begin(printer, COMPOUND_STRUCTURE);
        print_field(printer, "in");
        convert(printer, (struct span){text.at, arrow}, depth);
        print_field(printer, "out");
        convert(printer, (struct span){arrow + strlen(" => "), text.end}, depth);
        print_end(printer);
    } else if (!shallow || !put_compound(printer, text, depth)) {
        print_verbatim(printer, VALUE_SYMBOLS, text);
    }
}

void print_logged(struct printer *printer, struct span text)
{
    if (printer->writer == &json_writer || is_decimal(text)) {
        convert(printer, text, 0);
    } else if (printer->writer == &text_writer) {
        print_verbatim(printer, VALUE_SYMBOLS, text);
    } else {
        while (text.at < text.end) {
            struct token token = next_token(&text);
            print_verbatim(printer, token.kind, token.text);
        }
    }
}
