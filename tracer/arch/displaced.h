/* What probes have to know about the processor. */
#pragma once

#include "tracer/arch/registers.h"

enum { BREAKPOINT_BYTE = 0xcc, LONGEST_INSTRUCTION = 15, LONGEST_COPY = LONGEST_INSTRUCTION + 2 };

#define REGISTER_NAMES "rax to rdi, r8 to r15, rip, eflags, fs_base, and eax to eip"

struct register_name {
    const char *name;
    size_t offset;
    bool low_half;
};

const struct register_name *register_by_name(const char *name);
uint64_t register_value(const struct registers *registers, const struct register_name *which);

/* The ABI of the code that the task is running, and the size of its return addresses. */
enum abi registers_abi(const struct registers *registers);
size_t registers_word_size(const struct registers *registers);

/* The instruction that makes a call in this ABI, which is as long as call_instruction. */
const uint8_t *call_instruction_of(enum abi abi);

/* At the entry of longjmp: the stack pointer that it will leave, or 0. */
uint64_t registers_longjmp_stack(pid_t tid, const struct registers *registers);

/* The ABI of a file with this e_machine. */
enum abi abi_of_elf(unsigned machine);

/* What the dynamic linker puts in a slot: a function that a chooser picks, or one that it finds. */
enum relocation_kind { RELOCATION_OTHER, RELOCATION_INDIRECT, RELOCATION_BY_NAME };
enum relocation_kind relocation_kind(enum abi abi, uint64_t type);

enum flow {
    FLOW_ONWARD,      /* It ends at the next instruction. */
    FLOW_BRANCH,      /* There, or at `target`. */
    FLOW_COMPUTED,    /* Anywhere. */
    FLOW_SYSTEM_CALL, /* It may take any time. */
    FLOW_IMMOVABLE,   /* It can run only where it is. */
};

struct instruction {
    uint64_t address, target;
    uint8_t bytes[LONGEST_INSTRUCTION], size;
    enum flow flow;
    bool pushes_return;

    /* A copy that runs anywhere. It ends at a breakpoint, or at a second one if it branches. */
    uint8_t copy[LONGEST_COPY];
    const struct register_name *stand_in; /* In the copy it stands for the instruction pointer. */
};

/* `bytes` has LONGEST_INSTRUCTION of them. False if they are no instruction that is known. */
bool instruction_decode(enum abi abi, const uint8_t *bytes, uint64_t address,
                        struct instruction *instruction);

/* Does what the commonest first instructions of functions do, which spares the task a stop. */
bool instruction_emulate(const struct instruction *instruction, pid_t tid,
                         struct registers *registers);

/* These turn the registers at the instruction into those for its copy at `place`, and back. */
void instruction_enter_copy(const struct instruction *instruction, uint64_t place,
                            struct registers *registers);
void instruction_leave_copy(const struct instruction *instruction, const struct registers *before,
                            uint64_t ip, struct registers *registers);
