/* A program or a library, as probes see it. Every address here is the file's own. */
#pragma once

#include "stctrace/map.h"
#include "stctrace/syscall.h"
#include "tracer/symbols/modules.h"

struct target {
    uint64_t address;
    bool indirect; /* The code there only picks the function. */
};

struct targets {
    struct target *items;
    size_t count, capacity;
};

struct code_file {
    struct module *module;
    const char *path;
    enum abi abi;
    uint64_t entry;
    bool stripped;
    bool may_load_code; /* It is able to load a library or start a program. */

    bool is_program;    /* Some process has been seen to run it. */
    struct map targets; /* Where each probe goes in it, by the probe's id. */
    struct targets jumps, catches;
};

struct code_files {
    struct modules *modules;
    struct map by_module;
};

/* Empty if it is not ELF, or is no longer loaded. */
static inline struct symbols symbols_of(const struct code_file *file)
{
    return file->module->binary ? binary_symbols(file->module->binary) : (struct symbols){0};
}

/* The caller releases the file's module. */

struct code_file *code_file_acquire(struct code_files *files, pid_t tid,
                                    const struct proc_mapping *mapping);
void code_files_free(struct code_files *files);

struct placed_code {
    uint64_t bias;       /* Add it to the file's addresses. */
    uint64_t start, end; /* The mapping has more than this, up to whole pages. */
};

/* False if the mapping holds none of the file's code. */
bool code_file_place(const struct code_file *file, const struct proc_mapping *mapping,
                     struct placed_code *placed);

static inline bool symbol_is_named(const struct symbol *symbol, const char *name)
{
    return strcmp(symbol->name, name) == 0;
}
