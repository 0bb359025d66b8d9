/* A program for each probe that may be set. Any of them fits any tracepoint. */
#pragma once

#include "tracer/ebpf/kernel/tasks.h"

enum { LONGEST_PROBED_STRING = 256 };

/* A string is copied, and a task becomes its id. */
__noinline int follow_argument(struct draft *draft, __u32 index, __u32 is_string)
{
    if (!draft)
        return 0;
    __u64 *argument =
        &((struct probe_report *)draft->bytes)->arguments[at_most(index, MOST_PROBE_ARGUMENTS - 1)];
    if (!is_string) {
        *argument = (__u64)id_of(*argument);
        return 0;
    }
    struct report_part *part = part_begin(draft, PART_MEMORY_IN, *argument);
    long size =
        part ? bpf_probe_read_kernel_str(part + 1, LONGEST_PROBED_STRING, (void *)*argument) : 0;
    if (size > 0)
        part_end(draft, part, (__u64)size);
    return 0;
}

__noinline int follow_arguments(struct draft *draft, __u32 strings, __u32 tasks)
{
    for (__u32 i = 0; i < MOST_PROBE_ARGUMENTS; i++)
        if ((strings | tasks) >> i & 1)
            follow_argument(draft, i, strings >> i & 1);
    return 0;
}

static __always_inline int take_hit(void *context, const __u32 slot)
{
    struct task_state *state = state_of(current_task());
    if (!state || state->starting)
        return 0;
    const struct probe_slot *probe = &counters.probes[slot];
    struct probe_report report = {HEAD_OF(state, REPORT_PROBE, report), slot, probe->id};
    bpf_probe_read_kernel(
        report.arguments,
        (__u32)at_most(probe->argument_count * sizeof(__u64), sizeof report.arguments), context);
    struct draft *draft = draft_begin(DRAFT_PROBE + slot, &report, sizeof report);
    if (!draft)
        return 0;
    follow_arguments(draft, probe->string_arguments, probe->task_arguments);
    struct report_part *part = probe->takes_stack ? part_begin(draft, PART_STACK, 0) : NULL;
    long size = part ? bpf_get_stack(context, part + 1, MOST_KERNEL_FRAMES * sizeof(__u64), 0) : 0;
    if (size > 0)
        part_end(draft, part, (__u64)size);
    draft_send(draft, false);
    return 0;
}

#define PROBE(slot)                                                                                \
    SEC("raw_tp") int probe_##slot(void *context)                                                  \
    {                                                                                              \
        return take_hit(context, slot);                                                            \
    }

// clang-format off
PROBE(0) PROBE(1) PROBE(2) PROBE(3) PROBE(4) PROBE(5) PROBE(6) PROBE(7)
PROBE(8) PROBE(9) PROBE(10) PROBE(11) PROBE(12) PROBE(13) PROBE(14) PROBE(15)
    // clang-format on
