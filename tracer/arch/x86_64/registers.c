#include <linux/audit.h>
#include <sys/ptrace.h>

#include "stctrace/event.h"
#include "tracer/arch/registers.h"
#include "tracer/arch/x86_64/register_word.h"

#ifndef __x86_64__
#error "stctrace traces only on x86-64 so far"
#endif

const struct native_abi native_abis[2] = {{ABI_X86_64, AUDIT_ARCH_X86_64},
                                          {ABI_I386, AUDIT_ARCH_I386}};

const uint8_t call_instruction[2] = {0x0f, 0x05};

/* Not from the code segment: a 64-bit program can make i386 calls with int 0x80. */
enum abi abi_of_call(uint32_t audit_arch, uint64_t number)
{
    if (audit_arch == AUDIT_ARCH_I386)
        return ABI_I386;
    return (uint32_t)number >> 30 == 1 ? ABI_X32 : ABI_X86_64;
}

int64_t abi_widen_result(enum abi abi, int64_t result)
{
    if (!abi_is_32_bit(abi))
        return result;
    return result_is_error((int32_t)result) ? (int32_t)result : (int64_t)(uint32_t)result;
}

bool registers_get(pid_t tid, struct registers *registers)
{
    return ptrace(PTRACE_GETREGS, tid, NULL, &registers->raw) == 0;
}

bool registers_set(pid_t tid, const struct registers *registers)
{
    return ptrace(PTRACE_SETREGS, tid, NULL, &registers->raw) == 0;
}

uint64_t registers_ip(const struct registers *registers)
{
    return registers->raw.rip;
}

uint64_t registers_stack_pointer(const struct registers *registers)
{
    return registers->raw.rsp;
}

uint64_t registers_thread_pointer(const struct registers *registers)
{
    return registers->raw.fs_base;
}

int64_t registers_call_number(const struct registers *registers)
{
    return (int32_t)registers->raw.orig_rax;
}

void registers_leave_call(struct registers *registers)
{
    registers->raw.orig_rax = UINT64_MAX;
}

static size_t argument_offset(enum abi abi, int index)
{
#define AT(name) offsetof(struct user_regs_struct, name)
    static const size_t native[] = {AT(rdi), AT(rsi), AT(rdx), AT(r10), AT(r8), AT(r9)};
    static const size_t compat[] = {AT(rbx), AT(rcx), AT(rdx), AT(rsi), AT(rdi), AT(rbp)};
#undef AT
    return abi == ABI_I386 ? compat[index] : native[index];
}

uint64_t registers_argument(const struct registers *registers, enum abi abi, int index)
{
    return *(const register_word *)((const char *)registers + argument_offset(abi, index));
}

void registers_set_argument(struct registers *registers, enum abi abi, int index, uint64_t value)
{
    *(register_word *)((char *)registers + argument_offset(abi, index)) = value;
}

int64_t registers_result(const struct registers *registers)
{
    return (int64_t)registers->raw.rax;
}

void registers_set_result(struct registers *registers, int64_t result)
{
    registers->raw.rax = (uint64_t)result;
}

void registers_aim_call(struct registers *registers, uint64_t address, int64_t number)
{
    registers_leave_call(registers);
    registers->raw.rip = address;
    registers->raw.rax = (uint64_t)number;
}

void registers_replace_call(struct registers *registers, int64_t number)
{
    registers->raw.orig_rax = (uint64_t)number;
}
