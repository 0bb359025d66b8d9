/* Takes accesses in. This part runs on the tracer's thread, so it only numbers and stores. */
#include "analysis/blocks/block_study.h"

/* A cell of the table of numbers holds these beside the block's number. */
enum { WAS_READ = MAX_BLOCKS, WAS_WRITTEN = MAX_BLOCKS << 1 };

/* Scattered blocks take a group each. This many keep the table to a gibibyte. */
enum { MAX_GROUPS = 12000000 };

struct block_study *block_study_create(const struct analysis_options *options,
                                       struct failure *failure)
{
    struct block_study *study = allocate(1, sizeof *study);
    if (!study_options_parse(&study->options, options, failure)) {
        block_study_destroy(study);
        return NULL;
    }
    study->block_shift = __builtin_ctzll(study->options.block_size);
    study->references.words.folder = options->folder;
    return study;
}

void block_study_destroy(struct block_study *study)
{
    if (!study)
        return;
    free(study->options.sizes.items);
    block_table_free(&study->numbers);
    word_store_free(&study->references.words);
    free(study->times.marks.items);
    free(study->runs.items);
    free(study->files.items);
    free(study);
}

static uint32_t number_new_block(struct block_study *study, uint32_t file)
{
    if (!study->runs.count || study->runs.items[study->runs.count - 1].file != file)
        ARRAY_PUSH(study->runs, (struct file_run){study->references.distinct, file});
    return study->references.distinct++;
}

static bool is_full(const struct block_study *study)
{
    return study->references.distinct == MAX_BLOCKS || study->numbers.count == MAX_GROUPS ||
           reference_count(&study->references) == MAX_REFERENCES;
}

static inline void add_reference(struct block_study *study, uint32_t file,
                                 struct file_blocks *totals, uint64_t index, bool write)
{
    uint32_t *cell = block_table_cell(&study->numbers, file, index);
    uint32_t use = write ? WAS_WRITTEN : WAS_READ, flags = (uint32_t)write << WRITE_SHIFT;
    if (!(*cell & use)) {
        if (!*cell) {
            *cell = number_new_block(study, file);
            totals->distinct++;
            flags |= FIRST_TOUCH;
        }
        *cell |= use;
        ++*(write ? &totals->distinct_written : &totals->distinct_read);
    }
    word_store_add(&study->references.words, reference_block(*cell) | flags);
}

__attribute__((flatten)) uint64_t block_study_add(struct block_study *study,
                                                  const struct block_access *access)
{
    if (!access->length)
        return 0;
    if (study->waiting_count)
        block_study_settle(study);
    uint64_t last_byte;
    bool wraps = __builtin_add_overflow(access->offset, access->length - 1, &last_byte);
    uint64_t first = access->offset >> study->block_shift, taken = 0;
    uint64_t count = (last_byte >> study->block_shift) - first + 1;
    if (wraps || count > MAX_BLOCKS_PER_ACCESS) {
        study->oversized_accesses++;
        return 0;
    }
    if (access->file >= study->files.capacity)
        ARRAY_RESERVE(study->files, (size_t)access->file + 1);
    struct file_blocks *totals = &study->files.items[access->file];
    if (!is_full(study))
        time_marks_note(&study->times, access->time, reference_count(&study->references));
    for (; taken < count && !is_full(study); taken++)
        add_reference(study, access->file, totals, first + taken, access->write);
    *(access->write ? &totals->write_references : &totals->read_references) += taken;
    study->write_references += access->write ? (uint32_t)taken : 0;
    study->page_references += access->first_touch ? taken : 0;
    study->dropped_references += count - taken;
    return taken;
}

__attribute__((flatten, noinline)) void block_study_settle(struct block_study *study)
{
    for (size_t i = 0; i < study->waiting_count; i++) {
        if (is_full(study))
            study->dropped_references++;
        else
            add_reference(study, NO_FILE, &study->bare, study->waiting[i], false);
    }
    study->waiting_count = 0;
}

void block_study_add_bare(struct block_study *study, uint64_t block)
{
    block_table_prefetch(&study->numbers, NO_FILE, block);
    study->waiting[study->waiting_count++] = block;
    if (study->waiting_count == COUNT_OF(study->waiting))
        block_study_settle(study);
}

uint32_t block_study_number(struct block_study *study, uint32_t file, uint64_t index)
{
    return reference_block(*block_table_cell(&study->numbers, file, index));
}

struct file_blocks block_study_file(const struct block_study *study, uint32_t file)
{
    return file < study->files.capacity ? study->files.items[file] : (struct file_blocks){0};
}

uint32_t block_study_file_of(const struct block_study *study, uint32_t block)
{
    size_t after;
    BINARY_SEARCH(after, study->runs.count, study->runs.items[after].first_block <= block);
    return study->runs.items[after ? after - 1 : 0].file;
}
