#include "tracer/proc/page_cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/proc/mappings.h"

static bool avoids_fuse;

void avoid_fuse_faults(void)
{
    avoids_fuse = true;
}

bool avoiding_fuse_faults(void)
{
    return avoids_fuse;
}

size_t readable_without_waiting(pid_t tid, uint64_t address, size_t size)
{
    int pages = avoids_fuse ? open(proc_path(tid, "pagemap").text, O_RDONLY | O_CLOEXEC) : -1;
    if (pages < 0)
        return size;
    uint64_t page = (uint64_t)getpagesize(), at = address, entry;
    struct buffer text = {0};
    for (struct proc_mapping mapping; at - address < size; at = (at / page + 1) * page)
        if (pread(pages, &entry, sizeof entry, (off_t)(at / page * sizeof entry)) != sizeof entry ||
            (!(entry >> 63) && proc_find_mapping(tid, at, &mapping, &text) &&
             proc_filesystem(tid, mapping.device) == FUSE_SUPER_MAGIC))
            break;
    buffer_free(&text);
    close(pages);
    return at - address < size ? at - address : size;
}

bool read_task_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    if (readable_without_waiting(tid, address, size) < size)
        return false;
    struct iovec here = {bytes, size}, there = {(void *)(uintptr_t)address, size};
    return process_vm_readv(tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

void page_cache_begin(struct page_cache *cache, pid_t tid)
{
    cache->tid = tid;
    memset(cache->tags, 0, sizeof cache->tags);
}

static bool fill_symbolic(char *page, uint64_t address)
{
    for (uint64_t at = 0; at < CACHED_PAGE_SIZE; at += sizeof at)
        memcpy(page + at, &(uint64_t){(address + at) | SYMBOLIC_CONTENT}, sizeof at);
    return true;
}

static const char *fetch(struct page_cache *cache, uint64_t number)
{
    size_t slot = number % CACHED_PAGES;
    if (cache->tags[slot] != number + 1) {
        uint64_t address = number * CACHED_PAGE_SIZE;
        bool fetched =
            cache->tid ? read_task_memory(cache->tid, address, cache->pages[slot], CACHED_PAGE_SIZE)
                       : fill_symbolic(cache->pages[slot], address);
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
