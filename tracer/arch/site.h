/*
 * How to redirect one call site by changing one instruction, so that no branch, blocked thread or
 * saved signal frame can land inside the change. There are two ways:
 *  - An instruction of five bytes or more on the way to the call becomes the jump. The trampoline
 *    has copies of it and of those up to the call, and the call instruction itself stays.
 *  - The two-byte call becomes a short jump, to a long one in dead padding nearby.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tracer/arch/code_change.h"

enum {
    JUMP_SIZE = 5,
    MAX_MOVED = 10,
    MOVED_ROOM = 80, /* Copies end here in a trampoline, and its common code starts. */
    TRAMPOLINE_SIZE = 256,
    CODE_BEFORE = 256, /* How much code to show site_plan(). */
    CODE_AFTER = 160,
};

struct moved_instruction {
    uint64_t address;
    uint64_t target; /* Of its branch or its rip-relative operand, or 0. */
    uint8_t bytes[15], size;
    uint8_t displacement_at; /* Where a 32-bit distance to the target goes. */
};

struct site {
    uint64_t call; /* The address of the call instruction. */
    struct code_change entry, pad;
    struct moved_instruction moved[MAX_MOVED];
    size_t moved_count;
    uint64_t trampoline;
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

/* Makes the trampoline's code and the patched bytes. False if something is out of reach. */
bool site_link(struct site *site, uint64_t trampoline, uint8_t code[TRAMPOLINE_SIZE]);

/* The address in the program that stands for this one in the site's trampoline. */
uint64_t site_original_address(const struct site *site, uint64_t address);
