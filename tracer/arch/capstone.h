/*
 * Capstone, loaded at its first use. Relocating its tables takes as long as all the rest of the
 * trace of a short command, which never needs it.
 */
#pragma once

#include <capstone/capstone.h>

#include "stctrace/syscall.h"

#define CAPSTONE_FUNCTIONS(X) X(open) X(option) X(malloc) X(disasm_iter) X(insn_group)

struct capstone {
#define MEMBER(name) __typeof__(cs_##name) *cs_##name;
    CAPSTONE_FUNCTIONS(MEMBER)
#undef MEMBER
};

/* NULL if the library is not installed. */
const struct capstone *capstone_library(void);

/* A handle with details on, and room for one instruction. */
struct disassembler {
    csh handle;
    cs_insn *scratch;
};

/* It lasts as long as the library, which must be there. */
struct disassembler *disassembler_for(enum abi abi);
