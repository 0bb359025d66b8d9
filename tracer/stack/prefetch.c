#include "tracer/stack/prefetch.h"

#include <limits.h>
#include <sys/uio.h>

#include "tracer/proc/page_cache.h"

enum { CHUNK_SIZE = 512, MOST_CHUNKS = IOV_MAX };

struct chunk {
    uint64_t number;
    bool used;
};

struct prefetcher {
    pid_t tid;
    struct map by_number;
    size_t count;
    struct chunk chunks[MOST_CHUNKS];
    char bytes[MOST_CHUNKS][CHUNK_SIZE];
    struct iovec ranges[MOST_CHUNKS];
};

struct prefetcher *prefetcher_create(void)
{
    return allocate(1, sizeof(struct prefetcher));
}

void prefetcher_destroy(struct prefetcher *memory)
{
    if (memory)
        map_free(&memory->by_number);
    free(memory);
}

static struct chunk *add_chunk(struct prefetcher *memory, uint64_t number)
{
    struct chunk *chunk = &memory->chunks[memory->count++];
    *chunk = (struct chunk){.number = number};
    map_put(&memory->by_number, number, chunk);
    return chunk;
}

static void forget_chunks(struct prefetcher *memory)
{
    while (memory->count)
        map_remove(&memory->by_number, memory->chunks[--memory->count].number);
}

void prefetch_begin(struct prefetcher *memory, pid_t tid, const struct prefetch_plan *plan)
{
    memory->tid = tid;
    forget_chunks(memory);
    if (!plan->count || avoiding_fuse_faults())
        return;
    size_t ranges = 0;
    for (size_t i = 0; i < plan->count; i++) {
        if (i == 0 || plan->items[i] != plan->items[i - 1] + 1)
            memory->ranges[ranges++] =
                (struct iovec){(void *)(uintptr_t)(plan->items[i] * CHUNK_SIZE), 0};
        memory->ranges[ranges - 1].iov_len += CHUNK_SIZE;
    }
    /* It stops at the first range that is no longer mapped. The rest is then fetched on demand. */
    struct iovec here = {memory->bytes, plan->count * CHUNK_SIZE};
    ssize_t fetched = process_vm_readv(tid, &here, 1, memory->ranges, ranges, 0);
    for (ssize_t i = 0; i < fetched / CHUNK_SIZE; i++)
        add_chunk(memory, plan->items[i]);
}

static int compare_numbers(const void *left, const void *right)
{
    return descending(*(const uint64_t *)right, *(const uint64_t *)left);
}

void prefetch_end(const struct prefetcher *memory, struct prefetch_plan *plan)
{
    bool in_order = true;
    plan->count = 0;
    for (size_t i = 0; i < memory->count; i++) {
        if (!memory->chunks[i].used)
            continue;
        in_order &= !plan->count || plan->items[plan->count - 1] < memory->chunks[i].number;
        ARRAY_PUSH(*plan, memory->chunks[i].number);
    }
    if (!in_order)
        ARRAY_SORT(*plan, compare_numbers);
}

static const char *fetch(struct prefetcher *memory, uint64_t number)
{
    struct chunk *chunk = map_get(&memory->by_number, number);
    if (!chunk) {
        if (memory->count == MOST_CHUNKS)
            forget_chunks(memory);
        if (!read_task_memory(memory->tid, number * CHUNK_SIZE, memory->bytes[memory->count],
                              CHUNK_SIZE))
            return NULL;
        chunk = add_chunk(memory, number);
    }
    chunk->used = true;
    return memory->bytes[chunk - memory->chunks];
}

bool prefetch_read(struct prefetcher *memory, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const char *chunk = fetch(memory, (address + done) / CHUNK_SIZE);
        if (!chunk)
            return false;
        size_t start = (address + done) % CHUNK_SIZE, part = MIN(CHUNK_SIZE - start, size - done);
        memcpy((char *)bytes + done, chunk + start, part);
        done += part;
    }
    return true;
}

uint64_t prefetch_number(struct prefetcher *memory, uint64_t address, size_t size)
{
    uint64_t number = 0;
    return prefetch_read(memory, address, &number, size) ? number : 0;
}
