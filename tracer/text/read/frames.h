/* The call stacks of -k, as a tree of EVENT_FRAME. */
#pragma once

#include "stctrace/event_builder.h"
#include "stctrace/map.h"
#include "stctrace/source.h"
#include "tracer/text/read/span.h"

/* All zeros is empty. */
struct log_frames {
    struct map ids; /* From a hash of a frame's text and its caller. */
    struct event_builder builder;
};

/* Sends the frames that are new, and returns the id of the innermost. */
uint32_t log_frames_add(struct log_frames *tree, struct span frames, struct consumer *consumer);

void log_frames_free(struct log_frames *tree);
