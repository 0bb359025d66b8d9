/*
 * The words that decided an unwinding. Each tells where the next is, so whoever finds the same ones
 * at the same distances from the stack pointer has the same stack.
 */
#pragma once

#include "stctrace/memory.h"
#include "tracer/arch/frame.h"

struct stack_clue {
    uint64_t distance;
    bool in_register;      /* The frame pointer has not been saved, and there is no distance. */
    bool is_frame_pointer; /* The word is its distance from the stack pointer. */
    uint64_t word;
};

/* All zeros is an empty trail. */
struct stack_trail {
    ARRAY(struct stack_clue) clues;
    bool broken;   /* Something else had a say too. */
    bool outdates; /* Earlier trails in this address space would now lead to other names. */

    uint64_t top, frame_pointer_at; /* The latter is 0 while it is in its register. */
    bool frame_pointer_noted, frame_pointer_lost;
};

/* Registers whose values say which they are. A step from them, on symbolic memory, shows its rule.
 */
struct frame_registers trail_symbols(const struct frame_registers *frame);

/* `rule` is such a step, and `caller` the same one for real. */
void trail_add_step(struct stack_trail *trail, const struct frame_registers *rule,
                    const struct frame_registers *frame, const struct frame_registers *caller);

/* What comes next depends on the frame pointer. */
void trail_note_frame_pointer(struct stack_trail *trail, const struct frame_registers *frame);

/* Whether a stack that starts at the same address has the trail's words. */
bool trail_still_holds(const struct stack_trail *trail, const struct frame_registers *start,
                       struct page_cache *memory);
