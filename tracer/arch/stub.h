/* The labels of stub_x86_64.S, which says what holds at each. */
#pragma once

#include "tracer/arch/protocol.h"
#include "tracer/arch/registers.h"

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

/* As the trampoline computes it. */
uint16_t stub_index_slot(uint64_t thread_pointer);

/* These two are for a task that is stopped in the stub: where its lane is in its memory... */
uint64_t stub_lane_address(const struct registers *registers);

/* ...and an address in the trampoline that it came through. */
uint64_t stub_trampoline(const struct registers *registers, const struct shared_lane *lane);

/* Makes the registers those at the site's call instruction, or returns true and those after it. */
bool stub_unwind(struct registers *registers, const struct shared_lane *lane, uint64_t call);
