/* Opens the outputs that the options ask for, behind one fan-out. */
#pragma once

#include "tracer/cli/options.h"

/* `program` is argv[0]: under the name strace, the default output is the listing. */
struct consumer *outputs_open(struct options *options, struct failure *failure);

/* What --stacks asks for. */
struct needs needs_of_stacks(void);

bool outputs_check_names(const struct options *options, struct failure *failure);
