/* The options that say where events come from. */
#include <limits.h>

#include "tracer/cli/options.h"

static bool add_pids(struct options *options, const struct option_spec *spec, const char *value,
                     struct failure *failure)
{
    (void)spec;
    static const char separators[] = ", \t\n"; /* As in -p "$(pidof name)". */
    const char *next = value + strspn(value, separators);
    do {
        char *end;
        long pid = strtol(next, &end, 10);
        if (pid <= 0 || pid > INT_MAX || !strchr(separators, *end))
            return FAIL(failure, "-p takes process ids, such as -p 412,413; got '%s'", value);
        ARRAY_PUSH(options->live.pids, (pid_t)pid);
        next = end + strspn(end, separators);
    } while (*next);
    return true;
}

static bool add_variable(struct options *options, const struct option_spec *spec, const char *value,
                         struct failure *failure)
{
    (void)spec;
    if (value[0] == '\0' || value[0] == '=')
        return FAIL(failure, "-E takes NAME=VALUE or NAME; got '%s'", value);
    ARRAY_PUSH(options->live.environment, value);
    return true;
}

static const struct option_spec specs[] = {
    {"attach", 'p', "PID,...", "attach to running processes", add_pids, 0},
    {"replay", 0, NULL, "read the files named; - is standard input", SETS_FLAG(replaying)},
    {"format", 0, "blocks:blocks", "with --replay: one block number a line",
     SETS_TEXT(replay.format)},
    {"user", 'u', "USER", "run the command as this user", SETS_TEXT(live.user)},
    {"env", 'E', "NAME[=VALUE]", "set or remove a variable of the command", add_variable, 0},
    {"no-patch", 0, NULL, "stop on every traced call; change no code", SETS_FLAG(live.no_patch)},
    {"no-seccomp", 0, NULL, "install no filter; every call stops", SETS_FLAG(live.no_seccomp)},
    {"attach-filter", 0, NULL, "with -p: install the filter, for good",
     SETS_FLAG(live.attach_filter)},
    {"describe-options", 0, "FORM", NULL, SETS_TEXT(description_form)},
    {"help", 'h', NULL, "print this text", SETS_FLAG(help)},
    {"version", 'V', NULL, "print the version", SETS_FLAG(version)},
};

const struct option_group source_options = {"Tracing", specs, COUNT_OF(specs)};
