/*
 * Capstone, loaded at its first use. Relocating its tables takes as long as all the rest of the
 * trace of a short command, which never needs it.
 */
#pragma once

#include <capstone/capstone.h>

#include "stctrace/library.h"
#include "stctrace/syscall.h"

#define CAPSTONE_FUNCTIONS(X)                                                                      \
    X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_insn_group)

struct capstone {
    CAPSTONE_FUNCTIONS(LIBRARY_MEMBER)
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
