/* Reading a task's files in /proc, and the list of its mappings. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "stctrace/buffer.h"

/* Replaces `text` with the whole file. False if it cannot be read or is empty. */
bool proc_read(struct buffer *text, const char *path_format, ...)
    __attribute__((format(printf, 2, 3)));

/* The number after `label`, which should begin with a newline. False if there is no such line. */
bool proc_field(const char *text, const char *label, uint64_t *value);

struct proc_mapping {
    uint64_t start, end, offset;
    uint64_t device, inode;
    uint64_t resident_bytes; /* Only smaps tells. */
    bool executable, deleted;
    const char *name; /* Points into the text; empty if there is none. */
};

/* Takes the next mapping from the text of maps or smaps, which it changes. False at the end. */
bool proc_next_mapping(char **cursor, struct proc_mapping *mapping);

/* False also for the nameless files that the kernel puts behind shared anonymous memory. */
bool proc_mapping_is_file(const struct proc_mapping *mapping);

/*
 * An O_PATH descriptor of the mapped file, also in another mount namespace, or -1. It never waits
 * for a file system, whose server may be a task that is waiting for the tracer.
 */
int proc_locate_mapped_file(pid_t tid, const struct proc_mapping *mapping);
