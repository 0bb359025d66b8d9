/* What a source that runs in the kernel does for the probes on its tracepoints. */
#pragma once

#include "tracer/probe/spec.h"

struct kernel_probes {
    /* The spec, and the count that it adds the hits to, last until remove(). */
    bool (*set)(struct kernel_probes *kernel, uint64_t id, const struct probe_spec *spec,
                uint64_t *hits, struct failure *failure);

    /* Sends the hits that are still on their way. Does nothing for an id that is not set. */
    void (*remove)(struct kernel_probes *kernel, uint64_t id);
};
