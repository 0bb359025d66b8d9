/* The brackets, quotes and commas of strace's text. Nothing here recurses or allocates. */
#pragma once

#include "tracer/text/read/span.h"

enum { MAX_NESTING = 1000 };

/* An argument, a field of a structure, or an element of an array. */
struct item {
    struct span text;
    struct span decoration; /* Within `text`: what -y added, as in "</d/a>(deleted)"; or empty. */
};

/*
 * Takes text up to a comma, a bracket that closes no bracket of its own, or the end. False if the
 * text nests deeper than MAX_NESTING.
 */
bool take_item(struct span *text, struct item *item);

/* What follows the "[" or "{" that a value begins with. Empty if it begins otherwise. */
struct span list_inside(struct span value);

/* Takes the next item of a list, and its comma. */
bool take_element(struct span *list, struct item *item);

/* Takes "name=" and returns the name, which is empty if there is none. */
static inline struct span take_label(struct span *text)
{
    struct span rest = {text->at, text->end}, none = {text->at, text->at};
    if (is_digit(span_first(rest)))
        return none;
    struct span label = take_word(&rest);
    if (!take(&rest, "="))
        return none;
    text->at = rest.at;
    return label;
}

/* `text` starts at a "<". Returns the decoration, which is empty if it never closes. */
struct span decoration_at(struct span text);

/* `text` starts after an opening quote. Returns the closing one, or NULL. */
const char *closing_quote(struct span text);

/* If `text` is ")", blanks, "= " and a result, returns where the result starts; or NULL. */
const char *result_after(struct span text);

/* The last ")" that a result follows, or NULL. Quick, but blind to quotes. */
const char *last_result_bracket(struct span text);
