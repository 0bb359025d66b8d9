#include <signal.h>
#include <sys/resource.h>

#include "analysis/report/pipeline/block_tables.h"
#include "analysis/report/reference_export.h"
#include "stctrace/clock.h"
#include "tests/support/block_traces.h"
#include "tests/support/shell.h"

TestSuite(block_study, .init = enter_scratch, .fini = leave_scratch);

static const struct analysis_options here = {
    .folder = ".", .policies = "lru,fifo,opt", .tables = true};

Test(block_study, numbers_blocks_by_first_touch)
{
    struct block_study *study = study_of(&here, NULL, 0);
    add_access(study, 0, 5, false, 4095, 2);
    add_access(study, 0, 2, true, UINT64_C(1) << 62, 4096);
    add_access(study, 0, 5, true, 4096, 4097);
    add_access(study, 0, 5, false, 0, 1);
    add_access(study, 0, 5, false, 1 << 20, 0);
    assert_number(block_study_number(study, 5, 1), 1);
    assert_number(block_study_number(study, 2, UINT64_C(1) << 50), 2);
    assert_number(block_study_number(study, 5, 2), 3);
    struct file_blocks totals = block_study_file(study, 5), expected = {3, 2, 3, 2, 2};
    cr_assert_arr_eq(&totals, &expected, sizeof totals);
    assert_number(block_study_file(study, 1000).distinct, 0);
    block_study_destroy(study);
}

Test(block_study, says_what_it_left_out)
{
    struct block_study *study = study_of(&here, NULL, 0);
    for (int i = 0; i < 1000000; i++)
        add_access(study, 0, 0, false, 0, UINT64_C(1) << 40);
    add_access(study, 0, 0, false, UINT64_MAX, 2);
    add_access(study, 0, 0, false, 0, 1);
    struct block_results *results = must_compute(study);
    assert_number(results->answers.references, 1);
    assert_contains(results->answers.warning, "1,000,001 accesses of more than 64 GiB");
    block_results_destroy(results);
    block_study_destroy(study);
}

static void read_in_passes(struct block_study *study, int passes)
{
    while (passes--)
        add_access(study, 0, 0, false, 0, 1000 * 4096);
}

Test(block_study, spills_to_disk_and_goes_on_after_a_result)
{
    static const struct analysis_options options = {
        .folder = ".", .policies = "opt", .cache_sizes = "999", .exact = true};
    struct block_study *study = study_of(&options, NULL, 0);
    read_in_passes(study, 2);
    block_results_destroy(must_compute(study));
    read_in_passes(study, 4498);
    cr_assert(study->references.words.spilled);
    struct block_results *results = must_compute(study);
    assert_number(results->statistics[ALL_REFERENCES]->recency[999], 4499000);
    /* One block short of a loop, OPT misses once in every 999 references. */
    assert_number(results->cache.rows.items[0].misses[POLICY_opt], 1000 + 4499000 / 999);
    block_results_destroy(results);
    block_study_destroy(study);
    cr_assert_str_eq(must_run("ls -A | grep stctrace || true").out, "");
}

Test(block_study, fails_clearly_when_it_cannot_spill)
{
    struct block_study *study = study_of(&here, NULL, 0);
    signal(SIGXFSZ, SIG_IGN);
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    read_in_passes(study, 4500);
    struct failure failure = {0};
    cr_assert_null(block_study_compute(study, &failure));
    cr_assert_str_eq(failure.message, "cannot store the block references in .: File too large");
    block_study_destroy(study);
}

