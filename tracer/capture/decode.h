/* From registers to the arguments that a call's row lists. */
#pragma once

#include "tracer/arch/calls.h"
#include "tracer/tracee/tracee.h"

/* Starts the task's call event afresh. */
struct event *decode_call(struct tracee *task, const struct raw_call *raw);
