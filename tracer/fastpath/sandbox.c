/*
 * What other seccomp filters would make of the stub. They see its address and the calls that it
 * adds, so it makes only calls that they are sure to allow.
 */
#include "tracer/arch/numbers.h"
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A run of a filter over a call of which only some words are known. */
struct filter_trial {
    const struct sock_filter *program;
    size_t length;
    struct seccomp_data data;
    uint32_t known_words;
    bool explored[BPF_MAXINSNS]; /* With nothing known of the accumulator. */
};

static bool takes_branch(const struct sock_filter *jump, uint32_t value)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return value & jump->k;
    }
}

/* Only the accumulator is followed. Any other value is taken as unknown, and both ways tried. */
static bool always_allows(struct filter_trial *trial, size_t at)
{
    uint32_t value = 0;
    for (bool known = false; at < trial->length; at++) {
        const struct sock_filter *step = &trial->program[at];
        uint32_t action = step->k & SECCOMP_RET_ACTION_FULL;
        if (!known && trial->explored[at])
            return true;
        trial->explored[at] |= !known;
        if (BPF_CLASS(step->code) == BPF_RET)
            return BPF_RVAL(step->code) == BPF_K &&
                   (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG);
        if (step->code == (BPF_ALU | BPF_DIV | BPF_X)) /* By zero, it kills. */
            return false;
        if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k <= sizeof trial->data - 4) {
            known = trial->known_words >> step->k / 4 & 1;
            memcpy(&value, (const char *)&trial->data + step->k, sizeof value);
        } else if (step->code == (BPF_ALU | BPF_AND | BPF_K)) {
            value &= step->k;
        } else if (step->code == (BPF_JMP | BPF_JA)) {
            at += step->k;
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            known = false;
        } else if (known && BPF_SRC(step->code) == BPF_K) {
            at += takes_branch(step, value) ? step->jt : step->jf;
        } else if (always_allows(trial, at + 1 + step->jt)) {
            at += step->jf;
        } else {
            return false;
        }
    }
    return false;
}

/* With `arguments`, the second to the fourth are known: the others are addresses and descriptors.
 */
static bool allows(struct filter_trial *trial, uint64_t number, const uint64_t *arguments)
{
    enum {
        NUMBER_AND_ARCH = 3,
        MIDDLE_ARGUMENTS = 077 << offsetof(struct seccomp_data, args[1]) / 4
    };
    trial->data = (struct seccomp_data){.nr = (int)number, .arch = native_abis[0].audit_arch};
    trial->known_words = NUMBER_AND_ARCH | (arguments ? MIDDLE_ARGUMENTS : 0);
    if (arguments)
        memcpy(trial->data.args, arguments, sizeof trial->data.args);
    memset(trial->explored, false, trial->length);
    return always_allows(trial, 0);
}

static struct call_set calls_of_stub(const struct fastpath *fastpath)
{
    struct call_set calls = {0};
    for (size_t i = 0; i < fastpath->calls.count; i++)
        call_set_add(&calls, fastpath->calls.items[i]);
    for (enum helper helper = 0; helper < HELPER_COUNT; helper++)
        call_set_add(&calls, stub_helper_calls[helper]);
    call_set_add(&calls, CALL_gettid);
    call_set_add(&calls, CALL_close);
    call_set_add(&calls, CALL_munmap);
    return calls;
}

static bool forbids_cleanup(const struct call_set *forbidden)
{
    return call_set_has(forbidden, CALL_close) || call_set_has(forbidden, CALL_munmap);
}

/* A program that cannot be read is empty, and allows nothing. */
static size_t read_program(struct tracee *task, uint64_t address, struct sock_filter *program)
{
    struct sock_fprog header;
    if (task->call.event.abi != native_abis[0].abi ||
        memory_read(task, address, &header, sizeof header) != sizeof header ||
        header.len > BPF_MAXINSNS)
        return 0;
    return memory_read(task, (uintptr_t)header.filter, program, header.len * sizeof *program) /
           sizeof *program;
}

static bool reads_ip(const struct filter_trial *trial)
{
    for (size_t i = 0; i < trial->length; i++)
        if (trial->program[i].code == (BPF_LD | BPF_W | BPF_ABS) &&
            trial->program[i].k - offsetof(struct seccomp_data, instruction_pointer) <
                sizeof(uint64_t))
            return true;
    return !trial->length;
}

void fastpath_on_filter(struct fastpath *fastpath, struct tracee *task, uint64_t address)
{
    if (!fastpath)
        return;
    struct thread_group *process = task->process;
    struct sock_filter *program = allocate(BPF_MAXINSNS, sizeof *program);
    struct filter_trial trial = {.program = program,
                                 .length = read_program(task, address, program)};
    struct call_set calls = calls_of_stub(fastpath);
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (call_set_has(&calls, call) &&
            !allows(&trial, (uint64_t)syscall_number(native_abis[0].abi, call), NULL))
            call_set_add(&process->forbidden, call);
    struct setup_call first = install_first_call();
    process->forbids_setup |=
        forbids_cleanup(&process->forbidden) || !allows(&trial, first.number, first.arguments);
    for (size_t i = 0; i < SETUP_COUNT; i++)
        process->forbids_setup |=
            !allows(&trial, fastpath->tables.setup[i].number, fastpath->tables.setup[i].arguments);
    process->filter_reads_ip |= reads_ip(&trial);
    free(program);
    bounds_narrow(fastpath, task);
    if (process->filter_reads_ip)
        patch_withdraw_padded(fastpath, task);
}

/*
 * A filter that we have inherited cannot be read. So a child makes each call under one more, which
 * has it fail with ENOSYS unless the inherited one has a stronger answer. Returns how many passed.
 */
static size_t count_allowed(const struct setup_call *calls, size_t count, volatile size_t *passed)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
    };
    *passed = 0;
    /* With no exit signal, so that it can be waited for even if SIGCHLD is ignored. */
    pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT_OF(steps), steps}) != 0)
            count = 0;
        for (; *passed < count; ++*passed) {
            const uint64_t *with = calls[*passed].arguments;
            if (syscall((long)calls[*passed].number, with[0], with[1], with[2], with[3], with[4],
                        with[5]) != -1 ||
                errno != ENOSYS)
                break;
        }
        syscall(SYS_exit_group, 0);
    }
    if (child > 0)
        waitpid(child, NULL, __WALL);
    return *passed;
}

bool sandbox_try_inherited(struct fastpath *fastpath)
{
    if (prctl(PR_GET_SECCOMP) == 0)
        return true;
    size_t *passed =
        mmap(NULL, sizeof *passed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (passed == MAP_FAILED)
        return false;
    struct call_set calls = calls_of_stub(fastpath);
    ARRAY(struct setup_call) trials = {0};
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (call_set_has(&calls, call))
            ARRAY_PUSH(trials,
                       (struct setup_call){(uint64_t)syscall_number(native_abis[0].abi, call),
                                           {UINT64_MAX}});
    bool fit = count_allowed(fastpath->tables.setup, SETUP_COUNT, passed) == SETUP_COUNT;
    for (size_t i = 0; fit && i < trials.count; i++)
        if ((i += count_allowed(trials.items + i, trials.count - i, passed)) < trials.count)
            call_set_add(&fastpath->forbidden,
                         syscall_by_number(native_abis[0].abi, trials.items[i].number));
    free(trials.items);
    munmap(passed, sizeof *passed);
    return fit && !forbids_cleanup(&fastpath->forbidden);
}
