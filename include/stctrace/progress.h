/* A progress bar on standard error. It shows only on a terminal, and only once a job is slow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *label;
    uint64_t total; /* 0 where the size of the job is not known. */
    int64_t next_draw;
    bool enabled, drawn;
};

struct progress progress_start(const char *label, uint64_t total);

/* Reads the clock, so call it every few thousand steps, from one thread at a time. */
void progress_update(struct progress *progress, uint64_t done);

void progress_finish(struct progress *progress);
