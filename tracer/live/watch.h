/* Calls that matter to the tracer itself, whether or not any output wants them. */
#pragma once

#include "tracer/live/tracer.h"

void watch_entry(struct tracer *tracer, struct task *task);
void watch_exit(struct task *task, int64_t result);
