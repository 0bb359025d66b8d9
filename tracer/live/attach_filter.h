/* --attach-filter: a running process is made to install the filter at its next call. */
#pragma once

#include "tracer/live/inject.h"
#include "tracer/live/stop.h"

enum injection_outcome attach_filter_on_entry(struct tracer *tracer, struct task *task,
                                              const struct stop *stop);
