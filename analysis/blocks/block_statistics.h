/* Popularity, recency and frequency, over the reads, the writes or all of a reference string. */
#pragma once

#include "analysis/blocks/references.h"

enum reference_kind { ALL_REFERENCES, READ_REFERENCES, WRITE_REFERENCES, REFERENCE_KINDS };

/* The blocks that have one count. They hold the ranks from `above` + 1 to `above` + `blocks`. */
struct tier {
    uint32_t count, blocks, above;
};

/* count = scale / rank^exponent. All zeros if there are too few ranks, or all counts are equal. */
struct zipf_fit {
    double scale, exponent, quality;
};

/* The arrays are NULL if there are no references. Ranks start at 1, and are kept at rank - 1. */
struct block_statistics {
    uint32_t references, distinct;
    uint32_t *counts;         /* By block number. */
    ARRAY(struct tier) tiers; /* The highest count first. */
    struct zipf_fit zipf;
    uint32_t *recency, *frequency; /* The re-references at each of `distinct` ranks. */
    uint32_t *recency_order;       /* If asked for: the blocks, the most recent first. */
};

/* These two fill different fields, so they may run at once. The second includes popularity. */
void measure_recency(struct block_statistics *statistics, struct references *references,
                     enum reference_kind kind, bool keep_order);
void measure_frequency(struct block_statistics *statistics, struct references *references,
                       enum reference_kind kind);

/* Sets `distinct`, `tiers` and `zipf` from the counts of `blocks` blocks. */
void measure_popularity(struct block_statistics *statistics, uint32_t blocks);

/* Some block must have this count. */
const struct tier *tier_of_count(const struct block_statistics *statistics, uint32_t count);

const struct tier *tier_of_rank(const struct block_statistics *statistics, uint32_t rank);

/* The `distinct` blocks by falling count, and by number among equals. To be freed. */
uint32_t *blocks_by_popularity(const struct block_statistics *statistics);

/* The share of the references that goes to the busiest `share` of the blocks. */
double share_of_top(const struct block_statistics *statistics, double share);

void block_statistics_destroy(struct block_statistics *statistics);

/* Leaves in the reader the numbers of the next blocks that `kind` takes in; there may be none. */
static inline bool read_blocks_of_kind(struct word_reader *reader, enum reference_kind kind)
{
    if (!word_reader_next(reader))
        return false;
    if (kind == ALL_REFERENCES) {
        for (size_t i = 0; i < WORDS_PER_READ; i++)
            reader->words[i] = reference_block(reader->words[i]);
        return true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < reader->count; i++) {
        uint32_t word = reader->words[i];
        reader->words[kept] = reference_block(word);
        kept += reference_is_write(word) == (kind == WRITE_REFERENCES);
    }
    reader->count = kept;
    return true;
}
