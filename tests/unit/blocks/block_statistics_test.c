#include <math.h>

#include "stctrace/clock.h"
#include "tests/support/block_traces.h"
#include "tests/support/shell.h"

static const struct analysis_options lru_only = {.policies = "lru", .tables = true};

enum { RANGE = 300, LENGTH = 40000 };

static bool is_write(size_t position)
{
    return position % 7 < 2;
}

static void check_estimators(struct block_study *study, const struct block_statistics *statistics,
                             const uint32_t *trace, enum reference_kind kind)
{
    uint32_t stack[RANGE], depth = 0, counts[RANGE] = {0};
    uint32_t recency[RANGE] = {0}, frequency[RANGE] = {0};
    for (size_t i = 0; i < LENGTH; i++) {
        if (kind != ALL_REFERENCES && is_write(i) != (kind == WRITE_REFERENCES))
            continue;
        uint32_t block = block_study_number(study, 1, trace[i]), position = 0, ahead = 0;
        while (position < depth && stack[position] != block)
            position++;
        for (size_t other = 0; other < RANGE; other++)
            ahead += counts[other] > counts[block];
        if (counts[block]++) {
            recency[position]++;
            frequency[ahead]++;
        } else {
            depth++;
        }
        memmove(stack + 1, stack, position * sizeof *stack);
        stack[0] = block;
    }
    assert_number(statistics->distinct, depth);
    cr_assert_arr_eq(statistics->recency, recency, depth * sizeof *recency);
    cr_assert_arr_eq(statistics->frequency, frequency, depth * sizeof *frequency);
    cr_assert_arr_eq(statistics->recency_order, stack, depth * sizeof *stack);
    cr_assert_arr_eq(statistics->counts, counts, depth * sizeof *counts);
}

Test(block_statistics, estimators_match_their_definitions)
{
    for (int shape = 0; shape < TRACE_SHAPES; shape++) {
        uint32_t *trace = make_trace(shape, LENGTH, RANGE, 1);
        struct block_study *study = study_of(&lru_only, NULL, 0);
        for (size_t i = 0; i < LENGTH; i++)
            add_access(study, 0, 1, is_write(i), trace[i] * 4096, 1);
        struct block_results *results = must_compute(study);
        for (int kind = 0; kind < REFERENCE_KINDS; kind++)
            check_estimators(study, results->statistics[kind], trace, kind);
        block_results_destroy(results);
        block_study_destroy(study);
        free(trace);
    }
}

Test(block_statistics, frequency_ranks_very_high_counts)
{
    enum { ROUNDS = 300000 };
    struct block_study *study = study_of(&lru_only, NULL, 0);
    for (int i = 0; i < 3 * ROUNDS; i++)
        block_study_add_bare(study, i % 3);
    struct block_results *results = must_compute(study);
    for (int rank = 0; rank < 3; rank++)
        assert_number(results->statistics[ALL_REFERENCES]->frequency[rank], ROUNDS - 1);
    block_results_destroy(results);
    block_study_destroy(study);
}

Test(block_statistics, zipf_fit_recovers_the_exponent)
{
    struct block_study *study = study_of(&lru_only, NULL, 0);
    long top_tenth = 0, all = 0;
    for (int rank = 500; rank; rank--) {
        long count = lround(5000 / pow(rank, 0.8));
        all += count;
        top_tenth += rank <= 50 ? count : 0;
        while (count--)
            block_study_add_bare(study, rank);
    }
    struct block_results *results = must_compute(study);
    cr_assert_float_eq(results->answers.zipf_exponent, 0.8, 0.005);
    cr_assert_gt(results->answers.zipf_quality, 0.999);
    cr_assert_float_eq(results->answers.top_tenth_share, (double)top_tenth / (double)all, 1e-9);
    block_results_destroy(results);
    block_study_destroy(study);
}

Test(block_statistics, map_and_working_set_follow_the_clock)
{
    struct block_study *study = study_of(&lru_only, NULL, 0);
    for (int i = 0; i < 100000; i++) /* More than there can be marks. */
        add_access(study, i * 4 * MILLISECOND / 10, 3, false, i % 10 * 4096, 1);
    add_access(study, 100 * SECOND, 9, true, 0, 30 * 4096);
    struct block_results *results = must_compute(study);

    const struct working_set *set = &results->working_set;
    assert_number(set->in_window[39], 10);
    assert_number(set->in_window[41], 0);
    assert_number(set->in_window[99], 30);
    assert_number(set->so_far[99], 40);
    assert_number(set->peak, 30);

    const struct access_map *map = &results->by_time;
    uint32_t reads = 0;
    assert_number(map->rows, 40);
    for (uint32_t i = 0; i < map->columns * map->rows; i++) {
        const struct map_cell *cell = &map->cells[i];
        reads += cell->references[0];
        assert_number(cell->references[1], i >= map->columns * 40 - 30);
        for (int write = 0; write < 2; write++) {
            if (!cell->references[write])
                continue;
            assert_number(cell->blocks[write], i % 40);
            assert_number(cell->files[write], i % 40 < 10 ? 3 : 9);
        }
    }
    assert_number(reads, 100000);
    block_results_destroy(results);
    block_study_destroy(study);
}
