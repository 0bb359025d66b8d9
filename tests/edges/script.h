/* A script of calls, as tests/edges writes it and tracees/edge_calls runs it. */
#pragma once

#include <stdint.h>

/* The calls' memory. The pages on either side of it are not mapped. */
enum { ARENA = 0x20000000, ARENA_SIZE = 0x3000, ARENA_END = ARENA + ARENA_SIZE };

/* Each call is made this often first, so that `when=` can spare the program's start. */
enum { WARM_UP_CALLS = 8 };

/* After it come the last `size` bytes of the arena. The rest of that is zeros. */
struct scripted_call {
    uint32_t number, size;
    uint64_t registers[6];
};
