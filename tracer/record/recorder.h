/* The sink that writes a recording. */
#pragma once

#include "stctrace/sink.h"

/* In the pattern, %p is this process's id, %h the host's name and %% a percent sign. */
struct sink *recorder_open(const char *pattern, struct failure *failure);
