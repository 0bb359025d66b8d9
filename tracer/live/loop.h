#pragma once

#include "tracer/live/tracer.h"

/* Handles stops until no task is left, or until the user has asked for the report. */
void loop_run(struct tracer *tracer);
