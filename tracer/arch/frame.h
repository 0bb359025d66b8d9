/* What unwinding has to know about the processor. */
#pragma once

#include "tracer/proc/page_cache.h"

enum { MAX_REGISTERS = 17 };

/* Registers go by their DWARF numbers, and the program counter is the last. */
struct frame_layout {
    size_t word_size;
    int stack_pointer, frame_pointer, program_counter;
    bool native; /* libunwind knows only the machine that it was built for. */
};

/* One frame of a stack that is being walked. */
struct frame_registers {
    const struct frame_layout *machine;
    uint64_t values[MAX_REGISTERS];
    uint64_t thread_pointer;
    bool interrupted; /* The program counter is the next to run, and not an address to return to. */
};

static inline uint64_t program_counter(const struct frame_registers *registers)
{
    return registers->values[registers->machine->program_counter];
}

static inline uint64_t stack_pointer(const struct frame_registers *registers)
{
    return registers->values[registers->machine->stack_pointer];
}

/* Of the stopped task whose memory this is. */
bool frame_read_registers(struct page_cache *memory, struct frame_registers *registers);

/* Ways from a frame to its caller that need no unwind data. The last two are guesses. */
bool frame_step_over_signal(struct page_cache *memory, struct frame_registers *registers);
bool frame_step_from_leaf(struct page_cache *memory, struct frame_registers *registers);
bool frame_step_by_frame_pointer(struct page_cache *memory, struct frame_registers *registers);

/* Whether the instruction before this address could be a call. */
bool frame_follows_call(struct page_cache *memory, uint64_t address);
