/* strace's options for the listing. */
#include "tracer/cli/options.h"

static bool add_quiet(struct options *options, const struct option_spec *spec, const char *value,
                      struct failure *failure)
{
    (void)spec, (void)value, (void)failure;
    options->listing.quiet++;
    return true;
}

static const struct option_spec specs[] = {
    {"follow-forks", 'f', NULL, "list the calls of children too", SETS_FLAG(listing.follow)},
    {"quiet", 'q', NULL, "no messages about attaching", add_quiet, 0},
};

const struct option_group listing_option_group = {"Listing", specs, COUNT_OF(specs)};
