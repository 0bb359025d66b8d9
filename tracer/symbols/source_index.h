/* From an address to its source line and the functions that were inlined there, by DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "tracer/symbols/binary.h"

struct source_index;

/* The strings last as long as the index. Each may be NULL, and the line 0. */
struct source_place {
    const char *function; /* Mangled, where the language does that. */
    const char *folder;   /* What `file` starts from, if it is relative. */
    const char *file;
    int line;
    uint64_t entry; /* Of the function that is not inlined; 0 if it has several parts. */
};

/* NULL if the binary has no DWARF. Close the index before the binary. */
struct source_index *source_index_open(const struct binary *binary);
void source_index_close(struct source_index *index);

Dwarf *source_index_dwarf(const struct source_index *index);

/* The real function comes first, and then each one inlined in the one before. Returns how many. */
size_t source_index_find(struct source_index *index, uint64_t address, struct source_place *places,
                         size_t room);
