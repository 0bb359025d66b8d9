/* What the registers of a task mean at each of the stub's labels. */
#include <asm/unistd.h>

#include "tracer/arch/stub.h"
#include "tracer/arch/x86_64/register_word.h"

enum { FLAGS_WORD = SLOT_SIZE / 8 - 1, BUSY_STORE_SIZE = 7 };

const enum call_id stub_helper_calls[HELPER_COUNT] = {
    CALL_fstat,    CALL_statx,  CALL_name_to_handle_at,
    CALL_readlink, CALL_getcwd, CALL_process_vm_readv};

__attribute__((target("sse4.2"))) uint64_t stub_index_address(uint64_t thread_pointer)
{
    return STUB_INDEX + sizeof(uint32_t) * (uint16_t)__builtin_ia32_crc32di(0, thread_pointer);
}

static bool is_entering(uint64_t ip)
{
    return ip >= stub_labels()->entry && ip < stub_labels()->saved;
}

static bool is_leaving(uint64_t ip)
{
    return ip >= stub_labels()->restored && ip < stub_labels()->restored + 2 * BUSY_STORE_SIZE + 2;
}

uint64_t stub_slot_in_use(const struct registers *registers)
{
    const struct user_regs_struct *raw = &registers->raw;
    if (is_leaving(raw->rip))
        return raw->rip == stub_labels()->restored ? raw->r11 : 0;
    return is_entering(raw->rip) ? raw->r11 : (raw->rsp - 1) & -(uint64_t)SLOT_SIZE;
}

uint64_t stub_site_in_use(const struct registers *registers, const union slot_image *image)
{
    const struct user_regs_struct *raw = &registers->raw;
    return is_entering(raw->rip) ? raw->rcx : image->slot.site;
}

bool stub_unwind(struct registers *registers, const union slot_image *image, uint64_t call)
{
    struct user_regs_struct *raw = &registers->raw;
    const struct stub_labels *labels = stub_labels();
    const struct stub_slot *slot = &image->slot;
    uint64_t resume = call + sizeof call_instruction;
    bool called = false;
    if (is_leaving(raw->rip)) {
        raw->rip = raw->rcx;
        raw->r11 = raw->eflags;
        return false;
    }
    if (is_entering(raw->rip)) {
        /* Only the last instruction there finds the stack pointer changed. */
        raw->rsp = raw->rip + 1 == labels->saved ? slot->stack_pointer : raw->rsp;
    } else {
        bool result_in_hand = raw->rip >= labels->returned && raw->rip < labels->result_saved;
        called = result_in_hand || slot->called;
        raw->rax = result_in_hand ? raw->rax : slot->number_or_result;
        for (int i = 0; i < MAX_ARGUMENTS; i++)
            registers_set_argument(registers, ABI_X86_64, i, slot->arguments[i]);
        raw->rsp = slot->stack_pointer;
        raw->rbp = slot->frame_pointer;
        register_word *others[] = {&raw->rbx, &raw->r12, &raw->r13, &raw->r14, &raw->r15};
        for (size_t i = 0; i < sizeof others / sizeof *others; i++)
            *others[i] = slot->other_registers[i];
        raw->eflags = image->words[FLAGS_WORD];
    }
    /* Only the program's own call may be restarted. */
    if (raw->rip != labels->returned)
        registers_leave_call(registers);
    raw->rip = called ? resume : call;
    raw->rcx = resume;
    raw->r11 = raw->eflags;
    return called;
}

struct setup_outcome stub_setup_outcome(const struct registers *registers)
{
    return (struct setup_outcome){registers->raw.r14, registers->raw.r13, (int)registers->raw.r12};
}

void stub_leave_setup(const struct registers *entered, uint64_t slot, int fd, uint64_t next,
                      union slot_image *image, struct registers *registers)
{
    const struct user_regs_struct *raw = &entered->raw;
    image->slot = (struct stub_slot){slot,
                                     next,
                                     next,
                                     raw->orig_rax,
                                     false,
                                     {raw->rdi, raw->rsi, raw->rdx, raw->r10, raw->r8, raw->r9},
                                     raw->rsp,
                                     raw->rbp,
                                     {raw->rbx, raw->r12, raw->r13, raw->r14, raw->r15},
                                     image->slot.settings};
    image->words[FLAGS_WORD] = raw->eflags;
    image->words[FLAGS_WORD - 1] = slot;
    *registers = *entered;
    registers->raw.orig_rax = __NR_close;
    registers->raw.rdi = (unsigned)fd;
    registers->raw.rsp = slot + SLOT_SIZE - 16;
    registers->raw.rip = stub_labels()->leave;
}
