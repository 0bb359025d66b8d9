/* Which module is where in one address space. It reads /proc only when it meets a new address. */
#pragma once

#include "tracer/symbols/modules.h"

struct code_region {
    struct proc_mapping mapping; /* It owns the name. */
    struct module *module;       /* NULL until a stack has passed through it. */
};

/* All zeros is a map that knows nothing yet. */
struct code_map {
    ARRAY(struct code_region) regions; /* The executable mappings, in order. */
    bool current;                      /* No call has mapped anything since they were read. */
    unsigned misses_to_ignore, patience;
};

/*
 * NULL if there is no code at the address. A guessed one is often no address at all, and seldom
 * worth reading /proc for. The result lasts until the next call.
 */
const struct code_region *code_map_find(struct code_map *map, struct modules *modules, pid_t tid,
                                        uint64_t address, bool guessed);

/* Whether a file of this name, in any folder, is among the code that is known. */
bool code_map_has_file(const struct code_map *map, const char *name);

/* Returns whether there was any code in the range. */
bool code_map_forget(struct code_map *map, struct modules *modules, uint64_t address,
                     uint64_t length);
void code_map_free(struct code_map *map, struct modules *modules);
