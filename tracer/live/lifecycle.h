/* The exec and the end of a task. */
#pragma once

#include "tracer/live/tracer.h"

/* Returns the task that now has the leader's id. */
struct task *lifecycle_on_exec(struct tracer *tracer, struct task *leader, pid_t former_tid);

void lifecycle_on_exiting(struct tracer *tracer, struct task *task);

/* These two free the task. */
void lifecycle_on_gone(struct tracer *tracer, struct task *task, int status);
void lifecycle_on_detached(struct tracer *tracer, struct task *task);

/* Tells the sinks that the trace of a living task ends here. */
void lifecycle_send_detached(struct tracer *tracer, struct task *task);
