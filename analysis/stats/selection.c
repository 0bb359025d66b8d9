#include "analysis/stats/selection.h"

#include <fnmatch.h>

/* A folder stands for all that is under it. */
static bool matches(const char *pattern, const char *path)
{
    size_t length = strlen(pattern);
    if (strncmp(pattern, "./", 2) == 0)
        return matches(pattern + 2, path);
    if (length && pattern[length - 1] == '/' && strncmp(pattern, path, length) == 0)
        return true;
    if (fnmatch(pattern, path, FNM_LEADING_DIR) == 0)
        return true;
    const char *slash = pattern[0] == '/' ? NULL : strchr(path, '/');
    return slash && matches(pattern, slash + 1);
}

enum path_verdict selection_judge(const struct analysis_options *options, const char *path)
{
    for (size_t i = 0; i < options->excludes.count; i++)
        if (matches(options->excludes.items[i], path))
            return VERDICT_EXCLUDED;
    for (size_t i = 0; i < options->includes.count; i++)
        if (matches(options->includes.items[i], path))
            return VERDICT_INCLUDED;
    return options->includes.count ? VERDICT_UNMATCHED : VERDICT_INCLUDED;
}
