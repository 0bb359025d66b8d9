#include <elf.h>
#include <strings.h>

#include "stctrace/memory.h"
#include "tracer/arch/displaced.h"
#include "tracer/proc/page_cache.h"

enum { COMPAT_CODE_SEGMENT = 0x23 };

// clang-format off
#define WHOLE(name) {#name, offsetof(struct user_regs_struct, name), false}
#define BOTH(name) WHOLE(r##name), {"e" #name, offsetof(struct user_regs_struct, r##name), true}
// clang-format on

static const struct register_name names[] = {
    BOTH(ax),   BOTH(bx),   BOTH(cx),   BOTH(dx),      BOTH(si),       BOTH(di),       BOTH(bp),
    BOTH(sp),   BOTH(ip),   WHOLE(r8),  WHOLE(r9),     WHOLE(r10),     WHOLE(r11),     WHOLE(r12),
    WHOLE(r13), WHOLE(r14), WHOLE(r15), WHOLE(eflags), WHOLE(fs_base), WHOLE(gs_base),
};

const struct register_name *register_by_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(names[i].name, name) == 0)
            return &names[i];
    return NULL;
}

uint64_t register_value(const struct registers *registers, const struct register_name *which)
{
    uint64_t value;
    memcpy(&value, (const char *)&registers->raw + which->offset, sizeof value);
    return which->low_half ? (uint32_t)value : value;
}

enum abi registers_abi(const struct registers *registers)
{
    return registers->raw.cs == COMPAT_CODE_SEGMENT ? ABI_I386 : ABI_X86_64;
}

size_t registers_word_size(const struct registers *registers)
{
    return registers_abi(registers) == ABI_I386 ? 4 : 8;
}

void registers_set_ip(struct registers *registers, uint64_t address)
{
    registers->raw.rip = address;
}

void registers_move_call(struct registers *registers, uint64_t ip)
{
    if (registers->raw.rcx == registers->raw.rip) /* As `syscall` leaves it. */
        registers->raw.rcx = ip;
    registers->raw.rip = ip;
}

const uint8_t *call_instruction_of(enum abi abi)
{
    static const uint8_t interrupt[] = {0xcd, 0x80};
    return abi == ABI_I386 ? interrupt : call_instruction;
}

static uint64_t word_at(pid_t tid, uint64_t address, size_t size)
{
    uint64_t word = 0;
    return read_task_memory(tid, address, &word, size) ? word : 0;
}

/* musl saves it as it is. glibc mixes it with a secret from the thread's block, and rotates it. */
uint64_t registers_longjmp_stack(pid_t tid, const struct registers *registers)
{
    const struct user_regs_struct *raw = &registers->raw;
    uint64_t saved, unmixed;
    if (registers_abi(registers) == ABI_I386) {
        saved = word_at(tid, word_at(tid, raw->rsp + 4, 4) + 16, 4);
        unmixed = (uint32_t)(saved >> 9 | saved << 23) ^ word_at(tid, raw->gs_base + 0x18, 4);
    } else {
        saved = word_at(tid, raw->rdi + 48, 8);
        unmixed = (saved >> 17 | saved << 47) ^ word_at(tid, raw->fs_base + 0x30, 8);
    }
    char byte;
    if (read_task_memory(tid, unmixed, &byte, 1))
        return unmixed;
    return read_task_memory(tid, saved, &byte, 1) ? saved : 0;
}

enum abi abi_of_elf(unsigned machine)
{
    return machine == EM_386 ? ABI_I386 : ABI_X86_64;
}

enum relocation_kind relocation_kind(enum abi abi, uint64_t type)
{
    if (type == (abi == ABI_I386 ? R_386_IRELATIVE : R_X86_64_IRELATIVE))
        return RELOCATION_INDIRECT;
    /* These two have the same numbers on i386. */
    return type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT ? RELOCATION_BY_NAME
                                                                   : RELOCATION_OTHER;
}
