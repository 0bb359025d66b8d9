/* The memory of a stopped task, fetched a page at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { CACHED_PAGE_SIZE = 4096, CACHED_PAGES = 8 };

struct page_cache {
    pid_t tid;
    uint64_t tags[CACHED_PAGES]; /* The page's number plus one, or 0. */
    char pages[CACHED_PAGES][CACHED_PAGE_SIZE];
};

/* The memory of task 0 is symbolic: each word holds its own address, with this bit set. */
#define SYMBOLIC_CONTENT (UINT64_C(1) << 62)

/* Forgets everything: the task has run since. */
void page_cache_begin(struct page_cache *cache, pid_t tid);

bool page_cache_read(struct page_cache *cache, uint64_t address, void *bytes, size_t size);

/* A little-endian word of up to eight bytes. */
bool page_cache_word(struct page_cache *cache, uint64_t address, size_t size, uint64_t *word);

/* With no cache. */
bool read_task_memory(pid_t tid, uint64_t address, void *bytes, size_t size);

/*
 * From now on, pages of FUSE files that are not present count as unreadable. A traced task may be
 * their server, and could not supply them while the tracer waits.
 */
void avoid_fuse_faults(void);
bool avoiding_fuse_faults(void);
size_t readable_without_waiting(pid_t tid, uint64_t address, size_t size);
