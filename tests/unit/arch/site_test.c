#include <string.h>

#include "tests/support/shell.h"
#include "tracer/arch/site.h"

#define START UINT64_C(0x7f0000001100)
#define TRAMPOLINE (START - 0x10000000)

enum { LEAD_IN = 64 };

/* The code starts 16-aligned after some one-byte instructions, and traps follow only if it says. */
static bool plan(const char *code, size_t size, size_t call, struct site *site)
{
    uint8_t bytes[LEAD_IN + CODE_AFTER];
    memset(bytes, 0xf8, sizeof bytes); /* clc */
    memcpy(bytes + LEAD_IN, code, size);
    struct code_window window = {START - LEAD_IN, bytes, sizeof bytes, NULL, 0};
    bool planned = site_plan(&window, START + call, site);
    return planned;
}

#define PLAN(before, after, site)                                                                  \
    plan(before "\x0f\x05" after, sizeof(before "\x0f\x05" after) - 1, sizeof(before) - 1, site)

/* The two changes replace those of the plan. */
static bool link_at(struct site *site, uint64_t trampoline, uint8_t code[TRAMPOLINE_SIZE])
{
    return site_link(&(struct placed_site){site, 0, trampoline}, code, &site->entry, &site->pad);
}

static uint64_t target_of(const uint8_t *field, uint64_t next)
{
    int32_t distance;
    memcpy(&distance, field, sizeof distance);
    return next + (uint64_t)distance;
}

Test(site, turns_the_load_of_the_call_number_into_the_jump)
{
    struct site site;
    uint8_t code[TRAMPOLINE_SIZE];
    cr_assert(PLAN("\xb8\x11\0\0\0", "\xc3", &site));
    cr_assert(link_at(&site, TRAMPOLINE, code));
    assert_number(site.entry.address, START);
    assert_number(site.pad.size, 0);
    assert_number(target_of(site.entry.patched + 1, START + 5), TRAMPOLINE + MOVED_ROOM - 5);
    cr_assert_arr_eq(code + MOVED_ROOM - 5, "\xb8\x11\0\0\0", 5);
    cr_assert_not(link_at(&site, START - (UINT64_C(3) << 30), code));
}

Test(site, is_not_fooled_by_the_tail_of_a_longer_instruction)
{
    struct site site;
    cr_assert(PLAN("\xc7\x45\xb8\0\0\x01\0", "\xc3", &site)); /* movl $0x10000, -0x48(%rbp) */
    assert_number(site.entry.address, START);
    /* With a call's number there, it may as well be two bytes of data before a function. */
    cr_assert_not(PLAN("\xc7\x45\xb8\x03\0\0\0", "\xc3", &site));
}

Test(site, relocates_a_branch_and_a_rip_relative_operand)
{
    struct site site;
    uint8_t code[TRAMPOLINE_SIZE];
    /* cmpb $0, 0x100(%rip); je +0x20; xor %eax, %eax */
    cr_assert(PLAN("\x80\x3d\0\x01\0\0\0\x74\x20\x31\xc0", "\xc3", &site));
    cr_assert(link_at(&site, TRAMPOLINE, code));
    size_t compare = MOVED_ROOM - 15, branch = compare + 7;
    assert_number(target_of(code + compare + 2, TRAMPOLINE + branch), START + 7 + 0x100);
    assert_number(code[branch + 1], 0x84);
    assert_number(target_of(code + branch + 2, TRAMPOLINE + branch + 6), START + 9 + 0x20);
    assert_number(
        site_original_address(&(struct placed_site){&site, 0, TRAMPOLINE}, TRAMPOLINE + branch + 6),
        START + 9);
    assert_number(
        site_original_address(&(struct placed_site){&site, 0, TRAMPOLINE}, TRAMPOLINE + MOVED_ROOM),
        START + 11);
}

