#include "analysis/cache/twister.h"
#include "tests/support/block_traces.h"
#include "tests/support/shell.h"
#include "tests/unit/cache/naive_policies.h"

enum { LENGTH = 3000 };

/* More than one sweep's worth. */
static const struct analysis_options many_sizes = {
    .cache_sizes = "1,2,3,4,5,6,7,8,9,10,11,13,17,25,40,64,100,199,200,250,1000", .exact = true};

typedef void row_check(const struct cache_row *row, const uint32_t *trace, uint32_t distinct);

static void check_rows(row_check *check)
{
    static const uint32_t ranges[] = {5, 12, 60, 400};
    for (int shape = 0; shape < TRACE_SHAPES; shape++) {
        for (unsigned i = 0; i < COUNT_OF(ranges); i++) {
            uint32_t *trace = make_trace(shape, LENGTH, ranges[i], i);
            struct block_study *study = study_of(&many_sizes, trace, LENGTH);
            struct block_results *results = must_compute(study);
            assert_number(results->cache.rows.count, 21);
            for (size_t row = 0; row < results->cache.rows.count; row++)
                check(&results->cache.rows.items[row], trace, results->answers.distinct);
            block_results_destroy(results);
            block_study_destroy(study);
            free(trace);
        }
    }
}

static void check_against_naive(const struct cache_row *row, const uint32_t *trace,
                                uint32_t distinct)
{
    static const size_t simple[] = {POLICY_lru,   POLICY_lfu,   POLICY_mru, POLICY_fifo,
                                    POLICY_clock, POLICY_sieve, POLICY_opt};
    for (size_t i = 0; i < COUNT_OF(simple); i++)
        cr_assert_eq(row->misses[simple[i]], naive_misses(simple[i], trace, LENGTH, row->blocks),
                     "%s with %d of %u blocks", policies[simple[i]]->name, (int)row->blocks,
                     distinct);
    if (row->blocks > 1)
        assert_number(row->misses[POLICY_clock_pro],
                      naive_clock_pro_misses(trace, LENGTH, (int)row->blocks));
}

Test(policies, agree_with_their_plain_definitions)
{
    check_rows(check_against_naive);
}

static void check_bounds(const struct cache_row *row, const uint32_t *trace, uint32_t distinct)
{
    (void)trace;
    cr_assert_geq(row->misses[POLICY_opt], distinct);
    for (size_t policy = 0; policy < POLICY_COUNT; policy++)
        cr_assert_geq(row->misses[policy], row->misses[POLICY_opt], "%s with %d blocks",
                      policies[policy]->name, (int)row->blocks);
}

Test(policies, never_miss_less_than_opt)
{
    check_rows(check_bounds);
}

static size_t simulate(const struct policy *policy, const uint32_t *trace, struct cache_shape shape)
{
    void *cache = policy->create(shape);
    size_t misses = policy->access(cache, trace, shape.references);
    policy->destroy(cache);
    return misses;
}

static void check_lru(const struct cache_row *row, const uint32_t *trace, uint32_t distinct)
{
    (void)distinct;
    assert_number(simulate(&lru_policy, trace, (struct cache_shape){row->blocks, 400, LENGTH, 0}),
                  row->misses[POLICY_lru]);
}

Test(policies, lru_simulation_equals_the_stack_distances)
{
    check_rows(check_lru);
}

/* The simulator counts on this, and does not run such sizes. */
Test(policies, miss_each_block_once_if_all_fit)
{
    uint32_t *trace = make_trace(UNIFORM, LENGTH, 50, 1);
    for (size_t policy = 0; policy < POLICY_COUNT; policy++)
        if (policies[policy]->create && !policies[policy]->clairvoyant)
            assert_number(
                simulate(policies[policy], trace, (struct cache_shape){50, 50, LENGTH, 0}), 50);
    free(trace);
}

Test(policies, adaptive_ones_keep_a_hot_set_through_a_scan)
{
    enum { HOT = 20, WARMING = 4 * HOT, SCAN = 1000, ALL = WARMING + SCAN + HOT };
    uint32_t trace[ALL];
    for (uint32_t i = 0; i < ALL; i++)
        trace[i] = i >= WARMING && i < WARMING + SCAN ? i : i % HOT;
    struct cache_shape shape = {100, ALL, ALL, 0};
    assert_number(simulate(&lru_policy, trace, shape), HOT + SCAN + HOT);
    assert_number(simulate(&arc_policy, trace, shape), HOT + SCAN);
    assert_number(simulate(&lirs_policy, trace, shape), HOT + SCAN);
    assert_number(simulate(&s3fifo_policy, trace, shape), HOT + SCAN);
}

/* Recorded from code that agreed with libCacheSim and with CACHEUS's authors on other traces. */
Test(policies, adaptive_ones_keep_their_variants)
{
    uint32_t *trace = make_trace(HOT_AND_SCAN, 50000, 4000, 7);
    struct cache_shape shape = {400, 4000, 50000, 0};
    assert_number(simulate(&arc_policy, trace, shape), 28453);
    assert_number(simulate(&lirs_policy, trace, shape), 28215);
    assert_number(simulate(&s3fifo_policy, trace, shape), 29639);
    assert_number(simulate(&cacheus_policy, trace, shape), 28239);
    free(trace);
}

Test(policies, lfu_tells_apart_counts_past_its_last_list)
{
    enum { MANY = 300000, ALL = 2 * MANY + 3 };
    uint32_t *trace = allocate(ALL, sizeof *trace);
    for (size_t i = MANY + 1; i < ALL - 2; i++)
        trace[i] = 1;
    trace[ALL - 2] = 2; /* Evicts 1, which is newer than 0 but has one use fewer. */
    assert_number(simulate(&lfu_policy, trace, (struct cache_shape){2, 3, ALL, 0}), 3);
    free(trace);
}

Test(policies, twister_draws_the_standard_sequence)
{
    struct twister twister;
    twister_seed(&twister, 5489);
    for (int i = 1; i < 10000; i++)
        twister_word(&twister);
    assert_number(twister_word(&twister), 4123659995);
}
