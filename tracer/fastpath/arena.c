/* The memory that the tracer shares with a program and with the processes that it forks. */
#include "tracer/fastpath/state.h"
#include "tracer/proc/procfs.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { PAGE = 4096, MOST_LARGE_BLOCKS = 32 };

static const uint32_t block_sizes[BLOCK_KINDS] = {
    [BLOCK_SPACE] = PAGE,
    [BLOCK_GATE] = GATE_SIZE,
    [BLOCK_LANE] = PAGE + SMALL_RING + MAX_CALL_RECORDS,
    [BLOCK_LARGE] = LARGE_RING + MAX_CALL_RECORDS,
};

/* Sealed, since a file that shrank would make the tracer fault. */
struct shared_arena *shared_arena_open(pid_t tid, int fd, uint64_t address)
{
    int ours = open(proc_numbered_path(tid, "fd", fd).text, O_RDWR | O_CLOEXEC);
    if (ours < 0)
        return NULL;
    void *memory = MAP_FAILED;
    if (ftruncate(ours, ARENA_SIZE) == 0 &&
        fcntl(ours, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        memory = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, ours, 0);
    close(ours);
    if (memory == MAP_FAILED)
        return NULL;
    struct shared_arena *arena = allocate(1, sizeof *arena);
    *arena = (struct shared_arena){.users = 1, .memory = memory, .address = address};
    return arena;
}

void shared_arena_release(struct fastpath *fastpath, struct shared_arena *arena)
{
    if (--arena->users == 0)
        ARRAY_PUSH(fastpath->retired, arena);
}

void arenas_free_retired(struct fastpath *fastpath)
{
    while (fastpath->retired.count) {
        struct shared_arena *arena = fastpath->retired.items[--fastpath->retired.count];
        munmap(arena->memory, ARENA_SIZE);
        for (enum block_kind kind = 0; kind < BLOCK_KINDS; kind++)
            free(arena->spare[kind].items);
        free(arena);
    }
}

void *block_take(struct shared_arena *arena, enum block_kind kind)
{
    if (arena->spare[kind].count)
        return arena->memory + arena->spare[kind].items[--arena->spare[kind].count];
    if (block_sizes[kind] > ARENA_SIZE - arena->used ||
        (kind == BLOCK_LARGE && arena->large_blocks == MOST_LARGE_BLOCKS))
        return NULL;
    arena->large_blocks += kind == BLOCK_LARGE;
    arena->used += block_sizes[kind];
    return arena->memory + arena->used - block_sizes[kind];
}

void block_give_back(struct shared_arena *arena, enum block_kind kind, const void *block)
{
    if (block)
        ARRAY_PUSH(arena->spare[kind], block_offset(arena, block));
}
