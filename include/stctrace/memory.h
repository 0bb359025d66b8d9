/* Allocation that does not return on failure, and growable arrays. */
#pragma once

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN and MAX. */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define MEMORY_ADVICE                                                                              \
    "trace with --record FILE alone, which needs little, and replay that where there is more"

/* Jumps to this thread's rescue if it has one. Otherwise says so, and exits with status 1. */
_Noreturn void out_of_memory(void);
extern _Thread_local jmp_buf *memory_rescue;

static inline __attribute__((returns_nonnull)) void *must_exist(void *allocation)
{
    if (!allocation)
        out_of_memory();
    return allocation;
}

/* Zeroed. */
static inline void *allocate(size_t count, size_t size)
{
    return must_exist(calloc(count ? count : 1, size));
}

static inline void *reallocate(void *old, size_t count, size_t size)
{
    return must_exist(reallocarray(old, count ? count : 1, size));
}

static inline char *copy_string(const char *text)
{
    return must_exist(strdup(text));
}

static inline void *array_reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
    if (items && wanted <= *capacity)
        return items;
    size_t old = items ? *capacity : 0;
    *capacity = wanted > 2 * old + 4 ? wanted : 2 * old + 4;
    items = reallocate(items, *capacity, size);
    memset((char *)items + old * size, 0, (*capacity - old) * size);
    return items;
}

/* A growable array. All zeros is empty; free(array.items) ends it. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

struct text_list {
    const char **items;
    size_t count, capacity;
};

/* Sets `index` to the first from 0 to `count` for which `comes_before`, a test of it, is false. */
#define BINARY_SEARCH(index, count, comes_before)                                                  \
    do {                                                                                           \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (count); low_ < high_;) {                                              \
            (index) = low_ + (high_ - low_) / 2;                                                   \
            if (comes_before)                                                                      \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        (index) = low_;                                                                            \
    } while (0)

/* Makes room for `wanted` items. Room that is new is zeroed. */
#define ARRAY_RESERVE(array, wanted)                                                               \
    ((array).items =                                                                               \
         array_reserve((array).items, &(array).capacity, (wanted), sizeof *(array).items))

#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, (array).count + 1), (array).items[(array).count++] = (__VA_ARGS__))

#define ARRAY_SORT(array, compare)                                                                 \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

/* For comparison functions: the larger comes first. */
static inline int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}
