#include "analysis/blocks/references.h"

void references_find_next_uses(struct references *references, struct word_store *next_uses)
{
    uint32_t *upcoming = reallocate(NULL, references->distinct, sizeof *upcoming);
    memset(upcoming, 0xff, references->distinct * sizeof *upcoming);
    next_uses->folder = references->words.folder;
    uint32_t position = reference_count(references);
    struct word_reader reader = word_reader_of(&references->words, true);
    while (word_reader_next(&reader)) {
        for (size_t i = 0; i < reader.count; i++) {
            uint32_t block = reference_block(reader.words[i]);
            word_store_add(next_uses, upcoming[block]);
            upcoming[block] = --position;
        }
    }
    free(upcoming);
}
