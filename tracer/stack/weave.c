#include "tracer/stack/weave.h"

static bool holds(const struct native_frame *frame, uint64_t address)
{
    return address >= frame->bottom && address < frame->top;
}

/*
 * 3.9 has no anchors, and neither has the outer end of a stack that was cut short. Those frames go
 * to the next runs of the bytecode loop, or else stay with the last.
 */
static void supply_anchors(const struct two_stacks *stacks)
{
    size_t run = 0;
    uint64_t last = 0;
    bool advance = true;
    for (size_t i = 0; i < stacks->python_count; i++) {
        struct python_frame *frame = &stacks->python[i];
        if (frame->anchor) {
            last = frame->anchor;
            continue;
        }
        for (; advance && run < stacks->native_count; run++) {
            const struct native_frame *native = &stacks->native[run];
            if (native->evaluates && native->bottom > last) {
                last = native->bottom;
                break;
            }
        }
        frame->anchor = last;
        advance = stacks->frame_for_frame;
    }
}

size_t weave_stacks(const struct two_stacks *stacks, const struct code_address **sites, size_t most)
{
    size_t count = 0, next = 0;
    supply_anchors(stacks);
    for (size_t i = 0; i < stacks->native_count && count < most; i++) {
        const struct native_frame *native = &stacks->native[i];
        bool more = next < stacks->python_count;
        bool runs_python = more && holds(native, stacks->python[next].anchor);
        if (!native->of_interpreter || !(runs_python || (more && next > 0)))
            sites[count++] = native->site;
        while (next < stacks->python_count && holds(native, stacks->python[next].anchor) &&
               count < most)
            sites[count++] = stacks->python[next++].site;
    }
    /* The native stack has ended early, in code that cannot be unwound. */
    while (next < stacks->python_count && count < most)
        sites[count++] = stacks->python[next++].site;
    return count;
}
