/* The code that tasks have mapped, loaded once however many processes share it. */
#pragma once

#include <sys/queue.h>

#include "stctrace/map.h"
#include "tracer/proc/mappings.h"
#include "tracer/symbols/cpython.h"
#include "tracer/symbols/native_unwinder.h"
#include "tracer/symbols/source_index.h"

/* It lasts for the whole trace. The parts from `binary` on are there only while it has users. */
struct module {
    char *name;
    struct map sites; /* The frame tree's, by offset in the file. */
    size_t users;
    bool loaded;
    TAILQ_ENTRY(module) idle_link;

    struct binary *binary; /* NULL if it is not ELF. */
    struct source_index *sources;
    struct unwind_table unwind_table;
    Dwarf_CFI *frame_rules;
    struct cpython python;
};

struct modules {
    struct map by_version;
    TAILQ_HEAD(, module) idle; /* Loaded, with no users; the one that was left first is first. */
    size_t idle_count;
    struct native_unwinder *unwinder;
    struct module generated; /* Stands for all code that is in no file. */
};

void modules_init(struct modules *modules);
void modules_free(struct modules *modules);

struct module *modules_acquire(struct modules *modules, pid_t tid,
                               const struct proc_mapping *mapping);
void modules_release(struct modules *modules, struct module *module);

/* A step by the module's unwind data, from an offset inside the frame's current instruction. */
bool module_step(struct modules *modules, struct module *module, uint64_t offset,
                 struct page_cache *memory, struct frame_registers *registers);
