/* strace's options for the listing, and ours. */
#include "tracer/cli/listing_options.h"
#include <limits.h>

#include "tracer/cli/options.h"

/* The signature of option_spec's `apply`, for functions that need only some of it. */
#define OPTION(name)                                                                               \
    static bool name(struct options *options __attribute__((unused)),                              \
                     const struct option_spec *spec __attribute__((unused)),                       \
                     const char *value __attribute__((unused)),                                    \
                     struct failure *failure __attribute__((unused)))

#define LISTING(member) offsetof(struct options, listing.member)

/* For the options that shape or select output, which ask for a listing by being given. */
static struct listing_options *asking(struct options *options)
{
    options->listing.asked_for = true;
    return &options->listing;
}

OPTION(set_flag)
{
    asking(options);
    return option_set_flag(options, spec, value, failure);
}

OPTION(set_output)
{
    asking(options)->output = value;
    return true;
}

OPTION(add_follow)
{
    options->listing.separately |= options->listing.follow;
    options->listing.follow = true;
    return true;
}

/* "trace=open,close", "status=failed", or just "open,close". */
OPTION(add_expression)
{
    size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyz-");
    if (value[length] != '=')
        return listing_parse_set(&options->listing, "trace", value, failure);
    char *qualifier = must_exist(strndup(value, length));
    const char *set = value + length + 1;
    bool parsed = strcmp(qualifier, "inject") == 0 || strcmp(qualifier, "fault") == 0
                      ? tampering_parse(&options->live.tampering, qualifier, set, failure)
                      : listing_parse_set(&options->listing, qualifier, set, failure);
    free(qualifier);
    return parsed;
}

OPTION(add_set)
{
    return listing_parse_set(&options->listing, spec->name, value, failure);
}

OPTION(add_path)
{
    asking(options);
    ARRAY_PUSH(options->listing.selection.paths,
               (struct selected_path){value, realpath(value, NULL)});
    return true;
}

OPTION(show_only)
{
    asking(options)->hidden_statuses = STATUS_ALL & ~(unsigned)spec->field;
    return true;
}

OPTION(set_summary)
{
    if (options->listing.summary && options->listing.summary != spec->field)
        return FAIL(failure, "-c prints only the table and -C the calls too; give one");
    asking(options)->summary = (enum summary_mode)spec->field;
    return true;
}

static bool read_column(const char *option, char *word, enum summary_column *column,
                        struct failure *failure)
{
    static const struct option_word words[] = {{"time", COLUMN_SHARE},
                                               {"time-percent", COLUMN_SHARE},
                                               {"time-total", COLUMN_TOTAL_TIME},
                                               {"total-time", COLUMN_TOTAL_TIME},
                                               {"min-time", COLUMN_LEAST_TIME},
                                               {"time-min", COLUMN_LEAST_TIME},
                                               {"shortest", COLUMN_LEAST_TIME},
                                               {"max-time", COLUMN_MOST_TIME},
                                               {"time-max", COLUMN_MOST_TIME},
                                               {"longest", COLUMN_MOST_TIME},
                                               {"avg-time", COLUMN_MEAN_TIME},
                                               {"time-avg", COLUMN_MEAN_TIME},
                                               {"calls", COLUMN_CALLS},
                                               {"count", COLUMN_CALLS},
                                               {"errors", COLUMN_ERRORS},
                                               {"error", COLUMN_ERRORS},
                                               {"name", COLUMN_NAME},
                                               {"syscall", COLUMN_NAME},
                                               {"syscall-name", COLUMN_NAME},
                                               {"nothing", COLUMN_NONE},
                                               {"none", COLUMN_NONE},
                                               {0}};
    for (char *c = word; (c = strchr(c, '_'));)
        *c = '-';
    unsigned found = 0;
    bool known = listing_parse_word(words, option, word, &found, failure);
    *column = found;
    return known;
}

OPTION(set_order)
{
    char *word = copy_string(value);
    bool known = read_column("-S", word, &asking(options)->order, failure);
    free(word);
    return known;
}

OPTION(set_columns)
{
    struct listing_options *listing = asking(options);
    char *words = copy_string(value), *rest = words;
    unsigned seen = 1U << COLUMN_NONE;
    enum summary_column column;
    listing->column_count = 0;
    while (rest && !failed(failure) && read_column("-U", strsep(&rest, ","), &column, failure)) {
        if (seen >> column & 1)
            failure_set(failure, "-U takes columns, each at most once; got '%s'", value);
        else
            listing->columns[listing->column_count++] = column;
        seen |= 1U << column;
    }
    if (!(seen >> COLUMN_NAME & 1))
        listing->columns[listing->column_count++] = COLUMN_NAME;
    free(words);
    return !failed(failure);
}

