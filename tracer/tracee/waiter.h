/* Wait statuses, in the order that they came, so that a busy task cannot starve the others. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "stctrace/clock.h"
#include "stctrace/memory.h"

struct wait_report {
    pid_t tid;
    int status;
    int64_t asked_at;    /* By CLOCK_MONOTONIC. A death was known to nobody else before that. */
    int64_t system_time; /* Of the process so far, if the waiter measures it. */
    int64_t not_before;  /* By CLOCK_MONOTONIC: the status is no older than this. */
};

struct waiter {
    ARRAY(struct wait_report) queue;
    size_t next;
    bool no_tracees;
    bool measures_time;
    int cpus;
    int load_fd; /* /proc/loadavg */
    unsigned spins_to_skip, backoff;
    bool crowded;     /* The last yield gave the processor to another task for long. */
    int64_t quiet_at; /* The last moment at which no status is known to have been waiting. */
    int schedule_fd;  /* Our own schedstat. */
    uint64_t queued_before_sleep;

    /* Work for a long spin, which would otherwise hold up the next stop. May be NULL. */
    void (*pass_time)(void *context);
    void *context;
};

void waiter_init(struct waiter *waiter, bool measure_time);
void waiter_free(struct waiter *waiter);

/* Never sleeps, but polls for some microseconds if that has paid of late. */
bool waiter_next(struct waiter *waiter, bool several_tasks, struct wait_report *report);

/* Around a sleep that any status ends: one that ended it came when we were woken, not when we ran.
 */
void waiter_before_sleep(struct waiter *waiter);
void waiter_after_sleep(struct waiter *waiter);

enum awaited { AWAITED_STATUS, AWAITED_NOTHING_YET, AWAITED_IN_VAIN };

/* Waits some milliseconds for this task's status. Those of other tasks keep their turn. */
enum awaited waiter_await(struct waiter *waiter, pid_t tid, int *status);

/* Queues the statuses that are ready, and returns how many are waiting their turn. */
size_t waiter_collect(struct waiter *waiter);

/* When the first death that is in hand, or still waits its turn, was asked for; else INT64_MAX. */
int64_t waiter_first_death(const struct waiter *waiter);

bool waiter_has(const struct waiter *waiter, pid_t tid);
void waiter_put_back(struct waiter *waiter, pid_t tid, int status);

/* Whether every task of the machine that can run, the tracer among them, has a processor. */
bool waiter_has_core_to_spare(const struct waiter *waiter);
