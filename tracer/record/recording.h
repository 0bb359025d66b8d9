/* A recording as a source of events. */
#pragma once

#include "tracer/input/reader.h"

/* Takes nothing from the input. */
bool is_recording(struct input *input);

/* The source owns the input, even if it is refused. */
struct source *recording_open(struct input *input, struct failure *failure);
