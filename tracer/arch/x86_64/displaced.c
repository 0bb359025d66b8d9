/* Running one instruction somewhere other than where it is. */
#include <sys/uio.h>

#include "stctrace/memory.h"
#include "tracer/arch/capstone.h"
#include "tracer/arch/displaced.h"
#include "tracer/arch/x86_64/register_word.h"

enum { MODRM_REGISTER_FIELD = 0x38, MODRM_BASE_AND_DISTANCE = 0x80, MODRM_RIP = 0x05 };

static enum flow flow_of(csh handle, const cs_insn *decoded)
{
    const cs_x86 *detail = &decoded->detail->x86;
    bool direct = detail->op_count == 1 && detail->operands[0].type == X86_OP_IMM;
    switch (decoded->id) {
    case X86_INS_SYSCALL:
        return FLOW_SYSTEM_CALL;
    case X86_INS_INT:
        return direct && detail->operands[0].imm == 0x80 ? FLOW_SYSTEM_CALL : FLOW_IMMOVABLE;
    case X86_INS_INT1:
    case X86_INS_INT3:
    case X86_INS_SYSENTER:
    case X86_INS_XBEGIN:
    case X86_INS_LCALL:
    case X86_INS_LJMP:
    case X86_INS_RETF:
    case X86_INS_RETFQ:
        return FLOW_IMMOVABLE;
    case X86_INS_RET:
        return FLOW_COMPUTED;
    case X86_INS_CALL:
    case X86_INS_LOOP:
    case X86_INS_LOOPE:
    case X86_INS_LOOPNE:
        return direct ? FLOW_BRANCH : FLOW_COMPUTED;
    default:
        if (capstone_library()->cs_insn_group(handle, decoded, CS_GRP_JUMP))
            return direct ? FLOW_BRANCH : FLOW_COMPUTED;
        return capstone_library()->cs_insn_group(handle, decoded, CS_GRP_IRET) ? FLOW_IMMOVABLE
                                                                               : FLOW_ONWARD;
    }
}

/* The copy branches over one byte: the first of the two breakpoints after it. */
static void shorten_branch(const cs_insn *decoded, struct instruction *instruction)
{
    const cs_x86 *detail = &decoded->detail->x86;
    bool is_long =
        detail->opcode[0] == 0xe8 || detail->opcode[0] == 0xe9 || detail->opcode[0] == 0x0f;
    size_t width = is_long ? 4 : 1;
    uint32_t distance = 1;
    instruction->target = (uint64_t)detail->operands[0].imm;
    if (instruction->size <= width + (detail->opcode[0] == 0x0f))
        instruction->flow = FLOW_IMMOVABLE;
    else
        memcpy(instruction->copy + instruction->size - width, &distance, width);
}

static bool is_rip_relative(const cs_x86 *detail)
{
    for (int i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == X86_OP_MEM &&
            (detail->operands[i].mem.base == X86_REG_RIP ||
             detail->operands[i].mem.base == X86_REG_EIP))
            return true;
    return false;
}

static bool names_register(const cs_insn *decoded, const char *part)
{
    return strstr(decoded->op_str, part) != NULL;
}

/* The bit that extends the base register means nothing beside rip, so it may have any value. */
static void clear_base_extension(uint8_t *code)
{
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                       0x66, 0x67, 0xf0, 0xf2, 0xf3};
    while (memchr(prefixes, *code, sizeof prefixes))
        code++;
    if ((*code & 0xf0) == 0x40)
        *code &= 0xfe;
    else if (*code == 0xc4 || *code == 0x62 || (*code == 0x8f && (code[1] & 0x1f) >= 8))
        code[1] |= 0x20;
}

/* No instruction with a memory operand uses these three unless it names them, or names all. */
static void replace_rip(const cs_insn *decoded, struct instruction *instruction)
{
    static const struct {
        const char *name, *part;
        uint8_t number;
    } spares[] = {{"rsi", "si", 6}, {"rdi", "di", 7}, {"rbp", "bp", 5}};
    size_t spare = 0;
    while (spare < COUNT_OF(spares) - 1 && names_register(decoded, spares[spare].part))
        spare++;
    uint8_t *modrm = instruction->copy + decoded->detail->x86.encoding.modrm_offset;
    if (modrm == instruction->copy || (*modrm & ~MODRM_REGISTER_FIELD) != MODRM_RIP) {
        instruction->flow = FLOW_IMMOVABLE;
        return;
    }
    *modrm = (*modrm & MODRM_REGISTER_FIELD) | MODRM_BASE_AND_DISTANCE | spares[spare].number;
    clear_base_extension(instruction->copy);
    instruction->stand_in = register_by_name(spares[spare].name);
}

