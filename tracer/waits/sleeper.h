/* One sleeping thread: its call, and for how long it has not run. */
#pragma once

#include <sys/types.h>

#include "stctrace/map.h"
#include "stctrace/syscall.h"

struct sleeper {
    pid_t tid, pid;
    char state;
    bool in_call; /* Otherwise it sleeps in a page fault, or /proc will not say. */
    bool was_restarted;
    enum abi abi;
    enum call_id call;
    uint64_t registers[MAX_ARGUMENTS];
    uint64_t switches;    /* How often it has gone to sleep. */
    int64_t seen_at;      /* By CLOCK_MONOTONIC. */
    int64_t asleep_since; /* The same, or 0 if the kernel does not tell. It is never too early. */
};

/* How each CPU's clock lies to CLOCK_MONOTONIC. All zeros is empty. */
struct cpu_clocks {
    struct map offsets;
};

/* False if the thread is running, or gone. */
bool sleeper_read(pid_t tid, struct cpu_clocks *clocks, struct sleeper *sleeper);
void cpu_clocks_free(struct cpu_clocks *clocks);
