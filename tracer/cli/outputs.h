/* Opens the outputs that the options ask for, as one sink that feeds them all. */
#pragma once

#include "tracer/cli/options.h"

enum { MAX_OUTPUTS = 8 };

struct outputs {
    struct sink sink;
    struct sink *members[MAX_OUTPUTS];
    size_t count;
    struct sink *analysis; /* One of the members, or NULL. */
    bool hits_alone;       /* The lines of the probes are the only output. */
    bool stacks;           /* For whichever outputs can show or keep them. */
    char default_folder[128];
};

/* `program` is argv[0]: under the name strace, the default output is the listing. */
bool outputs_open(struct outputs *outputs, struct options *options, const char *program,
                  struct failure *failure);
