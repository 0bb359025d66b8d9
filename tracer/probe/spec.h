/* What the user writes: WHERE [PID] [REG name]... [STACK]. */
#pragma once

#include "stctrace/buffer.h"
#include "stctrace/failure.h"
#include "stctrace/syscall.h"

enum { MAX_CAPTURED_REGISTERS = 32 };

struct register_name;

struct probe_spec {
    char *label;                      /* WHERE, as it was written. */
    char *library, *symbol, *version; /* NULL where none was given. */
    char *tracepoint; /* Of the kernel. Then there is neither a symbol nor a call. */
    uint64_t offset;
    enum call_id call; /* CALL_UNKNOWN unless there is no symbol. */
    bool is_return;

    bool pid, stack;
    const struct register_name *registers[MAX_CAPTURED_REGISTERS];
    size_t register_count;
};

/* Leaves nothing to free if it fails. */
bool spec_parse(const char *text, struct probe_spec *spec, struct failure *failure);
void spec_free(struct probe_spec *spec);

/* Adds text that would parse to the same. */
void spec_describe(const struct probe_spec *spec, struct buffer *out);
