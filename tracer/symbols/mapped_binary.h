/* The binary behind a task's mapping, be it in a container, deleted, or no file at all. */
#pragma once

#include "tracer/proc/mappings.h"
#include "tracer/symbols/binary.h"

struct mapped_binary {
    pid_t tid;
    const struct proc_mapping *mapping;
    int fd;           /* O_PATH; -1 if only the task's memory has the contents. */
    uint64_t version; /* Equal for mappings of the same contents under the same name. */
    bool unsafe;      /* Reading it could wait for a traced task. */
};

/* Cheap, so that a binary that is already loaded can be known by its version. */
struct mapped_binary mapped_binary_find(pid_t tid, const struct proc_mapping *mapping);

/* NULL if it is not ELF, or cannot be read. */
struct binary *mapped_binary_load(const struct mapped_binary *found);

void mapped_binary_release(struct mapped_binary *found);
