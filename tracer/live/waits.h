/*
 * Hides the EINTR that tracing causes.
 *
 * A few waits fail with EINTR whenever their task is woken, and a traced task is woken for
 * interrupts and for signals that it ignores. Turning that result into ERESTARTNOHAND has the
 * kernel restart the call unless a handler runs. The restarted wait has its full timeout again, so
 * the tracer keeps the deadline and ends the wait itself.
 */
#pragma once

#include "tracer/live/stop.h"
#include "tracer/live/tracer.h"

void waits_on_entry(struct task *task, const struct stop *stop);
void waits_on_exit(struct tracer *tracer, struct task *task, int64_t result);

/* `signal` is 0 at a trap. */
void waits_on_wake(struct tracer *tracer, struct task *task, int signal);

/* A stop signal breaks these waits in an untraced program too. */
void waits_on_group_stop(struct task *task);

/* Wakes the tasks whose deadline has come. */
void waits_expire(struct tracer *tracer, int64_t now);
