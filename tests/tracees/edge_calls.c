/*
 * edge_calls <SCRIPT: makes the calls of a script from tests/edges. None of them runs: the tracer
 * is to inject their results, and a filter refuses each in case it does not.
 */
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tests/edges/script.h"
#include "tests/tracees/refusal.h"

int main(void)
{
    static bool warm[1024];
    struct stat status;
    if (fstat(0, &status) != 0)
        return 1;
    const char *next = mmap((void *)0x30000000, status.st_size, PROT_READ, MAP_PRIVATE, 0, 0);
    char *arena = mmap((void *)ARENA, ARENA_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (next == MAP_FAILED || arena == MAP_FAILED || refuse_all(38))
        return 1;
    for (const char *end = next + status.st_size; next < end;) {
        struct scripted_call call;
        memcpy(&call, next, sizeof call);
        next += sizeof call;
        for (int i = 0; !warm[call.number] && i < WARM_UP_CALLS; i++)
            syscall(call.number, 0L, 0L, 0L, 0L, 0L, 0L);
        warm[call.number] = true;
        memset(arena, 0, ARENA_SIZE);
        memcpy(arena + ARENA_SIZE - call.size, next, call.size);
        next += call.size;
        const uint64_t *r = call.registers;
        syscall(call.number, (long)r[0], (long)r[1], (long)r[2], (long)r[3], (long)r[4],
                (long)r[5]);
    }
    _exit(0);
}
