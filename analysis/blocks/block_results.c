/* The second pass: runs every statistic over the stored references, and words the answers. */
#include "analysis/blocks/block_results.h"

#include "analysis/blocks/parallel.h"
#include "stctrace/units.h"

/* Longest first, so that the cores finish together. */
enum job {
    JOB_RECENCY,
    JOB_FREQUENCY = JOB_RECENCY + REFERENCE_KINDS,
    JOB_MAP_BY_TIME = JOB_FREQUENCY + REFERENCE_KINDS,
    JOB_MAP_BY_POSITION,
    JOB_WORKING_SET,
    JOB_COUNT
};

static bool is_alias(const struct block_results *results, enum reference_kind kind)
{
    return kind != ALL_REFERENCES &&
           results->statistics[kind] == results->statistics[ALL_REFERENCES];
}

static void run_job(void *context, size_t job)
{
    struct block_results *results = context;
    struct block_study *study = results->study;
    bool timed = study->times.latest > 0;
    if (job < JOB_MAP_BY_TIME) {
        enum reference_kind kind = job % REFERENCE_KINDS;
        if (is_alias(results, kind) || !results->statistics[kind]->references)
            return;
        if (job < JOB_FREQUENCY)
            measure_recency(results->statistics[kind], &study->references, kind,
                            study->options.given->tables);
        else
            measure_frequency(results->statistics[kind], &study->references, kind);
    } else if (job == JOB_MAP_BY_POSITION) {
        access_map_draw(&results->by_position, study, false);
    } else if (job == JOB_WORKING_SET) {
        working_set_measure(&results->working_set, study, timed);
    } else if (timed) {
        access_map_draw(&results->by_time, study, true);
    }
}

static void create_statistics(struct block_results *results, const struct block_study *study)
{
    uint32_t all = reference_count(&study->references);
    uint32_t counts[REFERENCE_KINDS] = {[ALL_REFERENCES] = all,
                                        [READ_REFERENCES] = all - study->write_references,
                                        [WRITE_REFERENCES] = study->write_references};
    for (int kind = 0; kind < REFERENCE_KINDS; kind++) {
        bool alias = kind != ALL_REFERENCES && counts[kind] == all;
        results->statistics[kind] = alias ? results->statistics[ALL_REFERENCES]
                                          : allocate(1, sizeof(struct block_statistics));
        results->statistics[kind]->references = counts[kind];
    }
}

static void word_warning(struct block_answers *answers, const struct block_study *study)
{
    int length = 0;
    if (study->oversized_accesses)
        length = snprintf(answers->warning, sizeof answers->warning,
                          "the block statistics leave out %s access%s of more than %s each%s",
                          human_count(study->oversized_accesses).text,
                          study->oversized_accesses == 1 ? "" : "es",
                          human_bytes(MAX_BLOCKS_PER_ACCESS * answers->block_size).text,
                          study->dropped_references ? "; " : "");
    if (study->dropped_references)
        snprintf(answers->warning + length, sizeof answers->warning - (size_t)length,
                 "the block statistics reached their limit and leave out the last %s references; "
                 "a larger --blocksize takes in more",
                 human_count(study->dropped_references).text);
}

static void answer(struct block_results *results, const struct block_study *study)
{
    const struct block_statistics *all = results->statistics[ALL_REFERENCES];
    results->answers = (struct block_answers){
        .block_size = study->options.block_size,
        .references = all->references,
        .read_references = results->statistics[READ_REFERENCES]->references,
        .write_references = results->statistics[WRITE_REFERENCES]->references,
        .distinct = all->distinct,
        .distinct_read = results->statistics[READ_REFERENCES]->distinct,
        .distinct_written = results->statistics[WRITE_REFERENCES]->distinct,
        .zipf_exponent = all->zipf.exponent,
        .zipf_quality = all->zipf.quality,
        .peak_working_set = results->working_set.peak,
    };
    if (all->references)
        results->answers.top_tenth_share = share_of_top(all, 0.1);
    judge_cache(results);
    word_warning(&results->answers, study);
}

static bool measure(struct block_study *study, struct block_results *results,
                    struct failure *failure)
{
    struct references *references = &study->references;
    if (!word_store_check(&references->words, failure))
        return false;
    run_in_parallel(run_job, results, JOB_COUNT, reference_count(references), references->distinct);
    return word_store_check(&references->words, failure) &&
           sizing_run(&results->cache, references, results->statistics[ALL_REFERENCES],
                      &study->options, failure);
}

struct block_results *block_study_compute(struct block_study *study, struct failure *failure)
{
    struct block_results *results = allocate(1, sizeof *results);
    results->study = study;
    results->options = &study->options;
    block_study_settle(study);
    create_statistics(results, study);
    if (reference_count(&study->references) && !measure(study, results, failure)) {
        block_results_destroy(results);
        return NULL;
    }
    answer(results, study);
    return results;
}

void block_results_destroy(struct block_results *results)
{
    if (!results)
        return;
    for (int kind = REFERENCE_KINDS - 1; kind >= 0; kind--)
        if (!is_alias(results, (enum reference_kind)kind))
            block_statistics_destroy(results->statistics[kind]);
    free(results->by_time.cells);
    free(results->by_position.cells);
    free(results->cache.rows.items);
    free(results);
}
