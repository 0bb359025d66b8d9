#pragma once

#include "tracer/live/tracer.h"

/* Handles one wait status, and lets the task go on. Returns when the handling began. */
int64_t dispatch(struct tracer *tracer, struct wait_report report);
