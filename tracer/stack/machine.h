/* What unwinding has to know about the processor. */
#pragma once

#include "tracer/stack/page_cache.h"

enum { MAX_REGISTERS = 17 };

/* Registers go by their DWARF numbers, and the program counter is the last. */
struct machine {
    size_t word_size;
    int stack_pointer, frame_pointer, program_counter;
    bool native; /* libunwind knows only the machine that it was built for. */
};

/* One frame of a stack that is being walked. */
struct registers {
    const struct machine *machine;
    uint64_t values[MAX_REGISTERS];
    bool interrupted; /* The program counter is the next to run, and not an address to return to. */
};

static inline uint64_t program_counter(const struct registers *registers)
{
    return registers->values[registers->machine->program_counter];
}

static inline uint64_t stack_pointer(const struct registers *registers)
{
    return registers->values[registers->machine->stack_pointer];
}

/* Of the stopped task whose memory this is. */
bool machine_read_registers(struct page_cache *memory, struct registers *registers);

/* Ways from a frame to its caller that need no unwind data. The last two are guesses. */
bool machine_step_over_signal(struct page_cache *memory, struct registers *registers);
bool machine_step_from_leaf(struct page_cache *memory, struct registers *registers);
bool machine_step_by_frame_pointer(struct page_cache *memory, struct registers *registers);

/* Whether the instruction before this address could be a call. */
bool machine_follows_call(struct page_cache *memory, uint64_t address);
