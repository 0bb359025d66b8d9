/* A manifest as one rule, in the part of make's syntax that ninja reads too. */
#pragma once

#include "analysis/manifest/lists.h"

struct depfile_context {
    const char *name;      /* Of the depfile, as the user gave it. */
    const char *directory; /* Where the command started; "" if that is not known. */
    struct buffer command; /* Its words, with a NUL after each. */
};

/* Returns a path that no rule can name, or NULL if there is none. */
const char *depfile_write(struct buffer *out, const struct manifest_lists *lists,
                          const struct depfile_context *context);
