/* The report's section on the threads that were blocked when the trace ended. */
#pragma once

#include "analysis/report/rows.h"
#include "analysis/report/screen.h"

void waiting_print(struct screen *screen);

/* A new array, with an object for each thread. */
json_t *waiting_json(const struct results *results);
