#include "analysis/blocks/word_store.h"

#include <errno.h>
#include <unistd.h>

#include "stctrace/output_file.h"

static void spill(struct word_store *store)
{
    if (!store->scratch)
        store->scratch = scratch_open(store->folder, &store->write_failure);
    if (store->scratch && (fwrite(store->tail.items, sizeof(uint32_t), store->tail.count,
                                  store->scratch) != store->tail.count ||
                           fflush(store->scratch) != 0)) {
        failure_set(&store->write_failure, "cannot store the block references in %s: %m",
                    store->folder ? store->folder : "$TMPDIR");
        fclose(store->scratch); /* Gives the room back to the traced program. */
        store->scratch = NULL;
    }
}

void word_store_make_room(struct word_store *store)
{
    if (store->tail.capacity < WORDS_IN_MEMORY) {
        store->tail.capacity = store->tail.capacity ? 4 * store->tail.capacity : 1024;
        store->tail.items = reallocate(store->tail.items, store->tail.capacity, sizeof(uint32_t));
        return;
    }
    if (!failed(&store->write_failure))
        spill(store);
    store->spilled += store->tail.count;
    store->tail.count = 0;
}

bool word_store_check(const struct word_store *store, struct failure *failure)
{
    if (!failure_forward(failure, &store->write_failure))
        return false;
    errno = store->read_error;
    return !errno || FAIL(failure, "cannot read the stored block references: %m");
}

void word_store_free(struct word_store *store)
{
    if (store->scratch)
        fclose(store->scratch);
    free(store->tail.items);
}

static bool read_words(struct word_store *store, uint64_t first, size_t count, uint32_t *words)
{
    size_t from_file = 0;
    if (first < store->spilled) {
        if (!store->scratch)
            return false;
        from_file = MIN(store->spilled - first, count);
        size_t size = from_file * sizeof *words;
        ssize_t got = pread(fileno(store->scratch), words, size, (off_t)(first * sizeof *words));
        if (got != (ssize_t)size) {
            store->read_error = got < 0 ? errno : EIO;
            return false;
        }
    }
    if (from_file < count)
        memcpy(words + from_file, store->tail.items + (first + from_file - store->spilled),
               (count - from_file) * sizeof *words);
    return true;
}

static void reverse(uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t word = words[i];
        words[i] = words[count - 1 - i];
        words[count - 1 - i] = word;
    }
}

bool word_reader_next(struct word_reader *reader)
{
    size_t count = MIN(reader->end - reader->first, WORDS_PER_READ);
    uint64_t first = reader->backwards ? reader->end - count : reader->first;
    if (!count || !read_words(reader->store, first, count, reader->words))
        return false;
    reader->count = count;
    if (reader->backwards) {
        reverse(reader->words, count);
        reader->end -= count;
    } else {
        reader->first += count;
    }
    return true;
}
