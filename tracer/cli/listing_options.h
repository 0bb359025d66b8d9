/* The values of the listing's options that name sets, as in -e trace=%file,!stat. */
#pragma once

#include "tracer/live/tampering.h"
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

/* Fills a set for each ABI. */
bool listing_parse_calls(struct call_set *calls, const char *set, struct failure *failure);

/* "TERM", "SIGTERM" or "15"; 0 if it is none of those. */
int listing_parse_signal(const char *text);

/* "1.5ms", or microseconds if there is no unit. */
bool listing_parse_duration(const char *text, int64_t *nanoseconds);

/* The qualifier is "inject" or "fault". */
bool tampering_parse(struct tampering *tampering, const char *qualifier, const char *text,
                     struct failure *failure);
