/* The options that say where events come from. */
#include <limits.h>

#include "stctrace/clock.h"
#include "tracer/cli/listing_options.h"
#include "tracer/cli/options.h"
#include "tracer/ebpf/ebpf.h"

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

static bool set_duration(struct options *options, const struct option_spec *spec, const char *value,
                         struct failure *failure)
{
    (void)spec;
    static const struct {
        const char *name;
        int64_t length;
    } units[] = {{"", SECOND},       {"s", SECOND},        {"ms", MILLISECOND},
                 {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND}};
    char *end;
    double number = strtod(value, &end);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double duration = number * (double)units[i].length;
        if (end == value + strspn(value, "0123456789.") && strcmp(end, units[i].name) == 0 &&
            duration >= 1 && duration < 1e18) {
            options->live.duration = (int64_t)duration;
            return true;
        }
    }
    return FAIL(failure, "--duration takes a time above 0, such as 10, 500ms or 2m; got '%s'",
                value);
}

static bool choose_ebpf(struct options *options, const struct option_spec *spec, const char *value,
                        struct failure *failure)
{
    (void)spec, (void)value, (void)failure;
    options->live.mechanism = &ebpf_mechanism;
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

static bool set_detaching(struct options *options, const struct option_spec *spec,
                          const char *value, struct failure *failure)
{
    (void)spec;
    options->live.detach_on_exec = true;
    return strcmp(value, "execve") == 0 || FAIL(failure, "-b takes only execve; got '%s'", value);
}

static bool set_daemon(struct options *options, const struct option_spec *spec, const char *value,
                       struct failure *failure)
{
    static const struct option_word words[] = {{"grandchild", DAEMON_GRANDCHILD},
                                               {"pgroup", DAEMON_GROUP},
                                               {"pgrp", DAEMON_GROUP},
                                               {"session", DAEMON_SESSION},
                                               {0}};
    unsigned form = spec->letter ? options->live.daemon + 1 : DAEMON_GRANDCHILD;
    if (value && !listing_parse_word(words, "--daemonize", value, &form, failure))
        return false;
    options->live.daemon = form;
    return form <= DAEMON_SESSION || FAIL(failure, "-D can be given at most three times");
}

static bool set_interruption(struct options *options, const struct option_spec *spec,
                             const char *value, struct failure *failure)
{
    (void)spec;
    static const struct option_word words[] = {{"1", INTERRUPTION_ENDS},
                                               {"anywhere", INTERRUPTION_ENDS},
                                               {"always", INTERRUPTION_ENDS},
                                               {"2", INTERRUPTION_ENDS},
                                               {"waiting", INTERRUPTION_ENDS},
                                               {"3", INTERRUPTION_IGNORED},
                                               {"never", INTERRUPTION_IGNORED},
                                               {"4", INTERRUPTION_AND_STOPS_IGNORED},
                                               {"never_tstp", INTERRUPTION_AND_STOPS_IGNORED},
                                               {0}};
    unsigned interruption = 0;
    bool known = listing_parse_word(words, "-I", value, &interruption, failure);
    options->live.interruption = interruption;
    return known;
}

static const struct option_spec specs[] = {
    {"attach", 'p', "PID,...", "attach to running processes", add_pids, 0},
    {"tree", 0, NULL, "with -p: the descendants that exist already too", SETS_FLAG(live.tree)},
    {"duration", 0, "TIME", "end the trace after 10 (seconds), 500ms or 2m", set_duration, 0},
    {"ebpf", 0, NULL, "watch from the kernel, with no stops; needs root", choose_ebpf, 0},
    {"replay", 0, NULL, "read the files named; - is standard input", SETS_FLAG(replaying)},
    {"compare", 0, NULL, "compare two report folders, recordings or logs", SETS_FLAG(comparing)},
    {"format", 0, "blocks:blocks", "with --replay: one block number a line",
     SETS_TEXT(replay.format)},
    {"user", 'u', "USER", "run the command as this user, or as UID:GID", SETS_TEXT(live.user)},
    {"argv0", 0, "NAME", "give the command this as its argv[0]", SETS_TEXT(live.command_name)},
    {"env", 'E', "NAME[=VALUE]", "set or remove a variable of the command", add_variable, 0},
    {"detach-on", 'b', "CALL:execve", "execve: let a task go when it runs a new program",
     set_detaching, 0},
    {NULL, 'D', NULL, "trace as a grandchild; -DD, -DDD: in a new group, session", set_daemon, 0},
    {"daemonize", 0, "[HOW]", "grandchild, pgroup or session", set_daemon, 0},
    {"daemonized", 0, "[HOW]", NULL, set_daemon, 0},
    {"daemonised", 0, "[HOW]", NULL, set_daemon, 0},
    {"interruptible", 'I', "WHEN:waiting never never_tstp",
     "a signal ends the trace: waiting, never, never_tstp", set_interruption, 0},
    {"kill-on-exit", 0, NULL, "kill the tasks if the trace ends first",
     SETS_FLAG(live.kill_on_exit)},
    {"no-patch", 0, NULL, "stop on every traced call; change no code", SETS_FLAG(live.no_patch)},
    {"no-seccomp", 0, NULL, "install no filter; every call stops", SETS_FLAG(live.no_seccomp)},
    {"attach-filter", 0, NULL, "with -p: install the filter, for good",
     SETS_FLAG(live.attach_filter)},
    {"describe-options", 0, "FORM", NULL, SETS_TEXT(description_form)},
    {"help", 'h', NULL, "print this text", SETS_FLAG(help)},
    {"version", 'V', NULL, "print the version", SETS_FLAG(version)},
};

const struct option_group source_options = {"Tracing", specs, COUNT_OF(specs)};
