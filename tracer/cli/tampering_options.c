/* --inject and --fault: CALLS, then parts such as :error=EIO or :when=3+. */
#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "tracer/cli/listing_options.h"
#include "tracer/cli/options.h"

enum { MAX_COUNT = 65535, MAX_POKE = 1024 };

/* Leaves `*text` after the digits. */
static bool take_number(const char **text, unsigned long least, unsigned long most,
                        uint32_t *number)
{
    char *end;
    unsigned long value = strtoul(*text, &end, 10);
    bool valid = isdigit((unsigned char)**text) && value >= least && value <= most;
    *number = (uint32_t)value;
    *text = end;
    return valid;
}

static bool take(const char **text, const char *prefix)
{
    bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

static bool set_result(struct tampering_rule *rule, int64_t result)
{
    bool first = !rule->replaces_result;
    rule->replaces_result = true;
    rule->result = result;
    return first;
}

static bool read_error(struct tampering_rule *rule, const char *text)
{
    for (int error = 1; error <= MAX_ERRNO; error++)
        if (errno_name(error) && strcasecmp(errno_name(error), text) == 0)
            return set_result(rule, -error);
    uint32_t error;
    return take_number(&text, 1, MAX_ERRNO, &error) && !*text && set_result(rule, -(int64_t)error);
}

static bool read_retval(struct tampering_rule *rule, const char *text)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 0);
    return end > text && !*end && !errno && set_result(rule, (int64_t)value);
}

static bool read_signal(struct tampering_rule *rule, const char *text)
{
    return !rule->signal && (rule->signal = listing_parse_signal(text)) != 0;
}

static bool read_substitute(struct tampering_rule *rule, const char *text)
{
    bool first = rule->substitute == CALL_UNKNOWN;
    rule->substitute = syscall_by_name(text, strlen(text));
    return first && (syscall_row(rule->substitute)->classes & CLASS_PURE);
}

static bool read_when(struct tampering_rule *rule, const char *text)
{
    if (!take_number(&text, 1, MAX_COUNT, &rule->first))
        return false;
    rule->step = 1;
    rule->last = *text == '+' ? 0 : rule->first;
    if (take(&text, "..") && !take_number(&text, rule->first, MAX_COUNT - 1, &rule->last))
        return false;
    return !(take(&text, "+") && *text && !take_number(&text, 1, MAX_COUNT, &rule->step)) && !*text;
}

/* A delay of nothing still counts as one. */
static bool read_delay(int64_t *delay, const char *text)
{
    bool valid = !*delay && listing_parse_duration(text, delay);
    *delay = MAX(*delay, 1);
    return valid;
}

static bool read_pokes(struct buffer *pokes, const char *text)
{
    do {
        uint32_t number;
        if (!take(&text, "@arg") || !take_number(&text, 1, MAX_ARGUMENTS, &number) ||
            !take(&text, "="))
            return false;
        struct buffer *data = &pokes[number - 1];
        if (data->size)
            return false;
        for (; isxdigit((unsigned char)text[0]) && isxdigit((unsigned char)text[1]); text += 2)
            buffer_add_byte(data, (char)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16));
        if (!data->size || data->size > MAX_POKE)
            return false;
    } while (take(&text, ","));
    return !*text;
}

/* Returns NULL, or else what such a part has to be like. */
static const char *read_part(struct tampering_rule *rule, const char *text, bool is_fault)
{
    static const char duration[] = "give one time, such as 250ms; the units are s, ms, us and ns";
    static const char pokes[] =
        "give @argN=HEX, for N from 1 to 6, each once, with up to 1024 bytes";
    if (take(&text, "when="))
        return read_when(rule, text) ? NULL
                                     : "give FIRST[..LAST][+[STEP]], with numbers from 1 to 65535";
    if (take(&text, "error="))
        return read_error(rule, text) ? NULL : "give one error, such as EIO or 5, and no retval=";
    if (is_fault)
        return "there are error= and when=; --inject has more";
    if (take(&text, "retval="))
        return read_retval(rule, text) ? NULL : "give one number, and no error=";
    if (take(&text, "signal="))
        return read_signal(rule, text) ? NULL : "give one signal, such as TERM or 15";
    if (take(&text, "syscall="))
        return read_substitute(rule, text) ? NULL
                                           : "give one call of the class %pure, such as getpid";
    if (take(&text, "delay_enter="))
        return read_delay(&rule->delays[PHASE_ENTRY], text) ? NULL : duration;
    if (take(&text, "delay_exit="))
        return read_delay(&rule->delays[PHASE_EXIT], text) ? NULL : duration;
    if (take(&text, "poke_enter="))
        return read_pokes(rule->pokes[PHASE_ENTRY], text) ? NULL : pokes;
    if (take(&text, "poke_exit="))
        return read_pokes(rule->pokes[PHASE_EXIT], text) ? NULL : pokes;
    return "there are error=, retval=, signal=, syscall=, delay_enter=, delay_exit=, poke_enter=, "
           "poke_exit= and when=";
}

static bool does_something(const struct tampering_rule *rule)
{
    bool acts = rule->replaces_result || rule->signal;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        for (int i = 0; i < MAX_ARGUMENTS; i++)
            acts |= rule->delays[phase] || rule->pokes[phase][i].size;
    return acts;
}

bool tampering_parse(struct tampering *tampering, const char *qualifier, const char *text,
                     struct failure *failure)
{
    bool is_fault = strcmp(qualifier, "fault") == 0;
    ARRAY_PUSH(tampering->rules, (struct tampering_rule){.first = 1, .step = 1});
    struct tampering_rule *rule = &tampering->rules.items[tampering->rules.count - 1];
    char *copy = copy_string(text), *rest = copy;
    bool read = listing_parse_calls(rule->calls, strsep(&rest, ":"), failure);
    while (read && rest) {
        const char *part = strsep(&rest, ":");
        const char *advice = *part ? read_part(rule, part, is_fault) : NULL;
        read = !advice || FAIL(failure, "invalid %s argument '%s': %s", qualifier, part, advice);
    }
    free(copy);
    if (is_fault && !rule->replaces_result)
        set_result(rule, -ENOSYS);
    return read &&
           (does_something(rule) ||
            FAIL(failure, "invalid inject argument '%s': say what to do, as in %.*s:error=EIO",
                 text, (int)strcspn(text, ":"), text));
}

static bool add_rule(struct options *options, const struct option_spec *spec, const char *value,
                     struct failure *failure)
{
    return tampering_parse(&options->live.tampering, spec->name, value, failure);
}

static const struct option_spec specs[] = {
    {"inject", 0, "RULE", "tamper with calls, as in write:error=ENOSPC:when=3", add_rule, 0},
    {"fault", 0, "SET", "the same, with error=ENOSYS unless another is given", add_rule, 0},
};

const struct option_group tampering_option_group = {"Tampering", specs, COUNT_OF(specs)};