Test(site, uses_padding_where_no_instruction_is_long_enough)
{
    struct site site;
    uint8_t code[TRAMPOLINE_SIZE];
    cr_assert(PLAN("\x31\xc0", "\xc3\xcc\xcc\xcc\xcc\xcc", &site));
    cr_assert(link_at(&site, TRAMPOLINE, code));
    assert_number(site.pad.address, START + 5);
    cr_assert_arr_eq(site.entry.patched, "\xeb\x01", 2);
}

Test(site, hides_the_jump_in_a_nop_that_stays_one)
{
    struct site site;
    cr_assert(PLAN("\x31\xc0", "\xc3\x66\x2e\x0f\x1f\x84\0\0\0\0\0", &site));
    assert_number(site.pad.address, START + 10);
}

Test(site, leaves_alone_what_could_be_live)
{
    struct site site;
    cr_assert_not(PLAN("\x31\xc0", "\xc3", &site), "no room");
    cr_assert_not(PLAN("\x31\xc0", "\xf8\xcc\xcc\xcc\xcc\xcc", &site), "fallen into");
    cr_assert_not(PLAN("\x31\xc0", "\x72\x02\xc3\xcc\xcc\xcc\xcc\xcc", &site), "jumped into");
    cr_assert_not(PLAN("\x31\xc0", "\xc3\x66\x0f\x1f\x44\0\0", &site),
                  "a function may begin with a nop");
    cr_assert_not(PLAN("\xe8\0\x10\0\0", "\xc3", &site), "a call has a return address");
    cr_assert_not(PLAN("\xb8\x11\0", "\xc3", &site), "not an instruction at all");
}

Test(site, trusts_nothing_after_bytes_that_it_cannot_decode)
{
    struct site site;
    cr_assert_not(PLAN("\x06\xb8\x11\0\0\0", "\xc3", &site));
}

Test(site, never_puts_a_jump_where_a_branch_may_land)
{
    struct site site;
    /* je +1; lock addl $1, 0x100(%rip); xor %eax, %eax */
    cr_assert_not(PLAN("\x74\x01\xf0\x83\x05\0\x01\0\0\x01\x31\xc0", "\xc3", &site));
    /* The same with no branch in sight, and with a branch into the constant of a mov. */
    cr_assert_not(PLAN("\xf0\x83\x05\0\x01\0\0\x01\x31\xc0", "\xc3", &site));
    cr_assert_not(PLAN("\x74\x01\xb8\x90\x90\x31\xc0", "\xc3", &site));
}

#define PLACE(at, bytes) memcpy(at, (const uint8_t[]){bytes}, sizeof(bytes) - 1)

Test(site, finds_only_calls_that_their_neighbours_prove)
{
    uint8_t code[128] = {0};
    PLACE(code + 20, "\x0f\x05");
    PLACE(code + 40, "\xb8\x01\x01\0\0\x0f\x05");
    PLACE(code + 68, "\x31\xc0\x0f\x05\x48\x3d\0\xf0\xff\xff");
    PLACE(code + 95, "\x4c\x8b\x4c\x24\x08\x0f\x05\xc3");
    size_t at = 0;
    int64_t number;
    cr_assert(site_search(code, sizeof code, &at, &number));
    assert_number(at, 45);
    assert_number(number, 0x101);
    at++;
    cr_assert(site_search(code, sizeof code, &at, &number));
    assert_number(at, 70);
    assert_number(number, 0);
    at++;
    cr_assert(site_search(code, sizeof code, &at, &number));
    assert_number(at, 100);
    assert_number(number, -1);
    at++;
    cr_assert_not(site_search(code, sizeof code, &at, &number));
}

Test(site, finds_the_wrapper_of_go)
{
    uint8_t code[64] = {0};
    PLACE(code + 20, "\x48\x89\xce\x48\x89\xdf\x0f\x05\x48\x3d\x01\xf0\xff\xff");
    size_t at = 0;
    int64_t number;
    cr_assert(site_search(code, sizeof code, &at, &number));
    assert_number(at, 26);
    assert_number(number, -1);
}
