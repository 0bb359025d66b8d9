/* --include and --exclude. */
#pragma once

#include "stctrace/analysis.h"

enum path_verdict { VERDICT_UNMATCHED, VERDICT_INCLUDED, VERDICT_EXCLUDED };

/* `*` matches slashes too. A pattern with no slash in front may match any tail of the path. */
enum path_verdict selection_judge(const struct analysis_options *options, const char *path);

static inline bool has_selection(const struct analysis_options *options)
{
    return options->includes.count || options->excludes.count;
}
