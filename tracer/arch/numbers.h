/* The numbers of calls, in each ABI that this architecture's kernel runs. */
#pragma once

#include "stctrace/syscall.h"

/* CALL_UNKNOWN if the table has no such call. X32_CALL_BIT may be left out. */
enum call_id syscall_by_number(enum abi abi, uint64_t number);

/* -1 where the ABI lacks the call. */
int syscall_number(enum abi abi, enum call_id call);
