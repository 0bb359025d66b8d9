#include "tracer/text/write/tokens.h"

#include "tracer/text/read/syntax.h"

struct token next_token(struct span *text)
{
    struct token token = {TOKEN_OTHER, *text};
    struct span name = span_starts(*text, "<") && !span_starts(*text, "<<") ? decoration_at(*text)
                                                                            : (struct span){0};
    if (take(text, "\"")) {
        token.kind = TOKEN_STRING;
        const char *quote = closing_quote(*text);
        text->at = quote ? quote + 1 : text->end;
        take(text, "...");
    } else if (take(text, "/*")) {
        token.kind = TOKEN_COMMENT;
        if (!take_through(text, "*/"))
            text->at = text->end;
    } else if (!span_is_empty(name)) {
        token.kind = TOKEN_NAME;
        text->at = name.end;
    } else if (is_word_byte(*text->at)) {
        token.kind = TOKEN_WORD;
        take_word(text);
    } else if (!take(text, "<<")) {
        text->at++;
    }
    token.text.end = text->at;
    return token;
}
