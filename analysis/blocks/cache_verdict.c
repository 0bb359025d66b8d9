/* What the references say about caches, and only as far as they support it. */
#include <math.h>

#include "analysis/blocks/block_results.h"
#include "stctrace/buffer.h"
#include "stctrace/units.h"

enum { MIN_REFERENCES = 1000, MIN_REPEATS = 500 };

/* In bytes. They do not bear on a bare list of blocks, whose size is arbitrary. */
enum { SMALLEST_CACHE_OF_NOTE = 1 << 20, SMALLEST_SAVING_OF_NOTE = 8 << 20 };

#define MIN_REPEATED_SHARE 0.1
#define LEAST_SHARE_SAID 0.01
#define MAX_PAGE_SHARE 0.01

/* Of the blocks, those that the last quarter of the references may add. A scan adds a quarter. */
#define MAX_LATE_SHARE 0.1

/* Growth is also harmless if it takes no more than this share of that quarter's references. */
#define MAX_LATE_MISSES 0.05

/* Hit ratios closer than this are a tie. An estimate's bias is not in its measured error. */
#define EXACT_MARGIN 0.01
#define ESTIMATE_MARGIN 0.02

/* To be worth naming, a policy has to do with this share of what LRU needs, or less. */
#define NOTABLE_SIZE 0.9

const char *cache_verdict_name(enum cache_verdict verdict)
{
    static const char *const names[] = {
        [CACHE_TOO_FEW_REFERENCES] = "too-few-references",
        [CACHE_FIRST_TOUCHES] = "first-touches",
        [CACHE_LITTLE_REUSE] = "little-reuse",
        [CACHE_STILL_GROWING] = "still-growing",
        [CACHE_TOO_SMALL_TO_MATTER] = "too-small-to-matter",
        [CACHE_SIZED] = "sized",
    };
    return names[verdict];
}

static double late_share(struct references *references)
{
    uint32_t count = reference_count(references), late = 0;
    struct word_reader reader = {.store = &references->words};
    reader.first = count - count / 4;
    reader.end = count;
    while (word_reader_next(&reader))
        for (size_t i = 0; i < reader.count; i++)
            late += !!(reader.words[i] & FIRST_TOUCH);
    return (double)late / references->distinct;
}

/* The same for the blocks that are used again, which a scan beside them does not add to. */
static double late_share_of_reused(struct references *references)
{
    uint32_t count = reference_count(references), position = 0, reused = 0, late = 0;
    bool *is_reused = allocate(references->distinct, sizeof *is_reused);
    struct word_reader reader = {.store = &references->words, .end = count};
    while (word_reader_next(&reader)) {
        for (size_t i = 0; i < reader.count; i++, position++) {
            bool *known = &is_reused[reference_block(reader.words[i])];
            if (reader.words[i] & FIRST_TOUCH || *known)
                continue;
            *known = true;
            reused++;
            late += position >= count - count / 4;
        }
    }
    free(is_reused);
    return reused ? (double)late / reused : 0;
}

/* Beyond the errors of both, and beyond what chance gives in so many misses. */
static bool beats(const struct cache_row *row, size_t policy, size_t other, double references)
{
    bool estimated = has_policy(row->estimated, policy) || has_policy(row->estimated, other);
    double margin =
        (estimated ? ESTIMATE_MARGIN : EXACT_MARGIN) + row->errors[policy] + row->errors[other];
    double lead = (double)row->misses[other] - row->misses[policy];
    return lead > margin * references && lead > 3 * sqrt(row->misses[other]);
}

/* Of those that tie for best, always the first: so the same program gets the same answer. */
static size_t choose_policy(const struct block_results *results, size_t *ties)
{
    const struct cache_results *cache = &results->cache;
    const struct cache_row *row = &cache->enough;
    double references = (double)results->answers.references;
    size_t chosen = POLICY_lru;
    if (!cache->compared || (double)row->blocks > NOTABLE_SIZE * cache->lru_enough)
        return chosen;
    for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
        if (!has_policy(results->options->policies, policy) || policies[policy]->clairvoyant ||
            !beats(row, policy, POLICY_lru, references) ||
            beats(row, cache->best_policy, policy, references))
            continue;
        if (chosen == POLICY_lru)
            chosen = policy;
        else
            ++*ties;
    }
    return chosen;
}

static enum cache_verdict find_verdict(const struct block_results *results, bool bare, double late)
{
    const struct block_answers *answers = &results->answers;
    uint64_t repeats = answers->references - answers->distinct;
    if (answers->references < MIN_REFERENCES)
        return CACHE_TOO_FEW_REFERENCES;
    if ((double)results->study->page_references > MAX_PAGE_SHARE * (double)answers->references)
        return CACHE_FIRST_TOUCHES;
    if (repeats < MIN_REPEATS || answers->best_hit_ratio < MIN_REPEATED_SHARE)
        return CACHE_LITTLE_REUSE;
    if (!bare && answers->lru_cache_blocks * answers->block_size < SMALLEST_CACHE_OF_NOTE)
        return CACHE_TOO_SMALL_TO_MATTER;
    double late_misses = late * (double)answers->distinct / ((double)answers->references / 4);
    if (late > MAX_LATE_SHARE && late_misses > MAX_LATE_MISSES &&
        late_share_of_reused(&results->study->references) > MAX_LATE_SHARE)
        return CACHE_STILL_GROWING;
    return !bare && repeats * answers->block_size < SMALLEST_SAVING_OF_NOTE
               ? CACHE_TOO_FEW_REFERENCES
               : CACHE_SIZED;
}