bool instruction_decode(enum abi abi, const uint8_t *bytes, uint64_t address,
                        struct instruction *instruction)
{
    csh handle = disassembler_for(abi)->handle;
    cs_insn *decoded = disassembler_for(abi)->scratch;
    size_t size = LONGEST_INSTRUCTION;
    if (!capstone_library()->cs_disasm_iter(handle, &bytes, &size, &address, decoded))
        return false;
    *instruction = (struct instruction){.address = decoded->address,
                                        .size = (uint8_t)decoded->size,
                                        .flow = flow_of(handle, decoded),
                                        .pushes_return = decoded->id == X86_INS_CALL};
    memset(instruction->copy, BREAKPOINT_BYTE, sizeof instruction->copy);
    memcpy(instruction->copy, decoded->bytes, decoded->size);
    memcpy(instruction->bytes, decoded->bytes, decoded->size);
    if (instruction->flow == FLOW_BRANCH)
        shorten_branch(decoded, instruction);
    else if (is_rip_relative(&decoded->detail->x86))
        replace_rip(decoded, instruction);
    return true;
}

static register_word *numbered_register(struct registers *registers, unsigned number)
{
    struct user_regs_struct *raw = &registers->raw;
    register_word *const all[] = {
        &raw->rax, &raw->rcx, &raw->rdx, &raw->rbx, &raw->rsp, &raw->rbp, &raw->rsi, &raw->rdi,
        &raw->r8,  &raw->r9,  &raw->r10, &raw->r11, &raw->r12, &raw->r13, &raw->r14, &raw->r15,
    };
    return all[number];
}

/* This write obeys the page's protection. If it fails, the copy runs, and faults as it should. */
static bool push(pid_t tid, struct registers *registers, uint64_t value)
{
    size_t size = registers_word_size(registers);
    struct iovec local = {&value, size}, remote = {(void *)(registers->raw.rsp - size), size};
    if (process_vm_writev(tid, &local, 1, &remote, 1, 0) != (ssize_t)size)
        return false;
    registers->raw.rsp -= size;
    return true;
}

bool instruction_emulate(const struct instruction *instruction, pid_t tid,
                         struct registers *registers)
{
    static const uint8_t end_branch[] = {0xf3, 0x0f, 0x1e};
    const uint8_t *code = instruction->bytes;
    unsigned rex = registers_abi(registers) == ABI_X86_64 && (*code & 0xf0) == 0x40 ? *code++ : 0;
    unsigned high_base = rex & 1 ? 8 : 0, high_register = rex & 4 ? 8 : 0;

    if ((code[0] & 0xf8) == 0x50) {
        if (!push(tid, registers, *numbered_register(registers, high_base + (code[0] & 7))))
            return false;
    } else if (code[0] == 0x89 && code[1] >= 0xc0) {
        uint64_t value = *numbered_register(registers, high_register + (code[1] >> 3 & 7));
        *numbered_register(registers, high_base + (code[1] & 7)) =
            rex & 8 ? value : (uint32_t)value;
    } else if (memcmp(code, end_branch, sizeof end_branch) != 0 || (code[3] & 0xfe) != 0xfa) {
        return false;
    }
    registers->raw.rip = instruction->address + instruction->size;
    return true;
}

static void set_register(struct registers *registers, const struct register_name *which,
                         uint64_t value)
{
    memcpy((char *)&registers->raw + which->offset, &value, sizeof value);
}

void instruction_enter_copy(const struct instruction *instruction, uint64_t place,
                            struct registers *registers)
{
    registers->raw.rip = place;
    if (instruction->stand_in)
        set_register(registers, instruction->stand_in, instruction->address + instruction->size);
}

void instruction_leave_copy(const struct instruction *instruction, const struct registers *before,
                            uint64_t ip, struct registers *registers)
{
    registers->raw.rip = ip;
    if (instruction->stand_in)
        set_register(registers, instruction->stand_in,
                     register_value(before, instruction->stand_in));
}
