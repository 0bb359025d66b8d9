/* From registers to the arguments that a call's row lists. */
#pragma once

#include "tracer/live/stop.h"

/* Starts the task's call event afresh. */
struct event *decode_call(struct task *task, const struct raw_call *raw);

/* The call's result as the program takes it: shmat by way of ipc leaves it in memory. */
int64_t decode_result(struct task *task, int64_t result);
