#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CHANGE_SIZE = 5 };

/* Bytes of a program's code that the tracer replaces. */
struct code_change {
    uint64_t address;
    uint8_t size; /* 0 if there is no such change. */
    uint8_t
        span; /* With the bytes after it that it depends on, and that nothing else may change. */
    bool is_breakpoint;
    uint8_t original[MAX_CHANGE_SIZE], patched[MAX_CHANGE_SIZE];
};
