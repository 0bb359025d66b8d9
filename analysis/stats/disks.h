/* The requests that the traced tasks made of block devices, from EVENT_DISK. */
#pragma once

#include "stctrace/event.h"
#include "stctrace/memory.h"

struct disk_work {
    uint64_t requests, bytes, time, longest;
};

struct disk_tally {
    char name[32];
    struct disk_work work[DISK_OTHER + 1]; /* By enum disk_operation. */
};

/* All zeros is empty; free(disks.items) ends it. */
struct disks {
    struct disk_tally *items;
    size_t count, capacity;
};

void disks_add(struct disks *disks, const struct event *request);
