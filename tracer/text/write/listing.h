/* The listing: events as strace's text. */
#pragma once

#include "stctrace/memory.h"
#include "stctrace/sink.h"
#include "tracer/abi/decoder.h"
#include "tracer/abi/selection.h"

enum call_status {
    STATUS_SUCCESSFUL = 1 << 0,
    STATUS_FAILED = 1 << 1,
    STATUS_UNFINISHED = 1 << 2,
    STATUS_UNAVAILABLE = 1 << 3,
    STATUS_DETACHED = 1 << 4,
    STATUS_ALL = (1 << 5) - 1
};

enum notice {
    NOTICE_ATTACH = 1 << 0,
    NOTICE_PERSONALITY = 1 << 1,
    NOTICE_EXIT = 1 << 2,
    NOTICE_PATH_RESOLUTION = 1 << 3,
    NOTICE_THREAD_EXECVE = 1 << 4,
    NOTICE_ALL = (1 << 5) - 1
};

enum summary_mode { SUMMARY_NONE, SUMMARY_ONLY, SUMMARY_TOO };

enum summary_column {
    COLUMN_TOTAL_TIME,
    COLUMN_SHARE,
    COLUMN_LEAST_TIME,
    COLUMN_MOST_TIME,
    COLUMN_MEAN_TIME,
    COLUMN_CALLS,
    COLUMN_ERRORS,
    COLUMN_NAME,
    COLUMN_NONE, /* As an order, that of the calls' numbers. */
};

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

/* How a time is shown. */
struct time_style {
    bool shown;
    int digits; /* After the point: 0, 3, 6 or 9. */
};

/* Filled by the listing's group of command-line options. All zeros is strace's default. */
struct listing_options {
    bool asked_for;          /* Some option wants a listing. */
    size_t attach_count;     /* How many processes -p names. */
    bool launches;           /* There is a command, with or without those. */
    bool survives_errors;    /* A listing that cannot be written is a notice, and no failure. */
    bool only_straces_lines; /* It has been called by that name. */
    bool report_shows_notes;
    bool may_show_probes; /* Whose stacks are shown without -k. */

    const char *output; /* NULL for standard error. */
    bool append, follow, follow_unless_given, separately, always_show_pid;

    struct call_selection selection;
    size_t call_limit;       /* 0 if there is none. */
    uint64_t hidden_signals; /* Bit 0 is signal 1. */
    unsigned hidden_statuses, hidden_notices;
    bool notices_chosen;

    enum summary_mode summary;
    enum summary_column order, columns[COLUMN_NONE];
    size_t column_count; /* 0 for the usual ones. */
    int64_t overhead;
    bool wall_clock;

    struct time_style absolute, relative, durations;
    bool since_epoch;
    bool string_limit_given, column_given;
    size_t string_limit, column;
    unsigned descriptors, ids; /* As in struct decoding_style. */
    enum constant_style constants;
    struct call_set unabridged_calls[ABI_COUNT], shallow_calls[ABI_COUNT], raw_calls[ABI_COUNT];
    struct descriptor_set dumped_reads, dumped_writes;
    enum hex_strings hex;
    bool unabridged, instruction_pointer, call_number;
    size_t frame_limit; /* 0 if there is none. */
    int stacks;         /* 1 for frames, 2 with their source lines. */

    bool explain, json;
    enum colour_choice colour;
};

/* The options must outlast the sink. */
struct sink *listing_open(const struct listing_options *options, struct failure *failure);
