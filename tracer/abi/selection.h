/* Which calls -e trace=, -P and --trace-fds pick: those that are listed, and may be tampered with.
 */
#pragma once

#include "stctrace/effect.h"
#include "stctrace/memory.h"
#include "stctrace/source.h"

/* The kernel names a descriptor by its resolved path, so that is matched too. */
struct selected_path {
    const char *given;
    char *resolved; /* NULL if it leads nowhere. */
};

/* All zeros picks every call. */
struct call_selection {
    struct call_set hidden_calls[ABI_COUNT];
    ARRAY(struct selected_path) paths;
    bool by_descriptor;
    struct descriptor_set descriptors;
};

static inline bool selects_by_file(const struct call_selection *selection)
{
    return selection->paths.count || selection->by_descriptor;
}

/* The effect, which may be NULL, names the descriptors that the event does not. */
bool call_is_selected(const struct call_selection *selection, const struct event *call,
                      const struct effect *effect);
