/*
 * The names of generated code, from the /tmp/perf-PID.map that a JIT compiler writes for perf. Each
 * line is "START SIZE NAME", in hexadecimal, and overrules those before it.
 */
#pragma once

#include <sys/stat.h>

#include "stctrace/arena.h"

struct perf_symbol {
    uint64_t start, end;
    const char *name;
};

/* All zeros is a map that has not been looked for. */
struct perf_map {
    pid_t own_pid; /* In the process's own namespace. */
    uid_t owner;
    int64_t not_before; /* A file from before this time is a former process's. */

    bool exists;
    struct stat version;
    uint64_t consumed, last_line_size, last_line_hash;
    void *symbols; /* A tree for tsearch, of ranges that do not overlap. */
    struct arena names;
};

/* Takes in what has been written since the last time, and returns whether there was any. */
bool perf_map_refresh(struct perf_map *map, pid_t pid, pid_t tid);

/* NULL if no line covers the address. */
const char *perf_map_find(const struct perf_map *map, uint64_t address);

void perf_map_free(struct perf_map *map);
