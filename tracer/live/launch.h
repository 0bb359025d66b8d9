/* Starting the command as a tracee. */
#pragma once

#include "tracer/live/tracer.h"

/* Memory shared with the child, which says here why it never became the command. */
struct launch_report {
    struct failure failure;
    int exit_status;
};

/* If this fails, or the root ends while the tracer is still starting, see tracer->launch_report. */
bool launch(struct tracer *tracer);
