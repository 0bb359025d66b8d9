#include <math.h>

#include "tests/support/block_traces.h"
#include "tests/support/shell.h"

static const struct analysis_options defaults;

static void check_estimates(enum trace_shape shape)
{
    enum { LENGTH = 300000 };
    static const struct analysis_options exactly = {.cache_sizes = "1%,10%,40%,90%", .exact = true};
    uint32_t *trace = make_trace(shape, LENGTH, 30000, 3);
    struct block_study *sampled = study_of(&defaults, trace, LENGTH);
    struct block_study *whole = study_of(&exactly, trace, LENGTH);
    struct block_results *estimate = must_compute(sampled), *truth = must_compute(whole);
    cr_assert(estimate->answers.estimated && !truth->answers.estimated);
    cr_assert(estimate->answers.error > 0);
    assert_contains(estimate->answers.estimate_note, "--exact");

    double total = 0;
    for (size_t i = 0; i < truth->cache.rows.count; i++) {
        const struct cache_row *exact = &truth->cache.rows.items[i];
        const struct cache_row *row = find_cache_row(&estimate->cache, exact->blocks);
        for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
            double error = fabs((double)row->misses[policy] - exact->misses[policy]) / LENGTH;
            cr_assert_leq(error, has_policy(row->estimated, policy) ? 0.05 : 0, "%s at %d: %f",
                          policies[policy]->name, (int)row->blocks, error);
            cr_assert_leq(row->misses[POLICY_opt], row->misses[policy]);
            total += error;
        }
    }
    cr_assert_lt(total / POLICY_COUNT / (double)truth->cache.rows.count, 0.01);
    block_results_destroy(estimate);
    block_results_destroy(truth);
    block_study_destroy(sampled);
    block_study_destroy(whole);
    free(trace);
}

Test(laboratory, estimates_a_skewed_trace)
{
    check_estimates(SKEWED);
}

Test(laboratory, estimates_a_loop)
{
    check_estimates(LOOPING);
}

/* LFU and MRU thrash on it, which a sample of single blocks would hide. */
Test(laboratory, estimates_a_copy_in_small_pieces)
{
    check_estimates(COPYING);
}

static struct block_answers answers_for(const struct analysis_options *options,
                                        const uint32_t *trace, size_t count)
{
    struct block_study *study = study_of(options, trace, count);
    struct block_results *results = must_compute(study);
    struct block_answers answers = results->answers;
    block_results_destroy(results);
    block_study_destroy(study);
    return answers;
}

Test(laboratory, finds_the_smallest_cache_that_is_enough)
{
    /* 100 hot blocks, each used between two of a scan: LRU needs room for both. */
    uint32_t trace[20000];
    for (uint32_t i = 0; i < COUNT_OF(trace); i++)
        trace[i] = i % 2 ? 1000 + i : i / 2 % 100;
    struct block_answers answers = answers_for(&defaults, trace, COUNT_OF(trace));
    assert_number(answers.lru_cache_blocks, 200);
    cr_assert(answers.cache_blocks >= 95 && answers.cache_blocks <= 110, "%s", answers.sentence);
    cr_assert_geq(answers.hit_ratio, 0.95 * answers.best_hit_ratio);
    cr_assert_eq(answers.lru_hit_ratio, 0);
    assert_contains(answers.sentence, "KiB of cache gets 95% of the hits that any cache could; ");

    answers = answers_for(&(struct analysis_options){.cache_sizes = "5"}, trace, COUNT_OF(trace));
    cr_assert_str_eq(answers.sentence,
                     "800 KiB of cache under lru gets 95% of the hits that any cache could.");
}

Test(laboratory, says_when_no_cache_would_help)
{
    const uint32_t trace[] = {7, 8, 7, 7};
    assert_contains(answers_for(&defaults, trace, 0).sentence, "nothing to cache");
    assert_contains(answers_for(&defaults, trace, 1).sentence, "No block is used twice");
    assert_number(answers_for(&defaults, trace + 2, 2).cache_blocks, 1);
}
