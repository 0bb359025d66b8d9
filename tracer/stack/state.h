/* What the files of this folder share. */
#pragma once

#include "tracer/stack/code_map.h"
#include "tracer/stack/generated_code.h"
#include "tracer/stack/past_walks.h"
#include "tracer/stack/stacks.h"

enum { DEEPEST_STACK = 512 };

struct stacks {
    struct consumer *const *consumer;
    struct modules modules;
    struct frame_tree tree;
    struct page_cache memory, symbolic_memory;
    struct python_reader python;
    struct map python_notes; /* The modules that have had their note, or need none. */

    struct native_walk walk; /* The one in hand. */
    struct native_frame frames[DEEPEST_STACK];
    struct stack_trail *trail; /* Of that walk; NULL if none is wanted, or it has broken. */
};

struct stack_space {
    struct stacks *stacks;
    struct code_map code;
    struct python_process python;
    struct past_walks past_walks;
    struct generated_code generated;
    bool trails_know_of_map;
};

/* The stack's native words do not settle its names, so there is no more to be noted of them. */
static inline void break_trail(struct stacks *stacks)
{
    if (stacks->trail)
        stacks->trail->broken = true;
    stacks->trail = NULL;
}

/* For a frame in a module that holds CPython. `offset` is that of the program counter in its file.
 */
void meet_interpreter(struct stack_space *space, const struct module *module,
                      const struct frame_registers *registers, uint64_t offset,
                      struct native_frame *frame);

/* After the walk. Returns how many there are in stacks->python. */
size_t read_python_frames(struct stack_space *space, uint64_t thread_pointer);
