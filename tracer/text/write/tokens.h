/*
 * Takes the text of arguments apart again, for colour and for JSON. Working from the text lets both
 * treat a live call and a line of someone's log alike, so any bytes at all have to be survived.
 */
#pragma once

#include "tracer/text/read/span.h"

enum token_kind {
    TOKEN_WORD,   /* A name or a number. */
    TOKEN_STRING, /* With its quotes, and the dots after one that was cut short. */
    TOKEN_NAME,   /* What -y adds to a descriptor, with its angle brackets. */
    TOKEN_COMMENT,
    TOKEN_OTHER, /* One character, or "<<". */
};

struct token {
    enum token_kind kind;
    struct span text;
};

/* Takes the first token off text that is not empty. */
struct token next_token(struct span *text);
