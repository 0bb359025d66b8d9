/* Calls as this architecture's programs make them. */
#pragma once

#include <sys/types.h>

#include "tracer/arch/registers.h"

/* A call as the registers hold it. */
struct raw_call {
    enum abi abi;
    uint64_t number, ip;
    uint64_t registers[MAX_ARGUMENTS];
    bool is_past; /* The task has run on, so its memory no longer holds any arguments. */
};

/* Some calls stand for others, or take their arguments from memory. Returns the real one. */
enum call_id call_unpack(pid_t tid, enum abi abi, enum call_id call, uint64_t *values);

/* The result of such a call as the program takes it. The task is stopped. */
int64_t call_unpack_result(pid_t tid, enum abi abi, uint64_t number, enum call_id call,
                           int64_t result);

/* The request of arch_prctl that turns on a shadow stack, which eviction would leave unbalanced. */
enum { REQUEST_SHADOW_STACK = 0x5001 };
