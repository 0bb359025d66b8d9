#include "tracer/arch/numbers.h"

enum { NUMBERED_ABIS = ABI_X32 + 1, NUMBER_LIMIT = 600 };

/* Both tables count numbers from 1, which leaves 0 for every call that an ABI lacks. */
#pragma GCC diagnostic ignored "-Woverride-init"

static const uint16_t numbers[CALL_COUNT][NUMBERED_ABIS] = {
#define NUMBERS(name, x86_64, i386, x32) [CALL_##name] = {(x86_64) + 1, (i386) + 1, (x32) + 1},
#include "tracer/arch/x86_64/numbers.def"
#undef NUMBERS
};

static const uint16_t calls[NUMBERED_ABIS][NUMBER_LIMIT + 1] = {
#define NUMBERS(name, x86_64, i386, x32)                                                           \
    [ABI_X86_64][(x86_64) + 1] = CALL_##name, [ABI_I386][(i386) + 1] = CALL_##name,                \
                            [ABI_X32][(x32) + 1] = CALL_##name,
#include "tracer/arch/x86_64/numbers.def"
#undef NUMBERS
};

enum call_id syscall_by_number(enum abi abi, uint64_t number)
{
    if (abi == ABI_X32)
        number &= ~(uint64_t)X32_CALL_BIT;
    if ((unsigned)abi >= NUMBERED_ABIS || number >= NUMBER_LIMIT)
        return CALL_UNKNOWN;
    return calls[abi][number + 1];
}

int syscall_number(enum abi abi, enum call_id call)
{
    if ((unsigned)abi >= NUMBERED_ABIS || !numbers[call][abi])
        return -1;
    return (numbers[call][abi] - 1) | (abi == ABI_X32 ? X32_CALL_BIT : 0);
}
