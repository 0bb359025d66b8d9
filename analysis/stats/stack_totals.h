/* Calls, bytes and time by call stack, and which stacks made the calls that findings are about. */
#pragma once

#include "analysis/stats/latency.h"
#include "stctrace/arena.h"
#include "stctrace/effect.h"
#include "stctrace/map.h"

/* Of the calls that have one innermost frame. */
struct stack_tally {
    uint64_t calls, bytes[2];
    struct timing time;
};

/* All zeros is empty. */
struct stack_totals {
    ARRAY(struct stack_tally) by_frame; /* By its index. */
    struct map blame;
    struct arena arena;
};

/* NULL for a NULL frame. */
static inline struct stack_tally *stack_tally_of(struct stack_totals *totals,
                                                 const struct frame *frame)
{
    return frame ? &ARRAY_RESERVE(totals->by_frame, (size_t)frame->index + 1)[frame->index] : NULL;
}

/* The user's own line in a script, or else the innermost frame outside the C and C++ libraries. */
const struct frame *call_site(const struct frame *frame);

/* `habit` and `subject` are any two numbers: a kind of finding, and its file or process. */
void blame_add(struct stack_totals *totals, const struct frame *frame, unsigned habit,
               uint32_t subject);

/* The call site blamed most, or NULL. */
const struct frame *blame_find(const struct stack_totals *totals, unsigned habit, uint32_t subject);

void stack_totals_free(struct stack_totals *totals);
