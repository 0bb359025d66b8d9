/* What each process did with each file. In every pair, index 0 is for reads and 1 for writes. */
#pragma once

#include "analysis/stats/timing.h"
#include "stctrace/arena.h"
#include "stctrace/map.h"

struct traffic {
    uint64_t calls[2], bytes[2];
};

struct file_use {
    uint32_t process, file; /* Process 0 stands for all that came after the limit. */
    struct traffic traffic;
    uint64_t opens, seeks, syncs, errors;
    uint64_t first, last; /* Since the trace began. */
    struct timing time;
    uint32_t last_opener, last_reader;
};

/* All zeros is empty. */
struct file_uses {
    struct map later;              /* By process and file: all but each file's first user. */
    ARRAY(struct file_use *) list; /* In the order of their first calls. */
    uint64_t pooled;               /* Files that have a row for process 0. */
    struct arena arena;
};

/* Finds the row, or makes one that begins at `now`. The caller keeps `first` for the file. */
struct file_use *file_uses_find(struct file_uses *uses, struct file_use **first, uint32_t process,
                                uint32_t file, uint64_t now);
void file_uses_free(struct file_uses *uses);
