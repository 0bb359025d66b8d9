/* The live source that watches from inside the kernel, and never stops or changes a task. */
#pragma once

#include "tracer/live/live.h"

/* For live_options. */
extern const struct mechanism ebpf_mechanism;
