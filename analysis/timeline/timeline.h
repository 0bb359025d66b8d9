#pragma once

#include "stctrace/sink.h"

/* timeline_open() with a limit other than 100 MB, on the size before compression. */
struct sink *timeline_open_within(const char *path, uint64_t limit, struct failure *failure);