Test(block_study, refuses_bad_options)
{
    static const struct {
        struct analysis_options options;
        const char *message;
    } cases[] = {
        {{.block_size = "3000"}, "power of two"},
        {{.block_size = "256"}, "power of two"},
        {{.policies = "lru,magic"}, "no policy 'magic'; choose from lru, lfu"},
        {{.policies = ""}, "no policy ''"},
        {{.cache_sizes = "0"}, "less than one block"},
        {{.cache_sizes = "1KiB"}, "less than one block"},
        {{.cache_sizes = "10,,20"}, "'' is not a size"},
        {{.cache_sizes = "-5"}, "not a size"},
        {{.cache_sizes = "101%"}, "at most 100%"},
        {{.cache_sizes = "1.2.3%"}, "a share is"},
        {{.figures = "gif"}, "png, svg or pdf"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct failure failure = {0};
        cr_assert_null(block_study_create(&cases[i].options, &failure));
        assert_contains(failure.message, cases[i].message);
    }
}

/* Reads 0 1 2, writes 1, reads 0 1. */
static struct block_study *small_study(const struct analysis_options *options)
{
    struct block_study *study = study_of(options, NULL, 0);
    add_access(study, 0, 0, false, 0, 3 * 4096);
    add_access(study, SECOND, 0, true, 4096, 10);
    add_access(study, 5 * SECOND / 2, 0, false, 4000, 200);
    return study;
}

static void write_small_study(const struct analysis_options *options)
{
    struct block_study *study = small_study(options);
    struct block_results *results = must_compute(study);
    cr_assert(write_block_tables(results, &(struct failure){0}));
    block_results_destroy(results);
    block_study_destroy(study);
}

Test(block_study, lists_just_the_sizes_asked_for)
{
    write_small_study(&(struct analysis_options){
        .folder = ".", .policies = "lru", .cache_sizes = "1MiB,2,100%,8K", .tables = true});
    must_run("grep '^policy,cache_blocks,references,misses,hit_ratio,cache_bytes,' cache.csv");
    cr_assert_str_eq(
        csv_columns("cache.csv", "policy cache_blocks references misses hit_ratio cache_bytes"),
        "lru,2,6,4,0.333333,8192\n"
        "lru,3,6,3,0.500000,12288\n"
        "lru,256,6,3,0.500000,1048576\n");
}

Test(block_study, writes_the_tables_of_the_python_pipeline)
{
    write_small_study(&here);
    cr_assert_str_eq(read_text("blkdf1.csv"), ",blocknum,count,operation\n0,0,2,read\n1,1,2,read\n"
                                              "2,1,1,write\n3,2,1,read\n4,0,2,total\n5,1,3,total\n"
                                              "6,2,1,total\n");
    assert_contains(read_text("blkdf2.csv"), "\n1,1,2,read,1.5,0.4,0.5\n");
    assert_number(count_lines(read_text("blkdf3-opt_buffer_simulation.csv")), 10);
    assert_contains(read_text("blkdf3-fifo_buffer_simulation.csv"), "\n5,6,2,3\n3,6,3,3\n");
    cr_assert_str_eq(read_text("blkdf4-recency_estimator_simulation-all.json"),
                     "{\"block_rank\":[1,0,2],\n\"ref_cnt\":[0,2,1]}\n");
    cr_assert_str_eq(read_text("blkdf4-frequency_estimator_simulation-read.json"),
                     "{\"block_rank\":{\"1\":[2],\"2\":[0,1]},\n\"ref_cnt\":[1,1]}\n");
    cr_assert_str_eq(read_text("blkdf4-frequency_estimator_simulation-write.json"),
                     "{\"block_rank\":{\"1\":[1]},\n\"ref_cnt\":[]}\n");
}

Test(block_study, exports_references_with_their_next_use)
{
    struct block_study *study = small_study(&here);
    FILE *stream = fopen("refs", "we");
    cr_assert(references_export(study, stream, &(struct failure){0}));
    fclose(stream);
    block_study_destroy(study);
    cr_assert_str_eq(must_run("od -An -v -td4 -w24 refs | tr -s ' '").out,
                     " 0 0 0 4096 5 0\n 0 1 0 4096 4 0\n 0 2 0 4096 -1 -1\n"
                     " 1 1 0 4096 6 0\n 2 0 0 4096 -1 -1\n 2 1 0 4096 -1 -1\n");
}
