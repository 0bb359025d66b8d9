#include "tracer/proc/page_cache.h"

#include <string.h>
#include <sys/uio.h>

bool read_task_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size}, there = {(void *)(uintptr_t)address, size};
    return process_vm_readv(tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

void page_cache_begin(struct page_cache *cache, pid_t tid)
{
    cache->tid = tid;
    memset(cache->tags, 0, sizeof cache->tags);
}

static const char *fetch(struct page_cache *cache, uint64_t number)
{
    size_t slot = number % CACHED_PAGES;
    if (cache->tags[slot] != number + 1) {
        bool fetched = read_task_memory(cache->tid, number * CACHED_PAGE_SIZE, cache->pages[slot],
                                        CACHED_PAGE_SIZE);
        cache->tags[slot] = fetched ? number + 1 : 0;
    }
    return cache->tags[slot] ? cache->pages[slot] : NULL;
}

bool page_cache_read(struct page_cache *cache, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const char *page = fetch(cache, (address + done) / CACHED_PAGE_SIZE);
        if (!page)
            return false;
        size_t start = (address + done) % CACHED_PAGE_SIZE, part = CACHED_PAGE_SIZE - start;
        if (part > size - done)
            part = size - done;
        memcpy((char *)bytes + done, page + start, part);
        done += part;
    }
    return true;
}

bool page_cache_word(struct page_cache *cache, uint64_t address, size_t size, uint64_t *word)
{
    *word = 0;
    return page_cache_read(cache, address, word, size);
}
