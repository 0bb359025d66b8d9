#include <ctype.h>
#include <limits.h>
#include <regex.h>
#include <strings.h>

#include "stctrace/clock.h"
#include "stctrace/pattern.h"
#include "tracer/arch/numbers.h"
#include "tracer/cli/listing_options.h"

bool listing_parse_word(const struct option_word *words, const char *option, const char *text,
                        unsigned *value, struct failure *failure)
{
    struct buffer known = {0};
    for (; words->text && strcasecmp(words->text, text) != 0; words++)
        buffer_format(&known, "%s%s", known.size ? ", " : "", words->text);
    if (words->text)
        *value = words->value;
    else
        failure_set(failure, "invalid %s '%s'; choose from %s", option, text,
                    buffer_string(&known));
    buffer_free(&known);
    return words->text != NULL;
}

/* What the items of one set add up to. Only the member for its qualifier is used. */
struct selection {
    struct call_set calls[ABI_COUNT];
    uint64_t bits;
    struct descriptor_set descriptors;
    const struct option_word *words; /* For add_word(), with the name for its message. */
    const char *option;
};

static const struct option_word classes[] = {
    {"%file", CLASS_FILE},          {"%desc", CLASS_DESC},
    {"%memory", CLASS_MEMORY},      {"%process", CLASS_PROCESS},
    {"%network", CLASS_NETWORK},    {"%net", CLASS_NETWORK},
    {"%signal", CLASS_SIGNAL},      {"%ipc", CLASS_IPC},
    {"%creds", CLASS_CREDS},        {"%clock", CLASS_CLOCK},
    {"%pure", CLASS_PURE},          {"%report", CLASS_ANALYSED},
    {"%stat", CLASS_STAT},          {"%lstat", CLASS_LSTAT},
    {"%fstat", CLASS_FSTAT},        {"%%stat", CLASS_ANY_STAT},
    {"%statfs", CLASS_STATFS},      {"%fstatfs", CLASS_FSTATFS},
    {"%%statfs", CLASS_ANY_STATFS}, {0}};

/* The oldest classes may be written without their %. */
static unsigned class_named(const char *name)
{
    for (const struct option_word *class = classes; class->text; class ++)
        if (strcmp(class->text, name) == 0 ||
            (class->value <= CLASS_IPC && strcmp(class->text + 1, name) == 0))
            return class->value;
    return 0;
}

static bool match_calls(struct call_set *calls, const char *pattern, struct failure *failure)
{
    regex_t compiled;
    int error = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char reason[128];
        regerror(error, &compiled, reason, sizeof reason);
        return FAIL(failure, "invalid regular expression '%s': %s", pattern, reason);
    }
    for (enum call_id call = CALL_UNKNOWN + 1; call < CALL_COUNT; call++)
        if (regexec(&compiled, syscall_row(call)->name, 0, NULL, 0) == 0)
            call_set_add(calls, call);
    regfree(&compiled);
    return true;
}

static bool name_calls(struct call_set *calls, const char *item, enum abi abi,
                       struct failure *failure)
{
    if (item[0] == '/')
        return match_calls(calls, item + 1, failure);
    char *end;
    unsigned long number = strtoul(item, &end, 10);
    enum call_id named =
        end > item && !*end ? syscall_by_number(abi, number) : syscall_by_name(item, strlen(item));
    unsigned class = class_named(item);
    bool all = strcmp(item, "all") == 0;
    for (enum call_id call = CALL_UNKNOWN; call < CALL_COUNT; call++)
        if (all || (syscall_row(call)->classes & class) || (named != CALL_UNKNOWN && call == named))
            call_set_add(calls, call);
    return true;
}

