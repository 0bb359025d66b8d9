/* The command line: groups of options, each in a file of its own, fill one structure. */
#pragma once

#include "stctrace/analysis.h"
#include "tracer/live/live.h"
#include "tracer/replay/replay.h"
#include "tracer/text/write/listing.h"

struct options {
    bool help, version, replaying, comparing;
    bool called_strace, filter_asked_for;
    const char *description_form;
    struct live_options live;
    struct replay_options replay;
    struct analysis_options analysis;
    struct listing_options listing;
    const char *recording, *timeline, *ctf, *manifest;
    bool top;
    _Atomic bool quit_from_top;
    struct earlier_waits earlier_waits;
    struct text_list limits;
    struct run_report *figures; /* Of the run, once it has ended, if there are limits. */
    char default_folder[128];
};

struct option_spec {
    const char *name; /* Without the dashes; NULL if there is only a letter. */
    char letter;      /* 0 if there is only a name. */
    /* Its name in --help; NULL if none, and "[NAME]" if it is optional. Words that a shell can
     * offer for it follow a colon. */
    const char *value;
    const char *help; /* NULL leaves the option out of --help. */

    /* `value` is NULL if none was given. A letter never takes an optional value. */
    bool (*apply)(struct options *options, const struct option_spec *spec, const char *value,
                  struct failure *failure);
    size_t field; /* For `apply` to use; with the two below, an offset into struct options. */
};

struct option_group {
    const char *heading;
    const struct option_spec *specs;
    size_t count;
};

extern const struct option_group source_options, output_options, probe_option_group,
    listing_option_group, tampering_option_group;

/* The last two members of a spec that sets a bool or a const char *, or adds to an ARRAY. */
#define SETS_FLAG(member) option_set_flag, offsetof(struct options, member)
#define SETS_TEXT(member) option_set_text, offsetof(struct options, member)
#define ADDS_TEXT(member) option_add_text, offsetof(struct options, member)

bool option_set_flag(struct options *options, const struct option_spec *spec, const char *value,
                     struct failure *failure);
bool option_set_text(struct options *options, const struct option_spec *spec, const char *value,
                     struct failure *failure);

bool option_add_text(struct options *options, const struct option_spec *spec, const char *value,
                     struct failure *failure);

/* Ends with NULL. */
extern const struct option_group *const option_groups[];

/* `options` starts as zeros. */
bool options_parse(struct options *options, int argc, char **argv, struct failure *failure);
/* The form is "help", "man", "bash" or "zsh". */
void options_describe(FILE *stream, const char *form);
