/* One stack from two: Python's frames take the place of the native ones that run them. */
#pragma once

#include "tracer/stack/python.h"

struct native_frame {
    const struct code_address *site;
    uint64_t bottom, top; /* Its stack pointer, and its caller's. */
    bool of_interpreter;
    bool evaluates; /* It is known to be a run of the bytecode loop. */
};

struct two_stacks {
    const struct native_frame *native;
    struct python_frame *python;
    size_t native_count, python_count;
    bool frame_for_frame; /* Each run of the bytecode loop has just one Python frame. */
};

/*
 * All go from the innermost outwards. The interpreter's own functions between two Python frames
 * are left out: they only pass the call on. Returns how many sites there are.
 */
size_t weave_stacks(const struct two_stacks *stacks, const struct code_address **sites,
                    size_t most);
