/* Which pages of a task are in its page tables, from /proc/PID/pagemap. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "stctrace/memory.h"

struct page_span {
    uint64_t start, end;
    bool written; /* Or at least not write-protected through userfaultfd. */
};

typedef ARRAY(struct page_span) page_spans;

/* Negative on failure. The descriptor stays with the address space that the task has now. */
int pagemap_open(pid_t tid);

/* Appends the pages that are present, in order. A private copy that is swapped out is not found. */
bool pagemap_scan(int pagemap, uint64_t start, uint64_t end, page_spans *found);

bool pagemap_is_written(int pagemap, uint64_t address);
