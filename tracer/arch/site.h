/*
 * How to redirect one call site by changing one instruction, so that no branch, blocked thread or
 * saved signal frame can land inside the change. There are two ways:
 *  - An instruction of five bytes or more on the way to the call becomes the jump. The trampoline
 *    has copies of it and of those up to the call, and the call instruction itself stays.
 *  - The two-byte call becomes a short jump, to a long one in padding nearby.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tracer/arch/code_change.h"
#include "tracer/arch/registers.h"

enum {
    JUMP_SIZE = 5,
    MAX_MOVED = 10,
    MOVED_ROOM = 56, /* Copies end here in a trampoline, and its common code starts. */
    TRAMPOLINE_SIZE = 160,
    CODE_BEFORE = 256, /* How much code to show site_plan(). */
    CODE_AFTER = 160,
    MAX_SITE_CODE = MOVED_ROOM + 2,
};

struct moved_instruction {
    uint64_t address;
    uint64_t target; /* Of its branch or its rip-relative operand, or 0. */
    uint8_t bytes[15], size;
    uint8_t displacement_at; /* Where a 32-bit distance to the target goes. */
};

/* Its addresses are offsets in the file. Add a bias for those in a process. */
struct site {
    uint64_t call; /* The call instruction. */
    struct code_change entry, pad;
    struct moved_instruction moved[MAX_MOVED];
    size_t moved_count;
    uint8_t code[MAX_SITE_CODE]; /* The bytes that the entry spans. */
};

struct placed_site {
    const struct site *site;
    uint64_t bias, trampoline;
};

struct code_window {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
    const uint64_t *taken_pads;
    size_t taken_pad_count;
};

/* Returns false if neither way is safe here. */
bool site_plan(const struct code_window *window, uint64_t call, struct site *site);

/*
 * Searches code that has not been seen to run, from `*offset` on, for the next call instruction
 * that its neighbours prove to be one. `*number` is that of its call if they tell, and else -1.
 */
bool site_search(const uint8_t *code, size_t size, size_t *offset, int64_t *number);

/* Makes the trampoline's code and the two changes. False if something is out of reach. */
bool site_link(const struct placed_site *placed, uint8_t code[TRAMPOLINE_SIZE],
               struct code_change *entry, struct code_change *pad);

/* The address in the program that stands for this one in the site's trampoline. */
uint64_t site_original_address(const struct placed_site *placed, uint64_t address);

/* Moves a task from the trampoline, or from the padding, to that address. */
void site_evict(const struct placed_site *placed, struct registers *registers);

/* The slot that a task in the trampoline has just claimed, or 0. */
uint64_t site_claimed_slot(const struct placed_site *placed, const struct registers *registers);
