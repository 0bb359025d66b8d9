#pragma once

#include "stctrace/memory.h"
#include "stctrace/sink.h"

struct probe_options {
    ARRAY(const char *) specs;
    bool console;
    struct sink *analysis, *printer; /* The outputs that the console draws on. */
};

static inline bool probes_asked_for(const struct probe_options *options)
{
    return options->specs.count || options->console;
}

/* Reads the specs, so that a mistake in one is told before any output is created. */
bool probe_options_check(const struct probe_options *options, struct failure *failure);
