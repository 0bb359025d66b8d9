#include "analysis/blocks/sizing.h"

#include <math.h>

/*
 * The budget, in references simulated, is the same on every machine, so that the results are. It
 * grows with the trace, whose other statistics take longer too.
 */
enum {
    LEAST_BUDGET = 18000000,
    BUDGET_PER_REFERENCE = 2,
    GREATEST_BUDGET = 150000000,
    SHORTEST_SIMULATION = 50000,
    SEARCH_ROUNDS = 2,
    SEARCH_PARTS = 5,
};

struct sizing {
    struct cache_results *results;
    const struct block_statistics *statistics;
    const struct study_options *options;
    struct simulator *simulator;
    uint32_t allowed_misses; /* A cache with no more than these is enough. */
};

struct cache_row *find_cache_row(const struct cache_results *results, uint64_t blocks)
{
    for (size_t i = 0; i < results->rows.count; i++)
        if (results->rows.items[i].blocks == blocks)
            return &results->rows.items[i];
    return NULL;
}

static int by_rising_size(const void *left, const void *right)
{
    const struct cache_row *a = left, *b = right;
    return descending(b->blocks, a->blocks);
}

static void add_row(struct cache_results *results, struct cache_row row)
{
    if (!find_cache_row(results, row.blocks))
        ARRAY_PUSH(results->rows, row);
    ARRAY_SORT(results->rows, by_rising_size);
}

static void choose_sizes(struct sizing *sizing)
{
    const struct study_options *options = sizing->options;
    uint32_t distinct = sizing->statistics->distinct;
    for (size_t i = 0; i < options->sizes.count; i++)
        add_row(sizing->results,
                (struct cache_row){.blocks = size_in_blocks(options->sizes.items[i], distinct),
                                   .listed = true});
    for (int percent = 10; options->given->tables && percent < 100; percent += 10) {
        struct size_request size = {.percent = percent};
        add_row(sizing->results, (struct cache_row){.blocks = size_in_blocks(size, distinct)});
    }
}

static uint64_t longest_simulation(const struct sizing *sizing)
{
    if (sizing->options->given->exact)
        return UINT64_MAX;
    uint64_t budget = (uint64_t)BUDGET_PER_REFERENCE * sizing->statistics->references;
    budget = MIN(MAX(budget, LEAST_BUDGET), GREATEST_BUDGET);
    unsigned simulated = sizing->options->policies | 1U << POLICY_lru;
    uint64_t longest =
        budget / (uint64_t)__builtin_popcount(simulated) / sizing->results->rows.count;
    return MAX(longest, SHORTEST_SIMULATION);
}

static uint32_t lru_enough(const struct sizing *sizing)
{
    uint32_t misses = sizing->statistics->references, blocks = 0;
    while (misses > sizing->allowed_misses)
        misses -= sizing->statistics->recency[blocks++];
    return blocks;
}

/* LRU always takes part, since its result costs nothing. */
static size_t best_policy(const struct sizing *sizing, const struct cache_row *row)
{
    size_t best = POLICY_lru;
    for (size_t policy = 0; policy < POLICY_COUNT; policy++)
        if (has_policy(sizing->options->policies, policy) && !policies[policy]->clairvoyant &&
            row->misses[policy] < row->misses[best])
            best = policy;
    return best;
}

static bool is_enough(const struct sizing *sizing, const struct cache_row *row)
{
    return row->misses[best_policy(sizing, row)] <= sizing->allowed_misses;
}

/* Narrows the gap between a size that is too small and one that is enough, with two policies. */
static uint64_t search_between(struct sizing *sizing, const struct cache_row *too_small,
                               const struct cache_row *enough, uint64_t high)
{
    unsigned set = 0;
    set |= too_small ? 1U << best_policy(sizing, too_small) : 0;
    set |= enough ? 1U << best_policy(sizing, enough) : 0;
    uint64_t low = too_small ? too_small->blocks : 0;
    for (int round = 0; round < SEARCH_ROUNDS; round++) {
        struct cache_row probes[SEARCH_PARTS];
        uint64_t step = (high - low + SEARCH_PARTS - 1) / SEARCH_PARTS;
        size_t count = 0;
        for (uint64_t size = low + step; size < high; size += step)
            probes[count++] = (struct cache_row){.blocks = size};
        simulator_run(sizing->simulator, probes, count, set);
        for (size_t i = 0; i < count && probes[i].blocks < high; i++)
            *(is_enough(sizing, &probes[i]) ? &high : &low) = probes[i].blocks;
    }
    return high;
}

static void find_enough(struct sizing *sizing)
{
    struct cache_results *results = sizing->results;
    const struct cache_row *too_small = NULL, *enough = NULL;
    for (size_t i = 0; i < results->rows.count && !enough; i++)
        *(is_enough(sizing, &results->rows.items[i]) ? &enough : &too_small) =
            &results->rows.items[i];
    uint64_t size = enough ? MIN(enough->blocks, results->lru_enough) : results->lru_enough;

    /* Sizes that the user gave are the only ones simulated; LRU's curve is known at any size. */
    bool may_simulate = !sizing->options->given->cache_sizes;
    if (may_simulate)
        size = search_between(sizing, too_small, enough, size);
    const struct cache_row *known = find_cache_row(results, size);
    results->enough = known ? *known : (struct cache_row){.blocks = size, .listed = true};
    if (!known)
        simulator_run(sizing->simulator, &results->enough, 1,
                      may_simulate ? sizing->options->policies : 0);
    if (may_simulate)
        add_row(results, results->enough);
    results->compared = (known || may_simulate) &&
                        (sizing->options->policies & ~(1U << POLICY_lru | 1U << POLICY_opt));
    results->best_policy = best_policy(sizing, &results->enough);
}

static void total_errors(struct cache_results *results)
{
    double sum = 0;
    for (size_t i = 0; i < results->rows.count; i++) {
        const struct cache_row *row = &results->rows.items[i];
        for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
            if (!has_policy(row->estimated, policy))
                continue;
            results->estimates++;
            results->largest_error = fmax(results->largest_error, row->errors[policy]);
            sum += row->errors[policy];
        }
    }
    results->mean_error = results->estimates ? sum / (double)results->estimates : 0;
}

bool sizing_run(struct cache_results *results, struct references *references,
                const struct block_statistics *statistics, const struct study_options *options,
                struct failure *failure)
{
    uint64_t possible_hits = statistics->references - statistics->distinct;
    struct sizing sizing = {
        .results = results,
        .statistics = statistics,
        .options = options,
        .allowed_misses =
            statistics->distinct + (uint32_t)(possible_hits * (100 - ENOUGH_PERCENT) / 100),
    };
    choose_sizes(&sizing);
    sizing.simulator = simulator_create(references, statistics, longest_simulation(&sizing));
    simulator_run(sizing.simulator, results->rows.items, results->rows.count, options->policies);
    results->lru_enough = lru_enough(&sizing);
    if (possible_hits)
        find_enough(&sizing);
    total_errors(results);
    return simulator_finish(sizing.simulator, failure);
}
