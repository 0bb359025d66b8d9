/* What the registers of a task mean at each of the stub's labels. */
#include <signal.h>

#include "tracer/arch/stub.h"

enum { LAHF_FLAGS = 0xd5, OVERFLOW_FLAG = 0x800 };

__attribute__((target("sse4.2"))) uint16_t stub_index_slot(uint64_t thread_pointer)
{
    return (uint16_t)__builtin_ia32_crc32di(thread_pointer, 0);
}

static bool has_saved(const struct registers *registers)
{
    return registers->raw.rip >= stub_address(stub_registers_saved);
}

uint64_t stub_lane_address(const struct registers *registers)
{
    bool in_rbx = has_saved(registers) && registers->raw.rip < stub_address(stub_lane_in_r11);
    return in_rbx ? registers->raw.rbx : registers->raw.r11;
}

uint64_t stub_trampoline(const struct registers *registers, const struct shared_lane *lane)
{
    return has_saved(registers) ? lane->site : registers->raw.rcx;
}

static void restore_registers(struct registers *registers, const struct shared_lane *saved)
{
    struct user_regs_struct *raw = &registers->raw;
    if (raw->rip != stub_address(stub_returned)) {
        /* Only the program's own call may be restarted. */
        registers_leave_call(registers);
        raw->rax = saved->rax;
    }
    raw->rbx = saved->rbx;
    raw->rbp = saved->rbp;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        registers_set_argument(registers, ABI_X86_64, i, saved->arguments[i]);
    if (raw->rip >= stub_address(stub_flags_saved)) {
        raw->eflags &= ~(uint64_t)(LAHF_FLAGS | OVERFLOW_FLAG);
        raw->eflags |= (saved->flags >> 8 & LAHF_FLAGS) | (saved->flags & 1 ? OVERFLOW_FLAG : 0);
    }
}

bool stub_unwind(struct registers *registers, const struct shared_lane *lane, uint64_t call)
{
    struct user_regs_struct *raw = &registers->raw;
    uint64_t resume = call + sizeof call_instruction;
    bool leaving = raw->rip >= stub_address(stub_leave);
    bool called = leaving ? raw->rcx == resume : raw->rip >= stub_address(stub_returned);
    if (has_saved(registers))
        restore_registers(registers, lane);
    raw->rip = called ? resume : call;
    raw->rcx = resume;
    raw->r11 = raw->eflags;
    return called;
}
