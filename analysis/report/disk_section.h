/* The report's section on the requests to block devices, which only --ebpf sees. */
#pragma once

#include "analysis/report/rows.h"
#include "analysis/report/screen.h"

void disk_section_print(struct screen *screen);

/* A new array, with an object for each device and operation. */
json_t *disk_section_json(const struct results *results);
