#include "tracer/arch/x86_64/site_code.h"

#include "stctrace/memory.h"
#include "tracer/arch/capstone.h"

static enum instruction_kind kind_of(const cs_insn *decoded)
{
    static const unsigned movable[] = {
        X86_INS_MOV, X86_INS_MOVABS, X86_INS_MOVSX, X86_INS_MOVSXD, X86_INS_MOVZX, X86_INS_LEA,
        X86_INS_XOR, X86_INS_AND,    X86_INS_OR,    X86_INS_ADD,    X86_INS_SUB,   X86_INS_SHL,
        X86_INS_SHR, X86_INS_SAR,    X86_INS_CMP,   X86_INS_TEST,   X86_INS_PUSH,  X86_INS_POP,
    };
    /* Code may branch past a prefix, into what would be the middle of the jump. */
    const uint8_t *prefixes = decoded->detail->x86.prefix;
    for (size_t i = 0; i < COUNT_OF(movable) && !prefixes[0] && !prefixes[1]; i++)
        if (decoded->id == movable[i])
            return MOVABLE;
    const uint8_t *bytes = decoded->bytes;
    if ((bytes[0] & 0xf0) == 0x70 || (bytes[0] == 0x0f && (bytes[1] & 0xf0) == 0x80))
        return BRANCH;
    switch (decoded->id) {
    case X86_INS_RET:
    case X86_INS_JMP:
    case X86_INS_UD2:
        return DEAD_END;
    case X86_INS_INT3:
        return TRAP;
    case X86_INS_NOP:
        return decoded->size >= 8 && memcmp(bytes + decoded->size - 8, "\x0f\x1f\x84", 3) == 0
                   ? LONG_NOP
                   : OTHER;
    case X86_INS_SYSCALL:
        return SYSCALL;
    default:
        return OTHER;
    }
}

static void note_operands(csh handle, const cs_insn *decoded, struct decoded *instruction)
{
    const cs_x86 *detail = &decoded->detail->x86;
    bool transfers = capstone_library()->cs_insn_group(handle, decoded, CS_GRP_JUMP) ||
                     capstone_library()->cs_insn_group(handle, decoded, CS_GRP_CALL);
    for (int i = 0; i < detail->op_count; i++) {
        const cs_x86_op *operand = &detail->operands[i];
        if (operand->type == X86_OP_IMM && transfers)
            instruction->branch_target = (uint64_t)operand->imm;
        if (operand->type != X86_OP_MEM ||
            (operand->mem.base != X86_REG_RIP && operand->mem.base != X86_REG_EIP))
            continue;
        int32_t displacement = (int32_t)operand->mem.disp;
        uint8_t at = detail->encoding.disp_offset;
        instruction->operand_target = decoded->address + decoded->size + (uint64_t)displacement;
        instruction->displacement_at = at;
        if (operand->mem.base == X86_REG_EIP || at + sizeof displacement > decoded->size ||
            memcmp(decoded->bytes + at, &displacement, sizeof displacement) != 0)
            instruction->kind = instruction->kind == MOVABLE ? OTHER : instruction->kind;
    }
}

/* Capstone is slow, and a library's calls are surrounded by the same instructions over and over. */
struct recent_instruction {
    uint8_t bytes[MAX_INSTRUCTION];
    struct decoded decoded;
};

static struct recent_instruction *place_for(uint64_t hash)
{
    enum { PLACE_BITS = 12 };
    static struct recent_instruction recent[1 << PLACE_BITS];
    return &recent[hash >> (64 - PLACE_BITS)];
}

static uint64_t hash_with(uint64_t hash, uint8_t byte)
{
    return (hash + byte + 1) * 0x9e3779b97f4a7c15U;
}

/* These are instructions of their own only if what follows does not join them. */
static bool is_all_prefixes(const uint8_t *bytes, size_t size)
{
    static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                     0x66, 0x67, 0x9b, 0xf0, 0xf2, 0xf3};
    for (size_t i = 0; i < size; i++) {
        bool is_rex = (bytes[i] & 0xf0) == 0x40;
        if (!is_rex && !memchr(legacy, bytes[i], sizeof legacy))
            return false;
    }
    return true;
}

static void remember(const uint8_t *bytes, struct decoded decoded)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < decoded.size; i++)
        hash = hash_with(hash, bytes[i]);
    struct recent_instruction *place = place_for(hash);
    place->decoded = decoded;
    memcpy(place->bytes, bytes, decoded.size);
}

/* No instruction is the start of another, so the first that matches is the one. */
static struct decoded recall(const uint8_t *bytes, size_t size)
{
    uint64_t hash = 0;
    for (size_t length = 1; length <= MIN(size, MAX_INSTRUCTION); length++) {
        const struct recent_instruction *known =
            place_for(hash = hash_with(hash, bytes[length - 1]));
        if (known->decoded.size == length && memcmp(known->bytes, bytes, length) == 0)
            return known->decoded;
    }
    return (struct decoded){0};
}

/* All are decoded at this address, from which no target comes out as 0. */
#define NOMINAL_ADDRESS (UINT64_C(1) << 40)

static struct decoded disassemble(const uint8_t *bytes, size_t size)
{
    struct decoded decoded = {0};
    struct disassembler *disassembler = disassembler_for(ABI_X86_64);
    const uint8_t *next = bytes;
    uint64_t address = NOMINAL_ADDRESS;
    if (!capstone_library()->cs_disasm_iter(disassembler->handle, &next, &size, &address,
                                            disassembler->scratch))
        return decoded;
    decoded.size = (uint8_t)disassembler->scratch->size;
    decoded.kind = kind_of(disassembler->scratch);
    note_operands(disassembler->handle, disassembler->scratch, &decoded);
    if (!is_all_prefixes(bytes, decoded.size))
        remember(bytes, decoded);
    return decoded;
}

struct decoded site_decode(const uint8_t *bytes, size_t size, uint64_t address)
{
    struct decoded decoded = recall(bytes, size);
    if (!decoded.size)
        decoded = disassemble(bytes, size);
    decoded.branch_target += decoded.branch_target ? address - NOMINAL_ADDRESS : 0;
    decoded.operand_target += decoded.operand_target ? address - NOMINAL_ADDRESS : 0;
    return decoded;
}
