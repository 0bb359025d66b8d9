/* The seccomp filter, which gives the tracer only the calls that someone needs. */
#pragma once

#include "tracer/live/tracer.h"

/* The data of our SECCOMP_RET_TRACE, which tells it from one of the program's own. */
enum { FILTER_TAG = 0x5c7a };

/* Leaves the BPF instructions in tracer->filter. */
bool filter_build(struct tracer *tracer, struct failure *failure);

/* Whether the filter stops the call, whatever its arguments. */
bool filter_always_stops(const struct tracer *tracer, enum call_id call);

/* Installs it in the calling process. Safe after fork; leaves the cause of a failure in errno. */
bool filter_install(const struct buffer *filter);
