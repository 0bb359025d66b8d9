/* A sink takes events with their effects, and makes an output. */
#pragma once

#include "stctrace/effect.h"
#include "stctrace/source.h"

struct sink {
    /* Optional. Adds to what other sinks need, and takes nothing away. */
    void (*needs)(struct sink *sink, struct needs *needs);

    /* A sink that fails here keeps the failure for finish(), and the trace goes on. */
    void (*event)(struct sink *sink, const struct event *event, const struct effect *effect);

    /* Optional. */
    void (*flush)(struct sink *sink);

    /* Completes the output and frees the sink. If no event ever came, it leaves no output. */
    bool (*finish)(struct sink *sink, struct failure *failure);

    /* If no sink does, the model is not run, and every effect is all zeros. */
    bool uses_effects;
};
