#include <fcntl.h>
#include <seccomp.h>

#include "tests/support/shell.h"
#include "tracer/abi/formats/constants.h"
#include "tracer/abi/formats/formats.h"
#include "tracer/arch/numbers.h"

static enum call_id named(const char *name)
{
    return syscall_by_name(name, strlen(name));
}

Test(call_table, finds_every_row_by_name_and_number)
{
    for (enum call_id call = CALL_UNKNOWN + 1; call < CALL_COUNT; call++) {
        assert_number(named(syscall_row(call)->name), call);
        for (enum abi abi = ABI_X86_64; abi <= ABI_X32; abi++)
            if (syscall_number(abi, call) >= 0)
                assert_number(syscall_by_number(abi, syscall_number(abi, call)), call);
    }
    assert_number(named("rea"), CALL_UNKNOWN);
    assert_number(named(""), CALL_UNKNOWN);
    assert_number(syscall_by_number(ABI_X86_64, UINT64_MAX), CALL_UNKNOWN);
    assert_number(syscall_number(ABI_X86_64, CALL_mmap2), -1);
}

Test(call_table, agrees_with_libseccomp)
{
    const uint32_t architectures[] = {SCMP_ARCH_X86_64, SCMP_ARCH_X86, SCMP_ARCH_X32,
                                      SCMP_ARCH_AARCH64, SCMP_ARCH_ARM};
    int compared = 0;
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        for (int number = 0; number <= 450; number++) {
            char *name = seccomp_syscall_resolve_num_arch(
                architectures[abi], number | (abi == ABI_X32 ? X32_CALL_BIT : 0));
            cr_expect(!name || named(name) != CALL_UNKNOWN, "no row for %s", name);
            if (name && abi <= ABI_X32)
                cr_expect(syscall_by_number(abi, number) == named(name), "%s is %d", name, number);
            compared += name != NULL;
            free(name);
        }
    }
    cr_assert(compared > 1500);
}

Test(call_table, gives_each_operation_the_roles_that_it_reads)
{
    static const enum role needed[][3] = {[OP_READ] = {ROLE_FD},
                                          [OP_WRITE] = {ROLE_FD},
                                          [OP_COPY] = {ROLE_FD, ROLE_FD2},
                                          [OP_SEEK] = {ROLE_FD, ROLE_OFFSET, ROLE_WHENCE},
                                          [OP_OPEN] = {ROLE_PATH},
                                          [OP_NEW_FD_PAIR] = {ROLE_FD_PAIR},
                                          [OP_FCNTL] = {ROLE_FD, ROLE_COMMAND, ROLE_VALUE},
                                          [OP_STAT] = {ROLE_STAT},
                                          [OP_MAP] = {ROLE_FD, ROLE_OFFSET, ROLE_LENGTH},
                                          [OP_SYNC] = {ROLE_FD},
                                          [OP_TRUNCATE] = {ROLE_LENGTH},
                                          [OP_RENAME] = {ROLE_PATH, ROLE_PATH2},
                                          [OP_LINK] = {ROLE_PATH, ROLE_PATH2},
                                          [OP_EXEC] = {ROLE_PATH, ROLE_ARGV},
                                          [OP_RECEIVE_FDS] = {ROLE_FD, ROLE_MESSAGE},
                                          [OP_SEND] = {ROLE_FD, ROLE_LENGTH},
                                          [OP_RECEIVE] = {ROLE_FD, ROLE_LENGTH, ROLE_FLAGS},
                                          [OP_CONNECT] = {ROLE_FD},
                                          [OP_ACCEPT] = {ROLE_NONE}};
    for (enum call_id call = 0; call < CALL_COUNT; call++) {
        const struct syscall *row = syscall_row(call);
        cr_expect(row->operation != OP_NONE || !(row->classes & CLASS_ANALYSED), "%s", row->name);
        for (int i = 0; i < 3 && needed[row->operation][i]; i++)
            cr_expect(row->slot_of_role[needed[row->operation][i]] >= 0, "%s", row->name);
        for (int slot = 0; slot < row->argument_count; slot++)
            assert_number(row->slot_of_role[row->arguments[slot].role],
                          row->arguments[slot].role ? slot : -1);
    }
}

/* A member that lay outside its structure would be left out without a word. */
static void check_layout(const struct format *format, const char *call)
{
    if (!format)
        return;
    check_layout(format->target, call);
    for (const struct name *name = format->names; name && name->text; name++)
        for (int i = 0; name->operands && i < OPERAND_COUNT; i++)
            check_layout(name->operands[i], call);
    for (int narrow = 0; narrow < 2; narrow++) {
        if (format->kind == FORMAT_POINTER || format->kind == FORMAT_VECTOR)
            cr_expect(format->target->size[narrow], "%s points to something with no size", call);
        for (const struct member *member = format->members; member && member->format; member++) {
            struct member_place place = member->place[narrow];
            cr_expect(place.offset + place.size <= format->size[narrow], "%s: %s", call,
                      member->name);
            if (member->format->kind == FORMAT_STRUCTURE)
                assert_number(place.size, member->format->size[narrow]);
            check_layout(member->format, call);
        }
    }
}

Test(call_table, has_structures_that_hold_their_members)
{
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        for (int slot = 0; slot < syscall_row(call)->argument_count; slot++)
            check_layout(argument_format(call, slot), syscall_row(call)->name);
}

static long long constant(const char *name)
{
    uint64_t value;
    return constant_by_name(name, strlen(name), &value) ? (long long)value : -12345;
}

Test(call_table, knows_constants_by_name)
{
    assert_number(constant("O_LARGEFILE"), 0100000);
    assert_number(constant("O_RDONLY"), 0);
    assert_number(constant("AT_FDCWD"), AT_FDCWD);
    assert_number(constant("FICLONE"), REQUEST_FICLONE);
    assert_number(constant("BTRFS_IOC_CLONE_RANGE"), REQUEST_FICLONERANGE);
    assert_number(constant("S_IFREG"), 0100000);
    assert_number(constant("SOCK_CLOEXEC"), O_CLOEXEC);
    assert_number(constant("CLONE_INTO_CGROUP"), 1LL << 33);
    assert_number(constant("ERESTART_RESTARTBLOCK"), ERESTART_RESTARTBLOCK);
    assert_number(constant("SIGRT_2"), 34);
    assert_number(constant("O_RDONL"), -12345);
    cr_assert_null(errno_name(600));
}
