/*
 * What sleeping threads wait for. All of it comes from /proc and disturbs no thread, so it serves
 * every live source, and also calls that the trace leaves out or that began before it.
 */
#pragma once

#include <sys/types.h>

#include "stctrace/map.h"
#include "stctrace/source.h"

/* Threads as they were before attaching woke them. All zeros is empty. */
struct earlier_waits {
    struct map by_tid;
    struct cpu_clocks *clocks;
};

void waits_remember(struct earlier_waits *earlier, pid_t tid);
void waits_forget(struct earlier_waits *earlier);

/* Sends an EVENT_WAIT for each of the threads that is blocked. Any thread may call it. */
void waits_survey(const struct earlier_waits *earlier, const pid_t *tids, size_t count,
                  struct consumer *consumer);