OPTION(set_overhead)
{
    return listing_parse_duration(value, &asking(options)->overhead) ||
           FAIL(failure, "-O takes a time, such as 1.5us; got '%s'", value);
}

OPTION(set_constants)
{
    static const struct option_word words[] = {
        {"abbrev", CONSTANTS_NAMED}, {"raw", CONSTANTS_RAW}, {"verbose", CONSTANTS_BOTH}, {0}};
    unsigned style = CONSTANTS_NAMED;
    bool known = listing_parse_word(words, "-X", value, &style, failure);
    asking(options)->constants = style;
    return known;
}

OPTION(add_id_decoding)
{
    asking(options)->ids |= (unsigned)spec->field;
    return true;
}

static bool read_precision(struct time_style *style, const char *word, struct failure *failure)
{
    static const struct option_word words[] = {{"s", 0}, {"ms", 3}, {"us", 6}, {"ns", 9}, {0}};
    unsigned digits = 6;
    if (word && !listing_parse_word(words, "precision", word, &digits, failure))
        return false;
    style->digits = (int)digits;
    return true;
}

OPTION(set_time_style)
{
    struct time_style *style = (struct time_style *)((char *)options + spec->field);
    asking(options);
    style->shown = true;
    return read_precision(style, value, failure);
}

OPTION(add_timestamps)
{
    struct listing_options *listing = asking(options);
    listing->since_epoch |= listing->absolute.digits != 0;
    listing->absolute = (struct time_style){true, listing->absolute.shown ? 6 : 0};
    return true;
}

static bool read_timestamp_word(struct listing_options *listing, const char *word,
                                struct failure *failure)
{
    enum { NONE, TIME, UNIX };
    static const struct option_word words[] = {{"none", NONE}, {"time", TIME}, {"unix", UNIX}, {0}};
    if (strncmp(word, "precision:", 10) == 0)
        return read_precision(&listing->absolute, word + 10, failure);
    if (strlen(word) <= 2)
        return read_precision(&listing->absolute, word, failure);
    unsigned form = TIME;
    word += strncmp(word, "format:", 7) == 0 ? 7 : 0;
    bool known = listing_parse_word(words, "timestamp format", word, &form, failure);
    listing->absolute.shown = form != NONE;
    listing->since_epoch = form == UNIX;
    return known;
}

OPTION(set_timestamps)
{
    asking(options)->absolute.shown = true;
    char *words = copy_string(value ? value : "time"), *rest = words;
    bool known = true;
    while (known && rest)
        known = read_timestamp_word(&options->listing, strsep(&rest, ","), failure);
    free(words);
    return known;
}

OPTION(add_names)
{
    if (value || spec->name)
        return listing_parse_set(&options->listing, "decode-fds", value ? value : "path", failure);
    asking(options)->descriptors = options->listing.descriptors ? DECODE_ALL : DECODE_PATH;
    return true;
}

static bool read_count(const struct option_spec *spec, const char *value, long least, long most,
                       size_t *count, struct failure *failure)
{
    char *end;
    long number = strtol(value, &end, 10);
    if (end == value || *end || number < least || number > most)
        return FAIL(failure, "-%c%s takes a number from %ld to %ld; got '%s'",
                    spec->letter ? spec->letter : '-', spec->letter ? "" : spec->name, least, most,
                    value);
    *count = (size_t)number;
    return true;
}

OPTION(set_string_limit)
{
    asking(options)->string_limit_given = true;
    return read_count(spec, value, 0, (1 << 30) - 1, &options->listing.string_limit, failure);
}

OPTION(set_column)
{
    asking(options)->column_given = true;
    return read_count(spec, value, 0, 10000, &options->listing.column, failure);
}

OPTION(set_limit)
{
    asking(options);
    return read_count(spec, value, 1, LONG_MAX, (size_t *)((char *)options + spec->field), failure);
}

OPTION(add_hex)
{
    asking(options)->hex = options->listing.hex ? HEX_ALWAYS : HEX_IF_BINARY;
    return true;
}

