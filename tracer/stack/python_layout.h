/* Where a 64-bit CPython keeps what a stack is read from: the offsets of its structures' members.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { OLDEST_PYTHON = 9, NEWEST_PYTHON = 15 }; /* Minor versions of Python 3. */

struct python_layout {
    unsigned minor;
    bool own_bytecode; /* A thread may run its own copy of a code object's bytecode. */
    unsigned kind_bit; /* In a string's state: three bits of width, then "compact" and "ASCII". */
    struct {
        uint64_t first, next, threads; /* The first is in _PyRuntime. */
    } interpreter;
    struct {
        uint64_t next, id, frame, activation;
    } thread;
    /* 3.10 to 3.12 keep a "cframe" on the native stack for each run of the bytecode loop. */
    struct {
        uint64_t frame, previous;
    } activation;
    struct {
        uint64_t previous, code, instruction, owner, is_entry, bytecode_index;
    } frame;
    struct {
        uint64_t file, name, lines, first_line, bytecode, bytecode_copies;
    } code;
    struct {
        uint64_t type, type_name;
    } object;
    struct {
        uint64_t size, data;
    } bytes;
    struct {
        uint64_t state, length, ascii_data, wide_data;
    } string;
};

/* False for a version that is not known. `runtime` is the address of _PyRuntime in the task. */
bool python_layout_of(uint32_t version, pid_t tid, uint64_t runtime, struct python_layout *layout);
