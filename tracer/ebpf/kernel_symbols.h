/* Stacks of the kernel's functions, as frames. */
#pragma once

#include "stctrace/map.h"
#include "tracer/capture/state.h"

struct kernel_symbol {
    uint64_t address;
    const char *name, *module;
};

/* All zeros is ready for use. */
struct kernel_stacks {
    struct buffer text; /* Of /proc/kallsyms. */
    ARRAY(struct kernel_symbol) symbols;
    struct map addresses; /* Numbers them. */
    struct map frames;    /* From a caller's id and the number of an address. */
};

/* Takes return addresses from the innermost outwards. Sends any frames that are new. */
uint32_t kernel_stack_id(struct kernel_stacks *stacks, struct capture *capture,
                         const uint64_t *addresses, size_t count);
void kernel_stacks_free(struct kernel_stacks *stacks);
