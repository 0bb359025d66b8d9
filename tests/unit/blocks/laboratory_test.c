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
    cr_assert_str_neq(answers.policy, "lru");

    answers = answers_for(&(struct analysis_options){.cache_sizes = "5"}, trace, COUNT_OF(trace));
    cr_assert_str_eq(answers.policy, "lru");
    assert_number(answers.cache_blocks, 200);
}

Test(laboratory, gives_no_verdict_on_a_few_references)
{
    const uint32_t trace[] = {7, 8, 7, 7};
    assert_contains(answers_for(&defaults, trace, 0).sentence, "nothing to cache");
    assert_contains(answers_for(&defaults, trace, 4).sentence, "No verdict: too few");
    assert_number(answers_for(&defaults, trace + 2, 2).cache_blocks, 1);
}

static struct block_answers answers_for_uniform(size_t count, uint32_t range, unsigned seed)
{
    uint32_t *trace = make_trace(UNIFORM, count, range, seed);
    struct block_answers answers = answers_for(&defaults, trace, count);
    free(trace);
    return answers;
}

Test(laboratory, gives_no_verdict_on_a_short_look_at_a_large_working_set)
{
    struct block_answers answers = answers_for_uniform(3000, 1000000, 1);
    assert_number(answers.verdict, CACHE_LITTLE_REUSE);
    assert_contains(answers.caveat, "only its misses");
    assert_number(answers_for_uniform(10000, 10000, 1).verdict, CACHE_STILL_GROWING);
    assert_number(answers_for_uniform(10000, 50, 1).verdict, CACHE_TOO_SMALL_TO_MATTER);
}

Test(laboratory, names_no_policy_where_all_tie)
{
    for (unsigned seed = 1; seed <= 3; seed++) {
        struct block_answers answers = answers_for_uniform(10000, 1000, seed);
        assert_number(answers.verdict, CACHE_SIZED);
        cr_assert_str_eq(answers.policy, "lru");
        assert_contains(answers.sentence, "MiB of cache under lru gets 95%");
        cr_assert_null(strstr(answers.sentence, "needs only"));
    }
}

Test(laboratory, names_a_policy_that_a_scan_does_not_flush)
{
    uint32_t trace[20000];
    for (uint32_t i = 0; i < COUNT_OF(trace); i++)
        trace[i] = i % 2 ? 1000 + i : i / 2 % 256;
    struct block_answers answers = answers_for(&defaults, trace, COUNT_OF(trace));
    assert_number(answers.verdict, CACHE_SIZED);
    assert_contains(answers.sentence, "2 MiB of cache under lru");
    assert_contains(answers.sentence, "needs only about 1");
}

Test(laboratory, rests_no_verdict_on_first_touches_of_pages)
{
    struct failure failure = {0};
    struct block_study *study = block_study_create(&defaults, &failure);
    for (uint64_t i = 0; i < 10000; i++)
        block_study_add(study, &(struct block_access){0, 1, false, i % 1000 * 4096, 4096, true});
    struct block_results *results = must_compute(study);
    assert_number(results->answers.verdict, CACHE_FIRST_TOUCHES);
    block_results_destroy(results);
    block_study_destroy(study);
}
