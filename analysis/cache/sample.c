#include "analysis/cache/sample.h"

#include <xxhash.h>

#include "analysis/blocks/block_table.h"

enum { WINDOWS = 4, TOLERATED_EXCESS = 2 };

struct members {
    uint64_t *bits;
    uint64_t references, blocks;
};

static uint32_t pick_rank(const struct sample_plan *plan, uint32_t group)
{
    uint32_t first = group * plan->stride;
    uint32_t offset = (uint32_t)(XXH3_64bits(&group, sizeof group) % plan->stride);
    uint32_t rank = first + (offset + plan->draw * (plan->stride / SAMPLE_DRAWS)) % plan->stride;
    /* A block that would fill the sample by itself gives way to the least of its group. */
    uint32_t least = first + plan->stride - 1 - plan->draw % plan->stride;
    if (least < plan->whole->distinct && plan->counts[plan->by_popularity[rank]] > plan->length / 2)
        return least;
    return rank;
}

static struct members choose_members(const struct sample_plan *plan)
{
    uint32_t distinct = plan->whole->distinct;
    struct members members = {.bits = allocate(distinct / 64 + 1, sizeof *members.bits)};
    for (uint32_t group = 0; (group + 1) * plan->stride <= distinct; group++) {
        uint32_t block = plan->by_popularity[pick_rank(plan, group)];
        members.bits[block / 64] |= UINT64_C(1) << block % 64;
        members.references += plan->counts[block];
        members.blocks++;
    }
    return members;
}

static void copy_members(struct sample *sample, struct word_reader *reader, const uint64_t *members,
                         struct block_table *numbers)
{
    while (word_reader_next(reader)) {
        size_t kept = 0;
        for (size_t i = 0; i < reader->count; i++) {
            uint32_t word = reader->words[kept] = reader->words[i];
            kept += members[reference_block(word) / 64] >> word % 64 & 1;
        }
        for (size_t i = 0; i < kept; i++) {
            uint32_t *number = block_table_cell(numbers, 0, reference_block(reader->words[i]));
            if (!*number)
                *number = ++sample->references.distinct;
            word_store_add(&sample->references.words, *number - 1);
            sample->first_touches += (reader->words[i] & FIRST_TOUCH) != 0;
        }
    }
}

void sample_draw(struct sample *sample, const struct sample_plan *plan)
{
    struct members members = choose_members(plan);
    struct block_table numbers = {0};
    struct word_reader reader = word_reader_of(&plan->whole->words, false);
    sample->references.words.folder = plan->whole->words.folder;
    if (plan->stride >= SAMPLE_DRAWS &&
        members.references <= (uint64_t)TOLERATED_EXCESS * plan->length) {
        copy_members(sample, &reader, members.bits, &numbers);
    } else {
        uint64_t part = reader.end / WINDOWS / SAMPLE_DRAWS;
        uint64_t width = reader.end * plan->length / members.references / WINDOWS;
        width = width < part ? width : part;
        for (uint64_t window = 0; window < WINDOWS; window++) {
            reader.first = (window * SAMPLE_DRAWS + plan->draw) * part + (part - width) / 2;
            reader.end = reader.first + width;
            copy_members(sample, &reader, members.bits, &numbers);
        }
    }
    uint32_t repeats = reference_count(&sample->references) - sample->first_touches;
    if (repeats)
        sample->weight = (double)(members.references - members.blocks) / repeats *
                         plan->whole->distinct / (double)members.blocks;
    references_find_next_uses(&sample->references, &sample->next_uses);
    block_table_free(&numbers);
    free(members.bits);
}

void sample_free(struct sample *sample)
{
    word_store_free(&sample->references.words);
    word_store_free(&sample->next_uses);
}
