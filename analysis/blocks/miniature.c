#include "analysis/blocks/miniature.h"

#include <assert.h>
#include <xxhash.h>

#include "analysis/blocks/block_table.h"

enum { CLUSTER = 8, TOLERATED_EXCESS = 2 };
enum { WIDTH_IN_REACHES = 8, MIN_WINDOW = 64, MIN_WINDOWS = 8 };

struct members {
    uint64_t *bits; /* By block. */
    uint64_t references, blocks;
};

struct miniature_source miniature_source_create(struct references *whole,
                                                const struct block_statistics *statistics,
                                                uint32_t length)
{
    uint32_t clusters = (whole->distinct - 1) / CLUSTER + 1;
    struct block_statistics clustered = {.counts = allocate(clusters, sizeof(uint32_t))};
    for (uint32_t block = 0; block < whole->distinct; block++)
        clustered.counts[block / CLUSTER] += statistics->counts[block];
    measure_popularity(&clustered, clusters);
    uint32_t *by_popularity = blocks_by_popularity(&clustered);
    free(clustered.tiers.items);
    return (struct miniature_source){whole,    statistics,       length,
                                     clusters, clustered.counts, by_popularity};
}

void miniature_source_free(struct miniature_source *source)
{
    free(source->cluster_counts);
    free(source->by_popularity);
}

static uint32_t pick_cluster(const struct miniature_source *source, uint32_t first, uint32_t stride,
                             uint32_t draw)
{
    uint64_t offset =
        XXH3_64bits(&first, sizeof first) % stride + draw * (stride / MINIATURE_DRAWS);
    uint32_t cluster = source->by_popularity[first + offset % stride];
    /* One that would fill the sample by itself gives way to the least of its neighbours. */
    if (source->cluster_counts[cluster] > source->length / 2)
        return source->by_popularity[first + stride - 1 - draw % stride];
    return cluster;
}

static struct members choose_members(const struct miniature_source *source, uint32_t stride,
                                     uint32_t draw)
{
    uint32_t distinct = source->whole->distinct;
    struct members members = {.bits = allocate(distinct / 64 + 1, sizeof *members.bits)};
    for (uint32_t first = 0; first + stride <= source->clusters; first += stride) {
        uint32_t cluster = pick_cluster(source, first, stride, draw);
        members.references += source->cluster_counts[cluster];
        for (uint32_t block = cluster * CLUSTER; block < distinct && block / CLUSTER == cluster;
             block++) {
            members.bits[block / 64] |= UINT64_C(1) << block % 64;
            members.blocks++;
        }
    }
    return members;
}

/* How far back in the sample nine in ten of a small cache's hits reach. */
static uint32_t usual_reach(const struct block_statistics *statistics, uint32_t stride)
{
    uint64_t hits = 0, nearer = 0;
    uint32_t rank = 0;
    for (uint32_t i = 0; i < 3 * MIN_SCALED_CAPACITY * stride && i < statistics->distinct; i++)
        hits += statistics->recency[i];
    while (10 * nearer < 9 * hits)
        nearer += statistics->recency[rank++];
    return rank / stride;
}

/* Many windows follow a program's phases; each must still be long beside what it cuts through. */
static uint64_t count_windows(const struct miniature_source *source, uint32_t stride)
{
    uint32_t width = MIN_WINDOW + WIDTH_IN_REACHES * usual_reach(source->statistics, stride);
    return MAX(source->length / width, MIN_WINDOWS);
}

static void copy_members(struct miniature *miniature, struct word_reader *reader,
                         const uint64_t *members, struct block_table *numbers)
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
                *number = ++miniature->references.distinct;
            word_store_add(&miniature->references.words, *number - 1);
            miniature->first_touches += (reader->words[i] & FIRST_TOUCH) != 0;
        }
    }
}

void miniature_draw(struct miniature *miniature, const struct miniature_source *source,
                    uint32_t stride, uint32_t draw)
{
    struct members members = choose_members(source, stride, draw);
    assert(stride && members.references);
    struct block_table numbers = {0};
    struct word_reader reader = word_reader_of(&source->whole->words, false);
    miniature->references.words.folder = source->whole->words.folder;
    if (stride >= MINIATURE_DRAWS &&
        members.references <= (uint64_t)TOLERATED_EXCESS * source->length) {
        copy_members(miniature, &reader, members.bits, &numbers);
    } else {
        uint64_t all = reader.end, windows = count_windows(source, stride);
        uint64_t parts = windows * MINIATURE_DRAWS, part = all / parts;
        uint64_t width = MIN(all * source->length / members.references / windows, part);
        for (uint64_t window = draw; window < parts; window += MINIATURE_DRAWS) {
            /* Anywhere in its part, so as not to fall in step with a loop. */
            reader.first =
                window * all / parts + XXH3_64bits(&window, sizeof window) % (part - width + 1);
            reader.end = reader.first + width;
            copy_members(miniature, &reader, members.bits, &numbers);
        }
    }
    uint32_t repeats = reference_count(&miniature->references) - miniature->first_touches;
    if (repeats)
        miniature->weight = (double)(members.references - members.blocks) / repeats *
                            source->whole->distinct / (double)members.blocks;
    references_find_next_uses(&miniature->references, &miniature->next_uses);
    block_table_free(&numbers);
    free(members.bits);
}

void miniature_free(struct miniature *miniature)
{
    word_store_free(&miniature->references.words);
    word_store_free(&miniature->next_uses);
}
