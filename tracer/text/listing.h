/* The listing: events as strace's text. */
#pragma once

#include "stctrace/descriptor_lookup.h"

/* Filled by the listing's group of command-line options. */
struct listing_options {
    bool asked_for;      /* Some option wants a listing. */
    bool follow;         /* -f */
    int quiet;           /* -q */
    size_t attach_count; /* How many processes -p names. */
};

bool listing_wants_lookup(const struct listing_options *options);

/* `lookup` is NULL unless listing_wants_lookup(). */
struct sink *listing_open(const struct listing_options *options, struct descriptor_lookup *lookup,
                          struct failure *failure);
