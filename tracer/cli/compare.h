/* --compare and --fail-if. */
#pragma once

#include "tracer/cli/options.h"

/* Before anything is started. If there are limits, it asks the analysis to keep its figures. */
bool limits_prepare(struct options *options, struct failure *failure);

/* After a trace or a replay. The command's own failure comes first. */
bool limits_apply(struct options *options, struct live_outcome *outcome, struct failure *failure);

bool compare_runs(const struct options *options, struct live_outcome *outcome,
                  struct failure *failure);