/* A leading ? forgives a name that is not known, and a trailing @64, @32 or @x32 picks one ABI. */
static bool add_calls(struct selection *selection, char *item, struct failure *failure)
{
    static const struct option_word suffixes[] = {{"64", 1 << ABI_X86_64 | 1 << ABI_AARCH64},
                                                  {"32", 1 << ABI_I386 | 1 << ABI_ARM},
                                                  {"x32", 1 << ABI_X32},
                                                  {0}};
    bool forgiving = item[0] == '?', found = false;
    item += strspn(item, "?");
    unsigned abis = ~0U;
    char *suffix = strrchr(item, '@');
    if (suffix) {
        *suffix = '\0';
        if (!listing_parse_word(suffixes, "personality", suffix + 1, &abis, failure))
            return false;
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        struct call_set calls = {0};
        if ((abis >> abi & 1) && !name_calls(&calls, item, abi, failure))
            return false;
        found |= call_set_count(&calls) > 0;
        call_set_merge(&selection->calls[abi], &calls);
    }
    return found || forgiving ||
           FAIL(failure, "invalid system call '%s'; give names, %%classes or /regex", item);
}

int listing_parse_signal(const char *text)
{
    char *end;
    long given = strtol(text, &end, 10);
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    for (int number = 1; signal_name(number); number++)
        if ((!*end && given == number) || strcasecmp(signal_name(number) + 3, name) == 0)
            return number;
    return 0;
}

static bool add_signal(struct selection *selection, char *item, struct failure *failure)
{
    int number = listing_parse_signal(item);
    selection->bits |= number ? UINT64_C(1) << (number - 1) : 0;
    return number ||
           FAIL(failure, "invalid signal '%s'; give a name such as TERM, or a number to 64", item);
}

static bool add_descriptor(struct selection *selection, char *item, struct failure *failure)
{
    char *end;
    unsigned long fd = strtoul(item, &end, 10);
    if (!isdigit((unsigned char)item[0]) || *end || fd > INT_MAX)
        return FAIL(failure, "invalid descriptor '%s'; give numbers, or all", item);
    ARRAY_PUSH(selection->descriptors, (int)fd);
    return true;
}

bool listing_parse_duration(const char *text, int64_t *nanoseconds)
{
    static const struct option_word units[] = {
        {"", MICROSECOND}, {"s", SECOND}, {"ms", MILLISECOND}, {"us", MICROSECOND}, {"ns", 1}, {0}};
    char *unit;
    double number = strtod(text, &unit);
    unsigned scale = 0;
    if (unit == text || !listing_parse_word(units, "", unit, &scale, &(struct failure){0}) ||
        !(number >= 0 && number * scale < (double)(INT64_MAX / 2)))
        return false;
    *nanoseconds = (int64_t)(number * scale);
    return true;
}

static bool add_word(struct selection *selection, char *item, struct failure *failure)
{
    unsigned bit = 0;
    bool known = listing_parse_word(selection->words, selection->option, item, &bit, failure);
    selection->bits |= bit;
    return known;
}

static const struct option_word statuses[] = {
    {"successful", STATUS_SUCCESSFUL}, {"failed", STATUS_FAILED},
    {"unfinished", STATUS_UNFINISHED}, {"unavailable", STATUS_UNAVAILABLE},
    {"detached", STATUS_DETACHED},     {0}};

static const struct option_word notices[] = {{"attach", NOTICE_ATTACH},
                                             {"personality", NOTICE_PERSONALITY},
                                             {"exit", NOTICE_EXIT},
                                             {"exits", NOTICE_EXIT},
                                             {"path-resolution", NOTICE_PATH_RESOLUTION},
                                             {"thread-execve", NOTICE_THREAD_EXECVE},
                                             {"superseded", NOTICE_THREAD_EXECVE},
                                             {0}};

static const struct option_word decodings[] = {{"path", DECODE_PATH},
                                               {"socket", DECODE_SOCKET},
                                               {"dev", DECODE_DEVICE},
                                               {"pidfd", DECODE_PIDFD},
                                               {0}};

static const struct option_word id_decodings[] = {
    {"comm", DECODE_COMMAND}, {"pidns", DECODE_NAMESPACE}, {0}};

static void invert(struct selection *selection)
{
    selection->bits = ~selection->bits;
    selection->descriptors.all_but ^= true;
    for (enum abi abi = 0; abi < ABI_COUNT; abi++)
        for (size_t i = 0; i < COUNT_OF(selection->calls[abi].words); i++)
            selection->calls[abi].words[i] ^= UINT64_MAX;
}

