/* A stretch of text that someone else owns. The take_ functions move past what they match. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *at, *end;
};

static inline struct span span_of(const char *text, size_t size)
{
    return (struct span){text, text + size};
}

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool span_is_empty(struct span span)
{
    return span.at == span.end;
}

/* NUL for an empty span. */
static inline char span_first(struct span span)
{
    return (char)(span.at < span.end ? *span.at : '\0');
}

static inline bool span_starts(struct span span, const char *text)
{
    size_t size = strlen(text);
    return span_size(span) >= size && memcmp(span.at, text, size) == 0;
}

static inline bool span_ends(struct span span, const char *text)
{
    size_t size = strlen(text);
    return span_size(span) >= size && memcmp(span.end - size, text, size) == 0;
}

static inline bool span_is(struct span span, const char *text)
{
    return span_size(span) == strlen(text) && span_starts(span, text);
}

static inline const char *span_find(struct span span, const char *text)
{
    return memmem(span.at, span_size(span), text, strlen(text));
}

static inline const char *span_find_byte(struct span span, char byte)
{
    return memchr(span.at, byte, span_size(span));
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static inline bool is_word_byte(char c)
{
    static const bool word_bytes[256] = {
        ['0' ... '9'] = 1, ['A' ... 'Z'] = 1, ['_'] = 1, ['a' ... 'z'] = 1};
    return word_bytes[(uint8_t)c];
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool take(struct span *span, const char *text)
{
    if (!span_starts(*span, text))
        return false;
    span->at += strlen(text);
    return true;
}

static inline bool take_suffix(struct span *span, const char *text)
{
    if (!span_ends(*span, text))
        return false;
    span->end -= strlen(text);
    return true;
}

/* Moves past the first occurrence of `text`, wherever it is. */
static inline bool take_through(struct span *span, const char *text)
{
    const char *found = span_find(*span, text);
    if (found)
        span->at = found + strlen(text);
    return found != NULL;
}

static inline bool take_blanks(struct span *span)
{
    const char *start = span->at, *at = start;
    while (at < span->end && is_blank(*at))
        at++;
    span->at = at;
    return at > start;
}

static inline struct span take_word(struct span *span)
{
    struct span word = {span->at, span->at};
    while (word.end < span->end && is_word_byte(*word.end))
        word.end++;
    span->at = word.end;
    return word;
}

/* False, and nothing is taken, if there is no digit or the number does not fit. */
static inline bool take_decimal(struct span *span, uint64_t *value)
{
    static const char largest[] = "18446744073709551615";
    const char *at = span->at, *end = span->end;
    uint64_t sum = 0;
    for (uint64_t digit; at < end && (digit = (uint8_t)*at - (uint64_t)'0') < 10; at++)
        sum = 10 * sum + digit;
    size_t count = (size_t)(at - span->at), most = sizeof largest - 1;
    if (count == 0 || (count >= most && (count > most || memcmp(span->at, largest, most) > 0)))
        return false;
    span->at = at;
    *value = sum;
    return true;
}

static inline struct span span_trimmed(struct span span)
{
    take_blanks(&span);
    while (span.at < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}
