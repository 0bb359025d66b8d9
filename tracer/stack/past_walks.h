/*
 * Native stacks that have been unwound, each with its trail. A call from Python stops even if its
 * native stack is known, and checking a trail costs far less than unwinding again.
 */
#pragma once

#include "tracer/stack/trail.h"
#include "tracer/stack/weave.h"

struct native_walk {
    struct native_frame *frames;
    size_t count;
    const struct module *interpreter; /* NULL unless some frame is in one that can be read. */
    bool evaluates;                   /* As some frame does. */
    bool ran_out; /* It ended for want of unwind data, and not at the outermost frame. */
};

/* All zeros is none. */
struct past_walks {
    struct map by_start;
    size_t frame_count;
};

/* `start` is the innermost frame. */
void past_walks_add(struct past_walks *walks, const struct frame_registers *start,
                    const struct stack_trail *trail, const struct native_walk *walk);

/* NULL if no walk from there went the way that one would go now. */
const struct native_walk *past_walks_find(const struct past_walks *walks,
                                          const struct frame_registers *start,
                                          struct page_cache *memory);

void past_walks_clear(struct past_walks *walks);
