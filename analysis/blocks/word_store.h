/* A long sequence of 32-bit words. The latest are in memory, and the rest in a scratch file. */
#pragma once

#include <stdatomic.h>

#include "stctrace/failure.h"
#include "stctrace/memory.h"

enum { WORDS_IN_MEMORY = 1 << 22, WORDS_PER_READ = 4096 };

/* All zeros is empty. Any number of threads may read it while none adds. */
struct word_store {
    const char *folder; /* For the scratch file; NULL is $TMPDIR. */
    ARRAY(uint32_t) tail;
    FILE *scratch;
    uint64_t spilled;
    struct failure write_failure;
    atomic_int read_error;
};

void word_store_make_room(struct word_store *store);

static inline void word_store_add(struct word_store *store, uint32_t word)
{
    if (store->tail.count == store->tail.capacity)
        word_store_make_room(store);
    store->tail.items[store->tail.count++] = word;
}

static inline uint64_t word_store_count(const struct word_store *store)
{
    return store->spilled + store->tail.count;
}

/* False if a word was ever lost, going in or coming out. */
bool word_store_check(const struct word_store *store, struct failure *failure);

void word_store_free(struct word_store *store);

/* Set the first three fields, and call word_reader_next() until it returns false. */
struct word_reader {
    struct word_store *store;
    uint64_t first, end; /* The positions that are still to be read. */
    bool backwards;
    size_t count;
    uint32_t words[WORDS_PER_READ];
};

bool word_reader_next(struct word_reader *reader);

static inline struct word_reader word_reader_of(struct word_store *store, bool backwards)
{
    return (struct word_reader){
        .store = store, .end = word_store_count(store), .backwards = backwards};
}
