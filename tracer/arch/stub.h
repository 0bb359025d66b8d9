/* The stub as the tracer handles it: its image, and the registers of a task that is inside it. */
#pragma once

#include "tracer/arch/protocol.h"
#include "tracer/arch/registers.h"

extern const uint8_t stub_image[], stub_image_end[];

/* Addresses in the tracee. stub/entry.S says what holds at each. */
static inline const struct stub_labels *stub_labels(void)
{
    return (const struct stub_labels *)stub_image;
}

static inline bool is_in_stub(uint64_t ip)
{
    return ip - STUB_BASE < (uintptr_t)stub_image_end - (uintptr_t)stub_image;
}

/* The call that each helper makes. */
extern const enum call_id stub_helper_calls[HELPER_COUNT];

/* Where in the index the trampoline looks for a thread's slot. */
uint64_t stub_index_address(uint64_t thread_pointer);

/* A slot with the top of its stack, which holds the flags. */
union slot_image {
    struct stub_slot slot;
    uint64_t words[SLOT_SIZE / 8];
};

/* The slot that a task in the stub has claimed, or 0 once it has given that up. */
uint64_t stub_slot_in_use(const struct registers *registers);

/* An address in the trampoline that the task came through, unless it has given up its slot. */
uint64_t stub_site_in_use(const struct registers *registers, const union slot_image *image);

/*
 * Makes the registers those at the site's call instruction, or returns true and those after it. A
 * task that was all but out goes where it was going, which may be the trampoline.
 */
bool stub_unwind(struct registers *registers, const union slot_image *image, uint64_t call);

/* What the stub's setting up has come to, going by the registers at its end. */
struct setup_outcome {
    uint64_t calls_done, arena;
    int fd;
};

struct setup_outcome stub_setup_outcome(const struct registers *registers);

/*
 * For a task at that end: fills in its slot and `registers` so that it closes `fd`, and then goes
 * to `next` as it was when it entered a call with `entered`.
 */
void stub_leave_setup(const struct registers *entered, uint64_t slot, int fd, uint64_t next,
                      union slot_image *image, struct registers *registers);
