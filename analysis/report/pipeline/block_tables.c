#include "analysis/report/pipeline/block_tables.h"

#include <inttypes.h>

#include "stctrace/output_file.h"

/* `variant` is a policy, a reference_kind or unused. */
typedef void table_writer(FILE *stream, const struct block_results *results, size_t variant);

static void write_cache(FILE *stream, const struct block_results *results, size_t unused)
{
    (void)unused;
    const struct block_answers *answers = &results->answers;
    fputs("policy,cache_blocks,references,misses,hit_ratio,cache_bytes,share_of_blocks,estimated,"
          "error\n",
          stream);
    for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
        for (size_t i = 0; i < results->cache.rows.count; i++) {
            const struct cache_row *row = &results->cache.rows.items[i];
            if (!row->listed || !has_policy(results->options->policies, policy))
                continue;
            fprintf(
                stream, "%s,%" PRIu64 ",%" PRIu64 ",%" PRIu32 ",%.6f,%" PRIu64 ",%.6f,%d,%.6f\n",
                policies[policy]->name, row->blocks, answers->references, row->misses[policy],
                1 - row->misses[policy] / (double)answers->references,
                row->blocks * answers->block_size, (double)row->blocks / (double)answers->distinct,
                has_policy(row->estimated, policy), row->errors[policy]);
        }
    }
}

static void write_count(FILE *stream, const struct block_results *results, uint32_t block,
                        enum reference_kind kind, bool ranked, uint64_t *index)
{
    static const char *const operations[REFERENCE_KINDS] = {"total", "read", "write"};
    const struct block_statistics *statistics = results->statistics[kind];
    uint32_t count = statistics->counts ? statistics->counts[block] : 0;
    if (!count)
        return;
    fprintf(stream, "%" PRIu64 ",%" PRIu32 ",%" PRIu32 ",%s", (*index)++, block, count,
            operations[kind]);
    if (ranked) {
        const struct tier *tier = tier_of_count(statistics, count);
        double rank = tier->above + (tier->blocks + 1) / 2.0;
        fprintf(stream, ",%.1f,%.15g,%.15g", rank, (double)count / statistics->references,
                rank / statistics->distinct);
    }
    fputc('\n', stream);
}

static void write_counts(FILE *stream, const struct block_results *results, size_t ranked)
{
    fprintf(stream, ",blocknum,count,operation%s\n", ranked ? ",op_rank,op_pcnt,op_pcnt_rank" : "");
    uint64_t index = 0;
    for (uint32_t block = 0; block < results->answers.distinct; block++) {
        write_count(stream, results, block, READ_REFERENCES, ranked, &index);
        write_count(stream, results, block, WRITE_REFERENCES, ranked, &index);
    }
    for (uint32_t block = 0; block < results->answers.distinct; block++)
        write_count(stream, results, block, ALL_REFERENCES, ranked, &index);
}

static void write_simulation(FILE *stream, const struct block_results *results, size_t policy)
{
    const struct block_statistics *all = results->statistics[ALL_REFERENCES];
    fputs("fault_cnt,ref_cnt,cache_size,block_num\n", stream);
    for (int percent = 10; all->references && percent < 100; percent += 10) {
        uint64_t size = size_in_blocks((struct size_request){.percent = percent}, all->distinct);
        fprintf(stream, "%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu32 "\n",
                find_cache_row(&results->cache, size)->misses[policy], all->references, size,
                all->distinct);
    }
}

/* These documents grow with the trace, so they are streamed rather than built. */
static void write_array(FILE *stream, const uint32_t *numbers, uint32_t first, uint32_t count)
{
    fputc('[', stream);
    for (uint32_t i = 0; i < count; i++)
        fprintf(stream, i ? ",%" PRIu32 : "%" PRIu32, numbers[first + i]);
    fputc(']', stream);
}

static void end_estimator(FILE *stream, const uint32_t *ranks, uint32_t count)
{
    while (count && !ranks[count - 1])
        count--;
    fputs(",\n\"ref_cnt\":", stream);
    write_array(stream, ranks, 0, count);
    fputs("}\n", stream);
}

static void write_recency(FILE *stream, const struct block_results *results, size_t kind)
{
    const struct block_statistics *statistics = results->statistics[kind];
    fputs("{\"block_rank\":", stream);
    write_array(stream, statistics->recency_order, 0, statistics->distinct);
    end_estimator(stream, statistics->recency, statistics->distinct);
}

static void write_frequency(FILE *stream, const struct block_results *results, size_t kind)
{
    const struct block_statistics *statistics = results->statistics[kind];
    uint32_t *order = blocks_by_popularity(statistics);
    fputs("{\"block_rank\":{", stream);
    for (size_t i = statistics->tiers.count; i--;) {
        const struct tier *tier = &statistics->tiers.items[i];
        fprintf(stream, "\"%" PRIu32 "\":", tier->count);
        write_array(stream, order, tier->above, tier->blocks);
        fputs(i ? "," : "", stream);
    }
    fputc('}', stream);
    free(order);
    end_estimator(stream, statistics->frequency, statistics->distinct);
}

static bool write_table(const struct block_results *results, const char *name, table_writer *writer,
                        size_t variant, struct failure *failure)
{
    struct output_file file;
    if (!output_open(&file, results->options->given->folder, name, failure))
        return false;
    writer(file.stream, results, variant);
    return output_commit(&file, failure);
}

static bool write_pipeline_tables(const struct block_results *results, struct failure *failure)
{
    static const char *const kinds[REFERENCE_KINDS] = {"all", "read", "write"};
    char name[64];
    bool written = write_table(results, "blkdf1.csv", write_counts, false, failure) &&
                   write_table(results, "blkdf2.csv", write_counts, true, failure);
    for (size_t policy = 0; written && policy < POLICY_COUNT; policy++) {
        snprintf(name, sizeof name, "blkdf3-%s_buffer_simulation.csv", policies[policy]->name);
        if (has_policy(results->options->policies, policy))
            written = write_table(results, name, write_simulation, policy, failure);
    }
    for (size_t kind = 0; written && kind < REFERENCE_KINDS; kind++) {
        snprintf(name, sizeof name, "blkdf4-recency_estimator_simulation-%s.json", kinds[kind]);
        written = write_table(results, name, write_recency, kind, failure);
        snprintf(name, sizeof name, "blkdf4-frequency_estimator_simulation-%s.json", kinds[kind]);
        written = written && write_table(results, name, write_frequency, kind, failure);
    }
    return written;
}

bool write_block_tables(const struct block_results *results, struct failure *failure)
{
    const struct analysis_options *given = results->options->given;
    return write_table(results, "cache.csv", write_cache, 0, failure) &&
           (!given->tables || write_pipeline_tables(results, failure));
}