OPTION(set_hex)
{
    static const struct option_word words[] = {{"none", HEX_NEVER},
                                               {"non-ascii-chars", HEX_BYTES},
                                               {"non-ascii", HEX_IF_BINARY},
                                               {"all", HEX_ALWAYS},
                                               {0}};
    unsigned hex = HEX_ALWAYS;
    bool known = !value || listing_parse_word(words, "--strings-in-hex", value, &hex, failure);
    asking(options)->hex = hex;
    return known;
}

OPTION(add_stacks)
{
    static const struct option_word words[] = {{"symbol", 1}, {"source", 2}, {0}};
    unsigned level = options->listing.stacks ? 2 : 1;
    bool known = !value || listing_parse_word(words, "--stack-traces", value, &level, failure);
    asking(options)->stacks = (int)level;
    return known;
}

OPTION(add_quiet)
{
    struct listing_options *listing = &options->listing;
    unsigned hidden = listing->hidden_notices;
    listing->notices_chosen = true;
    if (hidden & NOTICE_EXIT)
        listing->hidden_notices = NOTICE_ALL;
    else
        listing->hidden_notices |= hidden ? NOTICE_EXIT : NOTICE_ATTACH | NOTICE_PERSONALITY;
    return true;
}

OPTION(set_quiet)
{
    return listing_parse_set(&options->listing, "quiet", value ? value : "attach,personality",
                             failure);
}

OPTION(set_colour)
{
    static const struct option_word words[] = {
        {"auto", COLOUR_AUTO}, {"always", COLOUR_ALWAYS}, {"never", COLOUR_NEVER}, {0}};
    unsigned colour = COLOUR_AUTO;
    bool known = listing_parse_word(words, "--color", value, &colour, failure);
    options->listing.colour = colour;
    return known;
}

OPTION(refuse)
{
    if (spec->letter && spec->name)
        return FAIL(failure, "strace's option -%c (--%s) is not supported; use strace for that",
                    spec->letter, spec->name);
    if (spec->letter)
        return FAIL(failure, "strace's option -%c is not supported; use strace for that",
                    spec->letter);
    return FAIL(failure, "strace's option --%s is not supported; use strace for that", spec->name);
}

// clang-format off
#define REFUSED(name, letter) {name, letter, "[VALUE]", NULL, refuse, 0}
// clang-format on

#define CLASSES "%file %desc %process %memory %network %signal %ipc %stat"

