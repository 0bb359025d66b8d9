/*
 * The frequency estimator: at each re-reference, how many blocks have a higher count so far. A
 * count that goes from N to N + 1 changes that number for N alone, so a table of them is kept in
 * constant time. The few blocks whose counts pass the table's end are kept in a sorted array.
 */
#include "analysis/blocks/block_statistics.h"

enum { TABLE_COUNTS = 1 << 18 };

struct count_ranks {
    uint32_t *above;       /* By count, below TABLE_COUNTS. */
    ARRAY(uint32_t) heavy; /* Every count from TABLE_COUNTS up, falling. */
};

static uint32_t raise_heavy(struct count_ranks *table, uint32_t count)
{
    size_t low;
    BINARY_SEARCH(low, table->heavy.count, table->heavy.items[low] > count);
    table->heavy.items[low]++;
    return (uint32_t)low;
}

/* Returns how many blocks were ahead of one with this count. */
static uint32_t raise_count(struct count_ranks *table, uint32_t count)
{
    if (count >= TABLE_COUNTS)
        return raise_heavy(table, count);
    if (count == TABLE_COUNTS - 1)
        ARRAY_PUSH(table->heavy, TABLE_COUNTS);
    return table->above[count]++;
}

void measure_frequency(struct block_statistics *statistics, struct references *references,
                       enum reference_kind kind)
{
    uint32_t *counts = statistics->counts = allocate(references->distinct, sizeof *counts);
    uint32_t *ranks = statistics->frequency = allocate(references->distinct, sizeof *ranks);
    struct count_ranks table = {.above = allocate(TABLE_COUNTS, sizeof *table.above)};
    ARRAY_RESERVE(table.heavy, 1);
    struct word_reader reader = word_reader_of(&references->words, false);
    while (read_blocks_of_kind(&reader, kind)) {
        /* Two loops, so that no step waits for the cache miss of the one before. */
        uint32_t before[WORDS_PER_READ];
        size_t repeated = 0;
        for (size_t i = 0; i < reader.count; i++) {
            before[repeated] = counts[reader.words[i]]++;
            repeated += before[repeated] > 0;
        }
        for (size_t i = 0; i < repeated; i++)
            ranks[raise_count(&table, before[i])]++;
    }
    free(table.above);
    free(table.heavy.items);
    measure_popularity(statistics, references->distinct);
}
