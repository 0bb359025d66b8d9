/* report.html: one file that works offline, and stays under 5 MB whatever the trace. */
#pragma once

#include "analysis/stats/results.h"

bool html_report_write(const char *folder, const struct results *results,
                       const struct block_results *blocks, struct failure *failure);
