/* A task's mappings, as its maps and smaps files list them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "tracer/proc/procfs.h"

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

/* The mapping that holds the address. Its name is in `text`. */
bool proc_find_mapping(pid_t tid, uint64_t address, struct proc_mapping *mapping,
                       struct buffer *text);

/* statfs's f_type for a device that the task has mounted, if it is one of note; else 0. */
uint64_t proc_filesystem(pid_t tid, uint64_t device);

/* The name of the memory that the fast path shares with a tracee. */
#define ARENA_NAME "stctrace"

/* False also for that, and for the nameless files that the kernel puts behind shared anonymous
 * memory. */
bool proc_mapping_is_file(const struct proc_mapping *mapping);

/* Whether exactly this range maps a file. It costs far less than reading the list. */
bool proc_is_whole_file_mapping(pid_t tid, uint64_t address, uint64_t length);

/* The link to the file behind a mapping. Anyone may read it, but to follow it takes privilege. */
struct proc_path proc_mapping_path(pid_t tid, uint64_t start, uint64_t end);
