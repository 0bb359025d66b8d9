/* What planning a site needs to know of one instruction. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_INSTRUCTION = 15 };

enum instruction_kind { OTHER, MOVABLE, BRANCH, DEAD_END, TRAP, LONG_NOP, SYSCALL };

struct decoded {
    uint8_t size; /* 0 if it was not decoded, or is invalid. */
    enum instruction_kind kind;
    uint64_t branch_target, operand_target;
    uint8_t displacement_at;
};

/* Of 64-bit code. Capstone must be there. */
struct decoded site_decode(const uint8_t *bytes, size_t size, uint64_t address);