static void word_size(const struct block_answers *answers, size_t ties, struct buffer *text)
{
    buffer_format(
        text,
        "%s of cache under lru gets %d%% of the hits that any cache could, a hit ratio of %s.",
        human_bytes(answers->lru_cache_blocks * answers->block_size).text, ENOUGH_PERCENT,
        human_share(answers->best_hit_ratio * ENOUGH_PERCENT / 100).text);
    if (answers->policy == policies[POLICY_lru]->name)
        return;
    buffer_format(text, " %s needs only about %s", answers->policy,
                  human_bytes(answers->cache_blocks * answers->block_size).text);
    if (ties)
        buffer_format(text, ", as %s %zu other%s", ties == 1 ? "does" : "do", ties, plural(ties));
    buffer_add_byte(text, '.');
}

static void word_verdict(const struct block_answers *answers, size_t ties, double late,
                         struct buffer *text)
{
    switch (answers->verdict) {
    case CACHE_TOO_FEW_REFERENCES:
        buffer_add_string(text, answers->references
                                    ? "No verdict: too few blocks were read or written."
                                    : "No file I/O: no block was read or written, so there is "
                                      "nothing to cache.");
        break;
    case CACHE_FIRST_TOUCHES:
        buffer_add_string(text, "No verdict: of mapped pages, the trace shows only the first use.");
        break;
    case CACHE_LITTLE_REUSE:
        if (answers->policy && answers->best_hit_ratio < LEAST_SHARE_SAID)
            buffer_add_string(text, "No verdict: hardly any block was used twice");
        else if (answers->policy)
            buffer_format(text, "No verdict: only %s of the references came back to a block",
                          human_share(answers->best_hit_ratio).text);
        else
            buffer_add_string(text, "No verdict: no block was used twice");
        buffer_add_string(text, " within this trace.");
        break;
    case CACHE_STILL_GROWING:
        buffer_format(text,
                      "No verdict: the working set was still growing at %s; the last quarter of "
                      "the references added %s of it.",
                      human_bytes(answers->distinct * answers->block_size).text,
                      human_share(late).text);
        break;
    case CACHE_TOO_SMALL_TO_MATTER:
        buffer_format(text, "Its size hardly matters: nearly all reuse fits in %s.",
                      human_bytes(answers->lru_cache_blocks * answers->block_size).text);
        break;
    case CACHE_SIZED:
        word_size(answers, ties, text);
        break;
    }
}

static const char *caveat_for(const struct block_answers *answers)
{
    if (answers->verdict == CACHE_SIZED)
        return "That is on top of any cache in the program, whose hits a trace cannot see.";
    if (answers->read_references >= MIN_REFERENCES &&
        (answers->verdict == CACHE_LITTLE_REUSE || answers->verdict == CACHE_STILL_GROWING))
        return "If the program has a cache of its own, the trace saw only its misses, and over a "
               "longer run a larger one may still remove them.";
    return "";
}

void judge_cache(struct block_results *results)
{
    struct block_answers *answers = &results->answers;
    const struct cache_results *cache = &results->cache;
    double references = (double)answers->references, late = 0;
    size_t ties = 0;
    if (answers->references) {
        answers->best_hit_ratio = 1 - (double)answers->distinct / references;
        late = late_share(&results->study->references);
    }
    answers->lru_cache_blocks = cache->lru_enough;
    answers->estimated = cache->estimates > 0;
    answers->error = cache->largest_error;
    if (cache->enough.blocks) {
        size_t policy = choose_policy(results, &ties);
        answers->cache_blocks = cache->enough.blocks;
        answers->policy = policies[policy]->name;
        answers->hit_ratio = 1 - cache->enough.misses[policy] / references;
        answers->lru_hit_ratio = 1 - cache->enough.misses[POLICY_lru] / references;
    }
    if (answers->estimated)
        snprintf(answers->estimate_note, sizeof answers->estimate_note,
                 "All but lru and mru are estimates from samples (measured error in hit ratio: "
                 "%.2f points on average, %.2f at most); --exact samples nothing.",
                 100 * cache->mean_error, 100 * cache->largest_error);

    bool bare = results->study->bare.read_references;
    struct buffer text = {0};
    answers->verdict = find_verdict(results, bare, late);
    word_verdict(answers, ties, late, &text);
    snprintf(answers->sentence, sizeof answers->sentence, "%s", buffer_string(&text));
    snprintf(answers->caveat, sizeof answers->caveat, "%s", bare ? "" : caveat_for(answers));
    buffer_free(&text);
}
