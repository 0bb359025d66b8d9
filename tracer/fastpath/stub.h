/* The labels of stub_x86_64.S, which says what holds at each. */
#pragma once

#include "tracer/fastpath/protocol.h"

extern const uint8_t stub_start[], stub_registers_saved[], stub_flags_saved[], stub_returned[],
    stub_own_call_returned[], stub_leave[], stub_lane_in_r11[], stub_end[];

extern const uint8_t trampoline_start[], trampoline_call[], trampoline_returned[],
    trampoline_addresses[], trampoline_end[];

/* A label's address in the tracee. */
static inline uint64_t stub_address(const uint8_t *label)
{
    return STUB_BASE + ((uintptr_t)label - (uintptr_t)stub_start);
}

static inline uint64_t trampoline_offset(const uint8_t *label)
{
    return (uintptr_t)label - (uintptr_t)trampoline_start;
}
