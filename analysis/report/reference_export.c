/* --export-refs: libCacheSim's oracleGeneral layout. */
#include <endian.h>

#include "analysis/blocks/block_study.h"
#include "analysis/report/reference_export.h"
#include "stctrace/clock.h"

/* Little-endian. */
struct __attribute__((packed)) oracle_record {
    uint32_t second;
    uint64_t block;
    uint32_t size;
    uint64_t next_use; /* The number of the block's next record, counted from 1; or -1. */
};

static void write_records(struct block_study *study, struct word_store *next_uses, FILE *stream)
{
    const struct time_mark *marks = study->times.marks.items;
    struct word_reader blocks = word_reader_of(&study->references.words, false);
    struct word_reader uses = word_reader_of(next_uses, true);
    uint32_t position = 0, second = 0, mark = 0;
    while (!ferror(stream) && word_reader_next(&blocks) && word_reader_next(&uses)) {
        for (size_t i = 0; i < blocks.count; i++, position++) {
            for (; mark < study->times.marks.count && marks[mark].position <= position; mark++)
                second = (uint32_t)(marks[mark].time / SECOND);
            struct oracle_record record = {
                htole32(second),
                htole64(reference_block(blocks.words[i])),
                htole32((uint32_t)study->options.block_size),
                htole64(uses.words[i] == UINT32_MAX ? UINT64_MAX : uses.words[i] + UINT64_C(1)),
            };
            fwrite(&record, sizeof record, 1, stream);
        }
    }
}

bool references_export(struct block_study *study, FILE *stream, struct failure *failure)
{
    struct word_store next_uses = {0};
    block_study_settle(study);
    references_find_next_uses(&study->references, &next_uses);
    write_records(study, &next_uses, stream);
    bool whole = word_store_check(&study->references.words, failure) &&
                 word_store_check(&next_uses, failure);
    word_store_free(&next_uses);
    return whole;
}
