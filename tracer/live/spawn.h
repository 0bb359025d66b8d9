/*
 * New tasks. A child often stops before its creator's event comes. It is then held until that
 * event, since only the event says what it shares, or until no clone is left that could send one.
 */
#pragma once

#include "tracer/live/tracer.h"

void spawn_on_entry(struct tracer *tracer, struct task *task);
void spawn_on_event(struct tracer *tracer, struct task *creator, pid_t child_tid);
void spawn_on_exit(struct tracer *tracer, struct task *task);

/* The first stop of a task that is not known, or the stop at which a known one first runs. */
void spawn_hold(struct tracer *tracer, pid_t tid, int status);
void spawn_on_first_stop(struct tracer *tracer, struct task *task);

/* Adopts the held tasks whose creators have died. */
void spawn_adopt_orphans(struct tracer *tracer);

/* Makes a held task known from what /proc says of it. */
void spawn_adopt(struct tracer *tracer, struct task *task);

/* Sends the EVENT_TASK of a task that has no creator. */
void spawn_send_first_task(struct tracer *tracer, struct task *task, int64_t time);
