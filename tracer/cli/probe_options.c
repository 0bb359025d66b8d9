/* The options that set probes. */
#include "tracer/cli/options.h"

static const struct option_spec specs[] = {
    {"probe", 0, "'WHERE [PID] [REG name]... [STACK]'",
     "at SYMBOL[+OFFSET], LIBRARY:SYMBOL, SYMBOL%return,\n"
     "syscall:NAME or kernel:TRACEPOINT; repeatable",
     ADDS_TEXT(live.probes.specs)},
    {"console", 0, NULL, "set and remove probes at a prompt", SETS_FLAG(live.probes.console)},
};

const struct option_group probe_option_group = {"Probes", specs, COUNT_OF(specs)};
