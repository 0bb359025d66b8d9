#include "tracer/text/read/header.h"

enum { WORD = 'w', DIGITS_OF_EPOCH_TIME = 9 };

static bool is_name_byte(char c)
{
    return is_word_byte(c) || (uint8_t)c >= 0x80 || (c && strchr("-./+@", c));
}

/* A word or one other byte; empty at the end. */
static struct span take_token(struct span *text)
{
    take_blanks(text);
    struct span token = {text->at, text->at};
    while (token.end < text->end && is_name_byte(*token.end))
        token.end++;
    token.end += span_is_empty(token) && token.end < text->end;
    text->at = token.end;
    return token;
}

static char class_of(struct span token)
{
    return (char)(is_name_byte(span_first(token)) ? WORD : span_first(token));
}

bool take_header(struct span *line, const struct header_shape *shape, struct span *header)
{
    struct span rest = *line;
    for (const char *wanted = shape->tokens; *wanted; wanted++)
        if (class_of(take_token(&rest)) != *wanted)
            return false;
    *header = (struct span){line->at, rest.at};
    if (shape->spaced && !span_is_empty(rest) && !is_blank(*rest.at++))
        return false;
    *line = rest;
    return true;
}

bool header_shape_of(struct span line, size_t size, struct header_shape *shape)
{
    struct span lead = span_trimmed(span_of(line.at, size)), header;
    if (span_is_empty(lead) || span_find_byte(lead, '"'))
        return false;
    *shape = (struct header_shape){.spaced = lead.end < line.at + size};
    for (int i = 0; i < MAX_HEADER_TOKENS && !span_is_empty(lead); i++)
        shape->tokens[i] = class_of(take_token(&lead));
    return take_header(&line, shape, &header) && header.end == lead.end;
}

static size_t take_digit_run(struct span *text)
{
    const char *start = text->at;
    while (is_digit(span_first(*text)))
        text->at++;
    return (size_t)(text->at - start);
}

static bool is_among(struct span word, const char *three_letter_words)
{
    for (const char *at = three_letter_words; span_size(word) == 3 && *at; at += 3)
        if (memcmp(at, word.at, 3) == 0)
            return true;
    return false;
}

static bool is_month(struct span word)
{
    return is_among(word, "JanFebMarAprMayJunJulAugSepOctNovDec");
}

/* "2025-03-04", "03-04" or "2025/03/04". */
static bool is_date(struct span word)
{
    int dashes = 0, slashes = 0;
    for (; take_digit_run(&word) >= 2 && !span_is_empty(word); word.at++) {
        dashes += *word.at == '-';
        slashes += *word.at == '/';
    }
    return span_is_empty(word) && (dashes || slashes > 1);
}

/* "10.100", "+12ms" or "1700000000". */
static bool is_moment(struct span word)
{
    take(&word, "+");
    size_t digits = take_digit_run(&word);
    bool has_fraction = take(&word, ".") && take_digit_run(&word);
    bool has_unit = take(&word, "s") || take(&word, "ms") || take(&word, "us");
    return digits && span_is_empty(word) &&
           (has_fraction || has_unit || digits >= DIGITS_OF_EPOCH_TIME);
}

/* The word is an hour if ":11:12" follows. Takes that, with any fraction and time zone. */
static bool take_rest_of_clock(struct span word, struct span *text)
{
    struct span rest = *text;
    if (!is_digit(word.end[-1]) || !take(&rest, ":") || take_digit_run(&rest) != 2 ||
        !take(&rest, ":") || take_digit_run(&rest) != 2)
        return false;
    while (is_name_byte(span_first(rest)) ||
           (span_size(rest) > 1 && *rest.at == ',' && is_digit(rest.at[1])))
        rest.at++;
    *text = rest;
    return true;
}

void header_fields_of(struct span header, struct header_fields *fields)
{
    fields->count = 0;
    bool after_month = false;
    while (!span_is_empty(header) && fields->count < MAX_HEADER_FIELDS) {
        struct span word = take_token(&header);
        if (class_of(word) != WORD || take_rest_of_clock(word, &header))
            continue;
        bool is_day = (after_month && is_digit(*word.at)) || span_is(word, "AM") ||
                      span_is(word, "PM") || is_among(word, "MonTueWedThuFriSatSun");
        after_month = is_month(word);
        if (!is_day && !after_month && !is_date(word) && !is_moment(word))
            fields->words[fields->count++] = word;
    }
}

bool ends_in_date(struct span text)
{
    struct span last = {0}, before = {0};
    for (text = span_trimmed(text); !span_is_empty(text); last = take_token(&text))
        before = last;
    return last.at && (is_date(last) || (before.at && is_month(before) && is_digit(*last.at)));
}
