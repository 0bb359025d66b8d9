#include "analysis/blocks/study_options.h"

#include <math.h>
#include <strings.h>

#include "analysis/cache/policy.h"
#include "stctrace/buffer.h"
#include "stctrace/units.h"

enum { DEFAULT_BLOCK_SIZE = 4096, MIN_BLOCK_SIZE = 512, MAX_BLOCK_SIZE = 1 << 30 };

static const double default_percents[] = {0.1, 0.5, 1,  2,  5,  10, 20, 30,
                                          40,  50,  60, 70, 80, 90, 100};

static bool parse_block_size(struct study_options *options, const char *text,
                             struct failure *failure)
{
    uint64_t size = DEFAULT_BLOCK_SIZE;
    if (text && (!parse_size(text, &size, NULL) || size < MIN_BLOCK_SIZE || size > MAX_BLOCK_SIZE ||
                 size & (size - 1)))
        return FAIL(failure, "--blocksize must be a power of two from 512 to 1GiB, not '%s'", text);
    options->block_size = size;
    return true;
}

static bool parse_policy(struct study_options *options, const char *name, struct failure *failure)
{
    if (strcasecmp(name, "all") == 0) {
        options->policies = ALL_POLICIES;
        return true;
    }
    for (size_t i = 0; i < POLICY_COUNT; i++) {
        if (strcasecmp(name, policies[i]->name) == 0) {
            options->policies |= 1U << i;
            return true;
        }
    }
    struct buffer known = {0};
    for (size_t i = 0; i < POLICY_COUNT; i++)
        buffer_format(&known, "%s, ", policies[i]->name);
    failure_set(failure, "--policies: there is no policy '%s'; choose from %sall", name,
                known.bytes);
    buffer_free(&known);
    return false;
}

static bool parse_cache_size(struct study_options *options, const char *text,
                             struct failure *failure)
{
    struct size_request size = {0};
    bool has_unit;
    char *end;
    if (strcmp(text + strspn(text, "0123456789."), "%") == 0) {
        size.percent = strtod(text, &end);
        if (*end != '%' || size.percent <= 0 || size.percent > 100)
            return FAIL(failure, "--cache-sizes: a share is above 0%% and at most 100%%, not '%s'",
                        text);
    } else if (parse_size(text, &size.blocks, &has_unit)) {
        size.blocks /= has_unit ? options->block_size : 1;
        if (!size.blocks)
            return FAIL(failure, "--cache-sizes: '%s' is less than one block", text);
        if (size.blocks > INT64_MAX / options->block_size)
            return FAIL(failure, "--cache-sizes: '%s' is too large", text);
    } else {
        return FAIL(failure,
                    "--cache-sizes: '%s' is not a size; give blocks (2000), bytes (64MiB) or a "
                    "share (10%%)",
                    text);
    }
    ARRAY_PUSH(options->sizes, size);
    return true;
}

static bool parse_list(struct study_options *options, const char *list,
                       bool (*parse_item)(struct study_options *, const char *, struct failure *),
                       struct failure *failure)
{
    char *copy = copy_string(list), *rest = copy;
    bool parsed = true;
    while (rest && parsed) {
        const char *item = strsep(&rest, ",");
        parsed = parse_item(options, item + strspn(item, " "), failure);
    }
    free(copy);
    return parsed;
}

static bool check_figures(const char *format, struct failure *failure)
{
    return !format || strcmp(format, "png") == 0 || strcmp(format, "svg") == 0 ||
           strcmp(format, "pdf") == 0 ||
           FAIL(failure, "--figures takes png, svg or pdf, not '%s'", format);
}

bool study_options_parse(struct study_options *options, const struct analysis_options *given,
                         struct failure *failure)
{
    *options = (struct study_options){.given = given};
    for (size_t i = 0; !given->cache_sizes && i < COUNT_OF(default_percents); i++)
        ARRAY_PUSH(options->sizes, (struct size_request){.percent = default_percents[i]});
    return parse_block_size(options, given->block_size, failure) &&
           parse_list(options, given->policies ? given->policies : "all", parse_policy, failure) &&
           (!given->cache_sizes ||
            parse_list(options, given->cache_sizes, parse_cache_size, failure)) &&
           check_figures(given->figures, failure);
}

uint64_t size_in_blocks(struct size_request size, uint32_t distinct)
{
    return size.blocks ? size.blocks : (uint64_t)fmax(round(size.percent * distinct / 100), 1);
}
