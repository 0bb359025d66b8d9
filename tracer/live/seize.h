#pragma once

#include "tracer/live/tracer.h"

/* Becomes the task's tracer, without stopping it. On failure, errno has the cause. */
bool seize(const struct tracer *tracer, pid_t tid);

/* Words the cause and the cure of a failed seize(). */
void explain_refusal(pid_t pid, int error, struct failure *failure);
