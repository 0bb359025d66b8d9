/* The options that set probes. */
#include "tracer/cli/options.h"

static bool add_probe(struct options *options, const struct option_spec *spec, const char *value,
                      struct failure *failure)
{
    (void)spec, (void)failure;
    ARRAY_PUSH(options->live.probes.specs, value);
    return true;
}

static const struct option_spec specs[] = {
    {"probe", 0, "'WHERE [PID] [REG name]... [STACK]'",
     "at SYMBOL[+OFFSET], LIBRARY:SYMBOL, SYMBOL%return\n"
     "                            or syscall:NAME; repeatable",
     add_probe, 0},
    {"console", 0, NULL, "set and remove probes at a prompt", SETS_FLAG(live.probes.console)},
};

const struct option_group probe_option_group = {"Probes", specs, COUNT_OF(specs)};
