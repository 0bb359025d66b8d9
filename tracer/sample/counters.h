/* The counters of one process: its own, with nothing of the children that it has reaped. */
#pragma once

#include <sys/types.h>

#include "stctrace/buffer.h"
#include "stctrace/event.h"
#include "stctrace/map.h"

/* All zeros but for `pid` is a process that has not been looked at. */
struct counters {
    pid_t pid, reader;
    struct process_sample sample; /* The mapped bytes are left to the caller. */
    struct map threads;           /* What each thread has added to the sample so far, by id. */
};

/* One cheap call that tells whether the process has run. */
bool counters_cpu_time(pid_t pid, uint64_t *nanoseconds);

/*
 * Returns a thread that still has the address space, or 0 if the process cannot be read. Unless
 * `thorough`, a process with many threads keeps its last switches and storage bytes.
 */
pid_t counters_update(struct counters *counters, bool thorough, struct buffer *scratch);

/* Adds what only this thread can tell, and forgets when it exits. */
void counters_update_thread(struct counters *counters, pid_t tid, struct buffer *scratch);

/* The name of a thread other than the leader, once for each time that it is seen to change. */
const char *counters_take_new_name(struct counters *counters, pid_t tid);

void counters_free(struct counters *counters);
