/* A stopped task's registers, in terms that every architecture has. One file for each does it. */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "stctrace/syscall.h"

struct registers {
    struct user_regs_struct raw;
};

/* The ABIs whose calls the filter has to know, the machine's own first. */
struct native_abi {
    enum abi abi;
    uint32_t audit_arch;
};

extern const struct native_abi native_abis[2];

enum abi abi_of_call(uint32_t audit_arch, uint64_t number);

static inline bool abi_is_32_bit(enum abi abi)
{
    return abi == ABI_I386 || abi == ABI_ARM;
}

/* Errors become negative, and all else stays positive. */
int64_t abi_widen_result(enum abi abi, int64_t result);

bool registers_get(pid_t tid, struct registers *registers);
bool registers_set(pid_t tid, const struct registers *registers);

uint64_t registers_ip(const struct registers *registers);
void registers_set_ip(struct registers *registers, uint64_t address);
uint64_t registers_stack_pointer(const struct registers *registers);
uint64_t registers_thread_pointer(const struct registers *registers);

/* Negative if the task did not come into the kernel by a call. */
int64_t registers_call_number(const struct registers *registers);

/* At an entry, this skips the call. Anywhere else, it keeps the kernel from restarting it. */
void registers_leave_call(struct registers *registers);

uint64_t registers_argument(const struct registers *registers, enum abi abi, int index);
void registers_set_argument(struct registers *registers, enum abi abi, int index, uint64_t value);

int64_t registers_result(const struct registers *registers);
void registers_set_result(struct registers *registers, int64_t result);

/* The instruction that makes a call in the machine's own ABI. */
extern const uint8_t call_instruction[2];

/* At a call's entry or exit: makes the call seem to come from the instruction before `ip`. */
void registers_move_call(struct registers *registers, uint64_t ip);

/* At a call's entry: has the kernel make this one instead. */
void registers_replace_call(struct registers *registers, int64_t number);

/* Makes the task go on by executing the call instruction at `address`, with this number. */
void registers_aim_call(struct registers *registers, uint64_t address, int64_t number);
