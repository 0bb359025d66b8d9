/* Calls, bytes and time by call stack, and which stacks made the calls that findings are about. */
#pragma once

#include "analysis/model/arena.h"
#include "analysis/stats/latency.h"
#include "stctrace/event.h"
#include "stctrace/map.h"

struct frame {
    const struct frame *caller;
    const char *function;        /* "module+0x1a2b" where it has no name. */
    const char *module, *source; /* "" if not known. */
    uint64_t line;
    uint32_t index; /* In `frames`, where a caller comes before what it calls. */
    uint32_t depth;
    /* Of the calls whose innermost frame this is. */
    uint64_t calls, bytes[2];
    struct timing time;
};

/* All zeros is empty. */
struct stack_totals {
    ARRAY(struct frame *) frames;
    struct map by_id, blame;
    struct arena arena;
};

void stack_totals_add_frame(struct stack_totals *totals, const struct event *event);

/* NULL if the event has no stack. */
static inline struct frame *stack_of(const struct stack_totals *totals, const struct event *event)
{
    return event->stack ? map_get(&totals->by_id, (uint64_t)event->host << 32 | event->stack)
                        : NULL;
}

/* The innermost frame that is not the C or C++ library's. */
const struct frame *call_site(const struct frame *frame);

/* `habit` and `subject` are any two numbers: a kind of finding, and its file or process. */
void blame_add(struct stack_totals *totals, const struct frame *frame, unsigned habit,
               uint32_t subject);

/* The call site blamed most, or NULL. */
const struct frame *blame_find(const struct stack_totals *totals, unsigned habit, uint32_t subject);

void stack_totals_free(struct stack_totals *totals);
