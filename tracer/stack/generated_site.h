/* The frame for a name in a perf map. */
#pragma once

#include "tracer/stack/frame_tree.h"

const struct code_address *generated_site(struct frame_tree *tree, const char *name);

/* CPython's -X perf wraps each function in a trampoline, which only repeats a Python frame. */
static inline bool is_python_trampoline(const char *name)
{
    return strncmp(name, "py::", 4) == 0;
}
