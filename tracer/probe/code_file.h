/* A program or a library, as probes see it. Every address here is the file's own. */
#pragma once

#include "stctrace/map.h"
#include "stctrace/syscall.h"
#include "tracer/proc/mappings.h"
#include "tracer/stack/binary.h"

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_INDIRECT, SYMBOL_OBJECT };

struct symbol {
    const char *name; /* Mangled. It may run on, with a version, after `length` bytes. */
    size_t length;
    const char *version; /* NULL if it has none. */
    bool superseded;     /* Not the version that programs are linked with today. */
    bool local;
    enum symbol_kind kind;
    uint64_t address, size;
};

struct target {
    uint64_t address;
    bool indirect; /* The code there only picks the function. */
};

struct targets {
    struct target *items;
    size_t count, capacity;
};

struct code_file {
    char *path;
    struct binary *binary; /* NULL if it is not ELF; the file then has no symbols. */
    enum abi abi;
    uint64_t entry;
    ARRAY(struct symbol) symbols; /* By address. */
    bool stripped;
    bool may_load_code; /* It is able to load a library or start a program. */

    size_t users;
    bool is_program;    /* Some process has been seen to run it. */
    struct map targets; /* Where each probe goes in it, by the probe's id. */
    struct targets jumps, catches;
};

/* The files that tasks have mapped, loaded once however many share them. All zeros is empty. */
struct code_files {
    struct map by_version;
};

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

/* The function or the object that holds the address, or NULL. Free the result. */
char *code_file_name_at(const struct code_file *file, uint64_t address, uint64_t *offset);

static inline bool symbol_is_named(const struct symbol *symbol, const char *name)
{
    return strncmp(symbol->name, name, symbol->length) == 0 && !name[symbol->length];
}
