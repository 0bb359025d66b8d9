/* From registers to the arguments that a call's row lists. */
#pragma once

#include "tracer/live/stop.h"

/* Starts the task's call event afresh. */
struct event *decode_call(struct task *task, const struct raw_call *raw);
