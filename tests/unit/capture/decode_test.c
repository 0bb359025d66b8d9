#include "tests/support/shell.h"
#include "tracer/arch/numbers.h"
#include "tracer/arch/registers.h"
#include "tracer/capture/decode.h"

static struct event decode(enum abi abi, enum call_id call, struct raw_call raw)
{
    struct thread_group process = {0};
    struct tracee task = {.process = &process};
    raw.abi = abi;
    raw.number = (uint64_t)syscall_number(abi, call);
    struct event event = *decode_call(&task, &raw);
    assert_number(event.call, call);
    return event;
}

#define DECODE(abi, call, ...)                                                                     \
    decode(abi, CALL_##call, (struct raw_call){.registers = {__VA_ARGS__}})

Test(decode, joins_the_halves_of_an_offset)
{
    assert_number(DECODE(ABI_I386, pread64, 3, 0, 10, 0x80000001, 2).args[3], 0x280000001);
    assert_number(DECODE(ABI_I386, _llseek, 3, 2, 0x80000001, 0, 1).args[1], 0x280000001);
    assert_number(DECODE(ABI_I386, _llseek, 3, 2, 0x80000001, 0, 1).args[3], 1);
    assert_number(DECODE(ABI_I386, preadv2, 3, 0, 1, ~0U, ~0U, 8).args[3], -1);
    assert_number(DECODE(ABI_X86_64, preadv2, 3, 0, 1, 77, 99, 8).args[3], 77);
    assert_number(DECODE(ABI_X86_64, preadv2, 3, 0, 1, 77, 99, 8).args[4], 8);
}

Test(decode, ignores_the_bits_that_the_kernel_does)
{
    assert_number(DECODE(ABI_X86_64, openat, 0xffffff9c).args[0], -100);
    assert_number(DECODE(ABI_X86_64, close, 0xdead00000005).args[0], 5);
    assert_number(DECODE(ABI_I386, read, 3, 0xdead00001000, 1).args[1], 0x1000);
    assert_number(DECODE(ABI_I386, mmap2, 0, 1, 0, 0, 3, 0x100000).args[5], 0x100000000);
}

Test(decode, tells_a_high_address_from_an_error)
{
    assert_number(abi_widen_result(ABI_I386, 0xfffffffe), -2);
    assert_number(abi_widen_result(ABI_I386, (int32_t)0xf7f00000), 0xf7f00000);
}