typedef bool item_reader(struct selection *selection, char *item, struct failure *failure);

static bool read_set(struct selection *selection, item_reader *add, const char *set,
                     struct failure *failure)
{
    size_t negations = strspn(set, "!");
    set += negations;
    bool all = strcmp(set, "all") == 0, read = true;
    if (!all && strcmp(set, "none") != 0) {
        char *items = copy_string(set), *rest, *item = strtok_r(items, ",", &rest);
        read = item || FAIL(failure, "a set needs at least one name, or all, or none");
        for (; read && item; item = strtok_r(NULL, ",", &rest))
            read = add(selection, item, failure);
        free(items);
    }
    if (negations % 2 != all)
        invert(selection);
    return read;
}

static bool matches(const char *name, const char *pattern)
{
    return pattern_matches(pattern, name);
}

bool listing_parse_calls(struct call_set *calls, const char *set, struct failure *failure)
{
    struct selection selection = {0};
    bool read = read_set(&selection, add_calls, set, failure);
    memcpy(calls, selection.calls, sizeof selection.calls);
    return read;
}

static bool read_other_calls(struct call_set *calls, const char *set, struct failure *failure)
{
    struct selection selection = {0};
    bool read = read_set(&selection, add_calls, set, failure);
    invert(&selection);
    memcpy(calls, selection.calls, sizeof selection.calls);
    return read;
}

static bool read_descriptors(struct descriptor_set *descriptors, const char *set,
                             struct failure *failure)
{
    struct selection selection = {0};
    bool read = read_set(&selection, add_descriptor, set, failure);
    free(descriptors->items);
    *descriptors = selection.descriptors;
    return read;
}

static unsigned read_words(const struct option_word *words, const char *option, const char *set,
                           struct failure *failure)
{
    struct selection selection = {.words = words, .option = option};
    read_set(&selection, add_word, set, failure);
    return (unsigned)selection.bits;
}

bool listing_parse_set(struct listing_options *options, const char *qualifier, const char *set,
                       struct failure *failure)
{
    if (matches(qualifier, "@(quiet|silent|silence|q)")) {
        options->hidden_notices = read_words(notices, "quiet", set, failure) & NOTICE_ALL;
        options->notices_chosen = true;
        return !failed(failure);
    }
    options->asked_for = true;
    if (matches(qualifier, "@(trace|t)"))
        return read_other_calls(options->selection.hidden_calls, set, failure);
    if (matches(qualifier, "@(abbrev|a)")) {
        options->unabridged = false;
        return read_other_calls(options->unabridged_calls, set, failure);
    }
    if (matches(qualifier, "@(verbose|v)"))
        return read_other_calls(options->shallow_calls, set, failure);
    if (matches(qualifier, "@(raw|x)"))
        return listing_parse_calls(options->raw_calls, set, failure);
    if (matches(qualifier, "@(read|reads|r)"))
        return read_descriptors(&options->dumped_reads, set, failure);
    if (matches(qualifier, "@(write|writes|w)"))
        return read_descriptors(&options->dumped_writes, set, failure);
    if (matches(qualifier, "@(trace-fds|trace-fd|fds|fd)")) {
        options->selection.by_descriptor = true;
        return read_descriptors(&options->selection.descriptors, set, failure);
    }
    if (matches(qualifier, "@(signal|signals|s)")) {
        struct selection signals = {0};
        read_set(&signals, add_signal, set, failure);
        options->hidden_signals = ~signals.bits;
    } else if (matches(qualifier, "status")) {
        options->hidden_statuses = ~read_words(statuses, "status", set, failure) & STATUS_ALL;
    } else if (matches(qualifier, "@(decode-fds|decode-fd)")) {
        options->descriptors = read_words(decodings, "decode-fds", set, failure) & DECODE_ALL;
    } else if (matches(qualifier, "@(decode-pids|decode-pid)")) {
        options->ids = read_words(id_decodings, "decode-pids", set, failure) &
                       (DECODE_COMMAND | DECODE_NAMESPACE);
    } else {
        failure_set(failure, "-e %s= is not supported; see stctrace --help", qualifier);
    }
    return !failed(failure);
}
