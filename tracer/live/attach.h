/* Taking running processes, and letting them go again. */
#pragma once

#include "tracer/live/tracer.h"

/* Starts the trace with every thread, descriptor and mapping that the processes have. */
bool attach_all(struct tracer *tracer, struct failure *failure);

/* Asks every task to stop; from now on each is let go when it does. */
void detach_begin(struct tracer *tracer);
