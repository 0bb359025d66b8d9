#pragma once

#include "stctrace/memory.h"
#include "stctrace/sink.h"

/* The outputs that the console draws on, and what it can ask of them. */
struct console_outputs {
    struct sink *hits, *analysis;
    bool (*show_hits)(struct sink *hits, FILE *stream); /* False if there are no new ones. */
    void (*show_top)(struct sink *analysis, FILE *stream);
    bool (*write_report)(struct sink *analysis, struct failure *failure);
};

struct probe_options {
    struct text_list specs;
    bool console;
    struct console_outputs outputs;
};

static inline bool probes_asked_for(const struct probe_options *options)
{
    return options->specs.count || options->console;
}

/* Reads the specs, so that a mistake in one is told before any output is created. */
bool probe_options_check(const struct probe_options *options, struct failure *failure);
