#include <fnmatch.h>
#include <regex.h>
#include <strings.h>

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
    const struct option_word *words; /* For add_word(), with the name for its message. */
    const char *option;
};

static const struct option_word classes[] = {{"%file", CLASS_FILE},
                                             {"%desc", CLASS_DESC},
                                             {"%memory", CLASS_MEMORY},
                                             {"%process", CLASS_PROCESS},
                                             {"%network", CLASS_NETWORK},
                                             {"%net", CLASS_NETWORK},
                                             {"%signal", CLASS_SIGNAL},
                                             {"%ipc", CLASS_IPC},
                                             {"%creds", CLASS_CREDS},
                                             {"%clock", CLASS_CLOCK},
                                             {"%pure", CLASS_PURE},
                                             {"%stat", CLASS_STAT},
                                             {"%lstat", CLASS_LSTAT},
                                             {"%fstat", CLASS_FSTAT},
                                             {"%%stat", CLASS_ANY_STAT},
                                             {"%statfs", CLASS_STATFS},
                                             {"%fstatfs", CLASS_FSTATFS},
                                             {"%%statfs", CLASS_ANY_STATFS},
                                             {0}};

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

static bool add_signal(struct selection *selection, char *item, struct failure *failure)
{
    char *end;
    long given = strtol(item, &end, 10);
    const char *name = strncasecmp(item, "SIG", 3) == 0 ? item + 3 : item;
    for (int number = 1; signal_name(number); number++) {
        if ((!*end && given == number) || strcasecmp(signal_name(number) + 3, name) == 0) {
            selection->bits |= UINT64_C(1) << (number - 1);
            return true;
        }
    }
    return FAIL(failure, "invalid signal '%s'; give a name such as TERM, or a number to 64", item);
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

static const struct option_word decodings[] = {{"path", NAMES_PATHS},
                                               {"socket", NAMES_DETAILS},
                                               {"dev", NAMES_DETAILS},
                                               {"pidfd", NAMES_DETAILS},
                                               {0}};

static void invert(struct selection *selection)
{
    selection->bits = ~selection->bits;
    for (enum abi abi = 0; abi < ABI_COUNT; abi++)
        for (size_t i = 0; i < COUNT_OF(selection->calls[abi].words); i++)
            selection->calls[abi].words[i] ^= UINT64_MAX;
}

typedef bool item_reader(struct selection *selection, char *item, struct failure *failure);

/* Gives what the set leaves out. */
static bool read_complement(struct selection *selection, item_reader *add, const char *set,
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
    if (negations % 2 == all)
        invert(selection);
    return read;
}

static bool matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

bool listing_parse_set(struct listing_options *options, const char *qualifier, const char *set,
                       struct failure *failure)
{
    struct selection rest = {0};
    bool read;
    if (matches(qualifier, "@(trace|t)")) {
        read = read_complement(&rest, add_calls, set, failure);
        memcpy(options->hidden_calls, rest.calls, sizeof rest.calls);
    } else if (matches(qualifier, "@(signal|signals|s)")) {
        read = read_complement(&rest, add_signal, set, failure);
        options->hidden_signals = rest.bits;
    } else if (matches(qualifier, "status")) {
        rest = (struct selection){.words = statuses, .option = "status"};
        read = read_complement(&rest, add_word, set, failure);
        options->hidden_statuses = rest.bits & STATUS_ALL;
    } else if (matches(qualifier, "@(decode-fds|decode-fd)")) {
        rest = (struct selection){.words = decodings, .option = "decode-fds"};
        read = read_complement(&rest, add_word, set, failure);
        options->names = ~rest.bits & NAMES_DETAILS ? NAMES_DETAILS : ~rest.bits & NAMES_PATHS;
    } else if (matches(qualifier, "@(quiet|silent|silence|q)")) {
        rest = (struct selection){.words = notices, .option = "quiet"};
        read = read_complement(&rest, add_word, set, failure);
        options->hidden_notices = ~rest.bits & NOTICE_ALL;
        options->notices_chosen = true;
        return read;
    } else {
        return FAIL(
            failure,
            "-e %s= is not supported; there are trace=, signal=, status=, quiet= and decode-fds=",
            qualifier);
    }
    options->asked_for = true;
    return read;
}
