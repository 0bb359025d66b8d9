#include "tracer/arch/frame.h"

#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/ucontext.h>
#include <sys/user.h>

enum { COMPAT_CODE_SEGMENT = 0x23, LONGEST_CALL = 7, LARGEST_FRAME = 1 << 20 };

static const struct frame_layout long_mode = {
    .word_size = 8, .stack_pointer = 7, .frame_pointer = 6, .program_counter = 16, .native = true};
static const struct frame_layout compat_mode = {
    .word_size = 4, .stack_pointer = 4, .frame_pointer = 5, .program_counter = 8};

/* The first stop after an exec counts as a call's too, but is at the start of the new program. */
static bool is_after_system_call(const struct user_regs_struct *user, struct page_cache *memory)
{
    enum { SYSCALL = 0x050f, INT_0X80 = 0x80cd };
    if ((int64_t)user->orig_rax < 0)
        return false;
    uint64_t code;
    bool execed = user->rax == 0 && user->rcx == 0 && user->rbx == 0;
    return !execed || (page_cache_word(memory, user->rip - 2, 2, &code) &&
                       (code == SYSCALL || code == INT_0X80));
}

bool frame_read_registers(struct page_cache *memory, struct frame_registers *registers)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, memory->tid, NULL, &r) != 0)
        return false;
    if (r.cs == COMPAT_CODE_SEGMENT) {
        *registers = (struct frame_registers){
            .machine = &compat_mode,
            .values = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.rip}};
        for (int i = 0; i < compat_mode.program_counter; i++)
            registers->values[i] &= UINT32_MAX;
    } else {
        *registers = (struct frame_registers){.machine = &long_mode,
                                              .values = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                         r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
                                                         r.r12, r.r13, r.r14, r.r15, r.rip}};
    }
    registers->thread_pointer = r.fs_base;
    registers->interrupted = !is_after_system_call(&r, memory);
    return true;
}

/* glibc and the vDSO describe their trampolines with unwind data, but musl and Go do not. */
bool frame_step_over_signal(struct page_cache *memory, struct frame_registers *registers)
{
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    static const unsigned char trampoline[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    static const int saved_as[MAX_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    unsigned char code[sizeof trampoline];
    gregset_t saved;
    if (registers->machine != &long_mode ||
        !page_cache_read(memory, program_counter(registers), code, sizeof code) ||
        memcmp(code, trampoline, sizeof code) != 0 ||
        !page_cache_read(memory, stack_pointer(registers) + offsetof(ucontext_t, uc_mcontext),
                         saved, sizeof saved))
        return false;
    for (int i = 0; i < MAX_REGISTERS; i++)
        registers->values[i] = (uint64_t)saved[saved_as[i]];
    registers->interrupted = true;
    return true;
}

static bool pop(struct page_cache *memory, struct frame_registers *registers, int target)
{
    const struct frame_layout *machine = registers->machine;
    uint64_t top = stack_pointer(registers);
    registers->values[machine->stack_pointer] += machine->word_size;
    return page_cache_word(memory, top, machine->word_size, &registers->values[target]);
}

bool frame_step_from_leaf(struct page_cache *memory, struct frame_registers *registers)
{
    registers->interrupted = false;
    return pop(memory, registers, registers->machine->program_counter);
}

bool frame_step_by_frame_pointer(struct page_cache *memory, struct frame_registers *registers)
{
    const struct frame_layout *machine = registers->machine;
    uint64_t frame = registers->values[machine->frame_pointer];
    if (frame - stack_pointer(registers) > LARGEST_FRAME || frame % machine->word_size)
        return false;
    registers->values[machine->stack_pointer] = frame;
    return pop(memory, registers, machine->frame_pointer) &&
           frame_step_from_leaf(memory, registers);
}

bool frame_follows_call(struct page_cache *memory, uint64_t address)
{
    enum { DIRECT = 0xe8, DIRECT_SIZE = 5, GROUP = 0xff, OPERATION_MASK = 0x38, INDIRECT = 0x10 };
    unsigned char code[LONGEST_CALL];
    if (!page_cache_read(memory, address - sizeof code, code, sizeof code))
        return false;
    for (size_t i = 0; i + 1 < sizeof code; i++)
        if (code[i] == GROUP && (code[i + 1] & OPERATION_MASK) == INDIRECT)
            return true;
    return code[sizeof code - DIRECT_SIZE] == DIRECT;
}
