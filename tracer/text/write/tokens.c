#include "tracer/text/write/tokens.h"

#include <ctype.h>
#include <string.h>

bool span_starts(struct span span, const char *prefix)
{
    return span_length(span) >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

bool span_is(struct span span, const char *text)
{
    return span_length(span) == strlen(text) && span_starts(span, text);
}

static const char *after_string(const char *at, const char *end)
{
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        at += *at == '\\' && at + 1 < end;
    }
    return end;
}

/* A path has its own angle brackets escaped; a socket's detail has bare ones in square brackets. */
static const char *after_name(const char *at, const char *end)
{
    bool is_path = at[1] == '/' || at[1] == '\\';
    int angles = 0, squares = 0;
    while (at < end) {
        if (*at == '"' && !is_path) {
            at = after_string(at, end);
            continue;
        }
        char c = *at++;
        squares += is_path ? 0 : (c == '[') - (c == ']');
        angles += squares > 0 ? 0 : (c == '<') - (c == '>');
        if (!angles)
            break;
    }
    return at;
}

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *past(const char *at, const char *end, const char *suffix)
{
    return span_starts((struct span){at, end}, suffix) ? at + strlen(suffix) : at;
}

struct token next_token(struct span *text)
{
    const char *at = text->start, *end = text->end;
    enum token_kind kind = TOKEN_OTHER;
    if (*at == '"') {
        kind = TOKEN_STRING;
        at = past(after_string(at, end), end, "...");
    } else if (span_starts(*text, "/*")) {
        kind = TOKEN_COMMENT;
        const char *close = memmem(at + 2, span_length(*text) - 2, "*/", 2);
        at = close ? close + 2 : end;
    } else if (span_starts(*text, "<<")) {
        at += 2;
    } else if (*at == '<' && at + 1 < end) {
        kind = TOKEN_NAME;
        at = past(after_name(at, end), end, "(deleted)");
    } else if (is_word_byte(*at)) {
        kind = TOKEN_WORD;
        while (at < end && is_word_byte(*at))
            at++;
    } else {
        at++;
    }
    struct token token = {kind, {text->start, at}};
    text->start = at;
    return token;
}
