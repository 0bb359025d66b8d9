/*
 * What each task uses, as EVENT_USAGE: its time on a CPU, in the run queue and in our stops, and
 * its bytes to and from storage. Unlike a sample, it is read for every task however short its life.
 */
#pragma once

#include "stctrace/source.h"
#include "tracer/proc/procfs.h"
#include "tracer/tracee/tracee.h"

/* For a task that ran before its trace: leaves out its times so far, and if asked its bytes. */
void usage_skip_past(struct tracee *task, bool storage_too);

/* Only root can open the file once the task has run on from its exit stop. -1 on failure. */
int usage_open_storage(const struct tracee *task);

/* Sends what is new. It closes `storage_fd`. */
void usage_send(struct consumer *consumer, struct tracee *task, int storage_fd, int64_t now);

/* The same, from totals since the task began that were read elsewhere, in the event's order. */
void usage_send_totals(struct consumer *consumer, struct tracee *task, const uint64_t totals[4],
                       int64_t now);

/* Sends that of the tasks that have made calls, in a small share of the time. Returns when next. */
int64_t usage_tick(struct consumer *consumer, const struct tracees *tracees, int64_t now);

void usage_forget_workers(struct thread_group *process);

/* The tracer's own times so far, and the event for what it has added since. */
struct schedule_times usage_of_tracer(const struct tracees *tracees);
void usage_send_own(struct consumer *consumer, const struct tracees *tracees,
                    struct schedule_times since);