static const struct option_spec specs[] = {
    {"print", 0, NULL, "list the calls, as strace does", SETS_FLAG(listing.asked_for)},
    {"explain", 0, NULL, "say in plain English what each call did", set_flag, LISTING(explain)},
    {"json", 0, NULL, "list as JSON Lines", set_flag, LISTING(json)},
    {"color", 0, "WHEN:auto always never", "auto, always or never (auto)", set_colour, 0},
    {"output", 'o', "FILE", "list to FILE, or to |COMMAND (standard error)", set_output, 0},
    {"output-append-mode", 'A', NULL, "append to FILE", set_flag, LISTING(append)},
    {"follow-forks", 'f', NULL, "list children too; -ff: each to FILE.PID", add_follow, 0},
    {NULL, 'F', NULL, NULL, SETS_FLAG(listing.follow_unless_given)},
    {"always-show-pid", 0, NULL, "begin every line with its task's id", set_flag,
     LISTING(always_show_pid)},
    {"output-separately", 0, NULL, "list each task to FILE.PID", SETS_FLAG(listing.separately)},
    {NULL, 'e', "NAME=SET:" CLASSES, "the same as --NAME=SET; NAME is trace if left out",
     add_expression, 0},
    {"trace", 0, "SET:" CLASSES, "only these calls: names, %class, /regex; ! negates", add_set, 0},
    {"signal", 0, "SET", "only these signals", add_set, 0},
    {"signals", 0, "SET", NULL, add_set, 0},
    {"status", 0, "SET:successful failed unfinished detached",
     "only successful, failed, unfinished or detached", add_set, 0},
    {"trace-path", 'P', "PATH", "only calls on this path; repeatable", add_path, 0},
    {"trace-fds", 0, "SET", "only calls on these descriptors", add_set, 0},
    {"syscall-limit", 0, "N", "end the trace after listing N calls", set_limit,
     LISTING(call_limit)},
    {"successful-only", 'z', NULL, "only calls that succeeded", show_only, STATUS_SUCCESSFUL},
    {"failed-only", 'Z', NULL, "only calls that failed", show_only, STATUS_FAILED},
    {"failing-only", 0, NULL, NULL, show_only, STATUS_FAILED},
    {"summary-only", 'c', NULL, "a table of time, calls and errors instead", set_summary,
     SUMMARY_ONLY},
    {"summary", 'C', NULL, "the calls, then that table", set_summary, SUMMARY_TOO},
    {"summary-sort-by", 'S', "KEY:time calls errors name", "time, calls, errors, name ... (time)",
     set_order, 0},
    {"summary-columns", 'U', "KEYS", "the table's columns, in order", set_columns, 0},
    {"summary-syscall-overhead", 'O', "TIME", "take this off each call's time in the table",
     set_overhead, 0},
    {"summary-wall-clock", 'w', NULL, "count elapsed time in the table", set_flag,
     LISTING(wall_clock)},
    {NULL, 't', NULL, "time of day; -tt: with microseconds; -ttt: Unix time", add_timestamps, 0},
    {"absolute-timestamps", 0, "[FORM]", "time or unix, and s, ms, us or ns", set_timestamps, 0},
    {"timestamps", 0, "[FORM]", NULL, set_timestamps, 0},
    {"relative-timestamps", 'r', "[UNIT]", "time since the line before", set_time_style,
     LISTING(relative)},
    {"syscall-times", 'T', "[UNIT]", "time spent in each call", set_time_style, LISTING(durations)},
    {NULL, 'y', NULL, "name descriptors; -yy: sockets and devices too", add_names, 0},
    {"decode-fds", 0, "[SET]", "path, socket, dev, pidfd or all", add_names, 0},
    {NULL, 'Y', NULL, "name processes", add_id_decoding, DECODE_COMMAND},
    {"decode-pids", 0, "SET:comm pidns all", "comm as -Y; pidns: ids in our namespace too", add_set,
     0},
    {"pidns-translation", 0, NULL, NULL, add_id_decoding, DECODE_NAMESPACE},
    {"string-limit", 's', "N", "bytes of a string and items of an array (32)", set_string_limit, 0},
    {"columns", 'a', "N", "align results at this column (40)", set_column, 0},
    {"no-abbrev", 'v', NULL, "whole structures, arrays and environments", set_flag,
     LISTING(unabridged)},
    {"abbrev", 0, "SET", "abridge only these calls (all)", add_set, 0},
    {"verbose", 0, "SET", "show the structures of only these calls (all)", add_set, 0},
    {"raw", 0, "SET", "show these calls as bare numbers", add_set, 0},
    {"const-print-style", 'X', "STYLE:abbrev raw verbose",
     "constants by name (abbrev), raw, or both (verbose)", set_constants, 0},
    {"read", 0, "SET", "dump all that is read from these descriptors", add_set, 0},
    {"write", 0, "SET", "dump all that is written to these descriptors", add_set, 0},
    {NULL, 'x', NULL, "binary strings in hex; -xx: all strings", add_hex, 0},
    {"strings-in-hex", 0, "[WHICH]", "non-ascii-chars, non-ascii or all", set_hex, 0},
    {"instruction-pointer", 'i', NULL, "the address of each call", set_flag,
     LISTING(instruction_pointer)},
    {"syscall-number", 'n', NULL, "the number of each call", set_flag, LISTING(call_number)},
    {"stack-traces", 'k', "[KIND]", "the stack of each call; -kk: with source lines", add_stacks,
     0},
    {"stack-trace", 0, "[KIND]", NULL, add_stacks, 0},
    {"stack-trace-frame-limit", 0, "N", "at most N frames of each stack", set_limit,
     LISTING(frame_limit)},
    {NULL, 'q', NULL, "no notices of attaching; -qq: nor of exits", add_quiet, 0},
    {"quiet", 0, "[SET]", "attach, personality, exit ... or all", set_quiet, 0},
    {"silent", 0, "[SET]", NULL, set_quiet, 0},
    {"silence", 0, "[SET]", NULL, set_quiet, 0},
    {"seccomp-bpf", 0, NULL, "use the filter even under the name strace",
     SETS_FLAG(filter_asked_for)},

    REFUSED("debug", 'd'),
    REFUSED("arg-names", 'N'),
    REFUSED("kvm", 0),
    REFUSED("namespace", 0),
    REFUSED("secontext", 0),
    REFUSED("tips", 0),
};

const struct option_group listing_option_group = {"Listing (strace's options)", specs,
                                                  COUNT_OF(specs)};
