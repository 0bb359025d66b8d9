/* The values of the listing's options that name sets, as in -e trace=%file,!stat. */
#pragma once

#include "tracer/text/write/listing.h"

/* A word that an option accepts. A list of them ends with a NULL text. */
struct option_word {
    const char *text;
    unsigned value;
};

/* `option` is for the message, which lists the words. */
bool listing_parse_word(const struct option_word *words, const char *option, const char *text,
                        unsigned *value, struct failure *failure);

bool listing_parse_set(struct listing_options *options, const char *qualifier, const char *set,
                       struct failure *failure);
