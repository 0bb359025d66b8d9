/*
 * LRU stack positions in one pass. Each reference takes the next slot of a tape and leaves a hole
 * where its block was, so a block's position is the slots since its own, less the holes among them.
 * The holes are counted in a 16-way tree, with no branches. A full tape is squeezed.
 */
#include "analysis/blocks/block_statistics.h"

enum { FAN_SHIFT = 4, FAN = 1 << FAN_SHIFT, MAX_LEVELS = 6, SLOTS_PER_BLOCK = 8, LOOKAHEAD = 16 };

struct tape {
    uint32_t *slot_of; /* By block. Slot 0 is for those not yet seen. */
    uint64_t *holes;
    /* For each word of `holes`, and each node above: the holes under its later siblings. */
    uint32_t *later[MAX_LEVELS];
    int depth;
    uint32_t blocks, length, used;
};

static size_t level_length(const struct tape *tape, int level)
{
    return ((tape->length / 64 >> FAN_SHIFT * level) / FAN + 1) * FAN;
}

static void start_tape(struct tape *tape)
{
    tape->holes = allocate(tape->length / 64 + 1, sizeof *tape->holes);
    for (tape->depth = 0; tape->length / 64 >> FAN_SHIFT * tape->depth; tape->depth++)
        tape->later[tape->depth] = allocate(level_length(tape, tape->depth), sizeof(uint32_t));
}

static void end_tape(struct tape *tape)
{
    free(tape->holes);
    for (int level = 0; level < tape->depth; level++)
        free(tape->later[level]);
}

/* The builtin is a call unless the build is for a particular processor. */
static inline uint32_t count_bits(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + (word >> 2 & 0x3333333333333333U);
    return (uint32_t)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56);
}

/* How many blocks were used since the one in `slot`. */
static inline uint32_t blocks_after(const struct tape *tape, uint32_t slot)
{
    uint32_t holes = count_bits(tape->holes[slot / 64] >> slot % 64), node = slot / 64;
    for (int level = 0; level < tape->depth; level++, node /= FAN)
        holes += tape->later[level][node];
    return tape->used - slot - holes;
}

static inline void make_hole(struct tape *tape, uint32_t slot)
{
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    static const uint32_t ones_then_zeros[2 * FAN] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                      1, 1, 1, 1, 1, 1, 1, 1};
    uint32_t node = slot / 64;
    tape->holes[node] |= UINT64_C(1) << slot % 64;
    for (int level = 0; level < tape->depth; level++, node /= FAN) {
        four *siblings = (four *)&tape->later[level][node - node % FAN];
        const four *earlier = (const four *)&ones_then_zeros[FAN - node % FAN];
        siblings[0] += earlier[0];
        siblings[1] += earlier[1];
        siblings[2] += earlier[2];
        siblings[3] += earlier[3];
    }
}

static void squeeze(struct tape *tape, uint32_t seen)
{
    for (uint32_t block = 0; block < tape->blocks; block++)
        if (tape->slot_of[block])
            tape->slot_of[block] = seen - blocks_after(tape, tape->slot_of[block]);
    tape->used = seen;
    end_tape(tape);
    start_tape(tape);
}

/* Returns how many of the blocks were new. */
static uint32_t rank_blocks(struct tape *shared, const struct word_reader *reader, uint32_t *ranks)
{
    struct tape tape = *shared;
    uint32_t found[WORDS_PER_READ], repeats = 0, fresh = 0;
    size_t count = 0;
    for (size_t i = 0; i < reader->count; i++) {
        __builtin_prefetch(
            &tape.slot_of[reader->words[(i + LOOKAHEAD) % WORDS_PER_READ] % MAX_BLOCKS]);
        uint32_t *slot = &tape.slot_of[reader->words[i]];
        if (!*slot) {
            fresh++;
        } else if (*slot == tape.used) {
            repeats++;
            continue;
        } else {
            found[count++] = blocks_after(&tape, *slot);
            make_hole(&tape, *slot);
        }
        *slot = ++tape.used;
    }
    /* Apart from the loop above, these cache misses overlap. */
    for (size_t i = 0; i < count; i++)
        ranks[found[i]]++;
    ranks[0] += repeats;
    shared->used = tape.used;
    return fresh;
}

void measure_recency(struct block_statistics *statistics, struct references *references,
                     enum reference_kind kind, bool keep_order)
{
    uint32_t blocks = references->distinct, seen = 0;
    struct tape tape = {
        .slot_of = allocate(blocks, sizeof *tape.slot_of),
        .blocks = blocks,
        .length = MIN(SLOTS_PER_BLOCK * blocks, statistics->references) + 2 * WORDS_PER_READ,
    };
    start_tape(&tape);
    statistics->recency = allocate(blocks, sizeof *statistics->recency);
    struct word_reader reader = word_reader_of(&references->words, false);
    while (read_blocks_of_kind(&reader, kind)) {
        if (tape.used + reader.count >= tape.length)
            squeeze(&tape, seen);
        seen += rank_blocks(&tape, &reader, statistics->recency);
    }
    if (keep_order) {
        statistics->recency_order = allocate(seen, sizeof *statistics->recency_order);
        for (uint32_t block = 0; block < blocks; block++)
            if (tape.slot_of[block])
                statistics->recency_order[blocks_after(&tape, tape.slot_of[block])] = block;
    }
    end_tape(&tape);
    free(tape.slot_of);
}
