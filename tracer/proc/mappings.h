/* A task's mappings, as its maps and smaps files list them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_mapping {
    uint64_t start, end, offset;
    uint64_t device, inode;
    uint64_t resident_bytes; /* Only smaps tells. */
    int protection;
    bool shared, deleted;
    const char *name; /* In the text, with no " (deleted)"; empty if there is none. */
};

/* Takes the next mapping from the text of maps or smaps, which it changes. False at the end. */
bool procfs_next_mapping(char **cursor, struct proc_mapping *mapping);

/* False also for the nameless files that the kernel puts behind shared anonymous memory. */
bool proc_mapping_is_file(const struct proc_mapping *mapping);
