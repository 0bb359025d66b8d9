/* The seccomp filter, which gives the tracer only the calls that someone needs. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/arch/numbers.h"
#include "tracer/arch/registers.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"

#define TRACE SCMP_ACT_TRACE(FILTER_TAG)

enum purpose { ALWAYS, FOR_MODEL, FOR_FAST_PATH, FOR_PAGES, FOR_TOUCHES, FOR_NETWORK };

/* Calls that are wanted only with certain arguments. */
static const struct condition {
    enum purpose purpose;
    enum call_id call;
    unsigned argument;
    uint32_t mask, value;
} conditions[] = {
    {ALWAYS, CALL_prctl, 0, UINT32_MAX, PR_SET_SECCOMP},
    {ALWAYS, CALL_prctl, 0, UINT32_MAX, PR_SET_DUMPABLE},
    {FOR_MODEL, CALL_ioctl, 1, UINT32_MAX, REQUEST_FIOCLEX},
    {FOR_MODEL, CALL_ioctl, 1, UINT32_MAX, REQUEST_FIONCLEX},
    {FOR_MODEL, CALL_ioctl, 1, UINT32_MAX, REQUEST_FICLONE},
    {FOR_MODEL, CALL_ioctl, 1, UINT32_MAX, REQUEST_FICLONERANGE},
    {FOR_FAST_PATH, CALL_prctl, 0, UINT32_MAX, PR_SET_TSC},
    {FOR_FAST_PATH, CALL_prctl, 0, UINT32_MAX, PR_SET_SYSCALL_USER_DISPATCH},
    {FOR_FAST_PATH, CALL_mprotect, 2, PROT_WRITE, PROT_WRITE},
    {FOR_FAST_PATH, CALL_pkey_mprotect, 2, PROT_WRITE, PROT_WRITE},
    {FOR_FAST_PATH, CALL_setrlimit, 0, UINT32_MAX, RLIMIT_AS},
    {FOR_FAST_PATH, CALL_prlimit64, 1, UINT32_MAX, RLIMIT_AS},
    {FOR_FAST_PATH, CALL_setrlimit, 0, UINT32_MAX, RLIMIT_DATA},
    {FOR_FAST_PATH, CALL_prlimit64, 1, UINT32_MAX, RLIMIT_DATA},
    {FOR_FAST_PATH, CALL_arch_prctl, 0, UINT32_MAX, REQUEST_SHADOW_STACK},
    {FOR_PAGES, CALL_mprotect, 2, PROT_WRITE, PROT_WRITE},
    {FOR_PAGES, CALL_pkey_mprotect, 2, PROT_WRITE, PROT_WRITE},
    {FOR_PAGES, CALL_madvise, 2, UINT32_MAX, ADVICE_DONT_NEED},
    {FOR_PAGES, CALL_madvise, 2, UINT32_MAX, ADVICE_DONT_NEED_LOCKED},
    {FOR_PAGES, CALL_madvise, 2, UINT32_MAX, ADVICE_REMOVE},
    {FOR_PAGES, CALL_madvise, 2, UINT32_MAX, ADVICE_PAGE_OUT},
    {FOR_TOUCHES, CALL_madvise, 2, UINT32_MAX, ADVICE_POPULATE_READ},
    {FOR_TOUCHES, CALL_madvise, 2, UINT32_MAX, ADVICE_POPULATE_WRITE},
    {FOR_NETWORK, CALL_getsockopt, 2, UINT32_MAX, SO_ERROR},
};

static bool applies(const struct tracer *tracer, const struct condition *condition)
{
    const struct needs *needs = &tracer->capture.needs;
    const bool purposes[] = {[ALWAYS] = true,
                             [FOR_MODEL] = needs->analysed_calls,
                             [FOR_FAST_PATH] = tracer->fastpath,
                             [FOR_PAGES] = tracer->pages,
                             [FOR_TOUCHES] = needs->touches,
                             [FOR_NETWORK] = needs->network};
    return purposes[condition->purpose];
}

static bool filter_always_stops(const struct tracer *tracer, enum call_id call)
{
    const struct syscall *row = syscall_row(call);
    if (call_set_has(&tracer->capture.needs.calls, call) || row->operation == OP_SPAWN ||
        call == CALL_seccomp || probes_need_call(tracer->probes, call))
        return true;
    if (tracer->fastpath && (call == CALL_chroot || call == CALL_mlockall ||
                             (sets_ids(call) && !tracer->may_trace_any)))
        return true;
    if (tracer->capture.needs.touches && (call == CALL_mlock || call == CALL_mlock2 ||
                                          call == CALL_mlockall || call == CALL_userfaultfd))
        return true;
    if (tracer->capture.needs.network && is_socket_call(call))
        return true;
    if (tracer->async && (is_queue_call(call) || row->operation == OP_UNMAP))
        return true;
    if (is_mapping_call(call) && (tracer->fastpath || tracer->stacks_asked_for))
        return true;
    return tracer->capture.needs.analysed_calls && (row->classes & CLASS_ANALYSED) &&
           row->operation != OP_IOCTL;
}

static bool may_stop(const struct tracer *tracer, enum call_id call)
{
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        if (conditions[i].call == call && applies(tracer, &conditions[i]))
            return true;
    /* These stand for many calls. */
    return filter_always_stops(tracer, call) || call == CALL_socketcall || call == CALL_ipc;
}

static bool exists_here(enum call_id call)
{
    for (size_t i = 0; i < COUNT_OF(native_abis); i++)
        if (syscall_number(native_abis[i].abi, call) >= 0)
            return true;
    return false;
}

static int library_number(enum call_id call)
{
    return call == CALL_UNKNOWN ? __NR_SCMP_ERROR
                                : seccomp_syscall_resolve_name(syscall_row(call)->name);
}

/* libseccomp has no way to name a call that is newer than itself, other than as the default. */
static bool needs_trace_by_default(const struct tracer *tracer)
{
    for (enum call_id call = CALL_UNKNOWN; call < CALL_COUNT; call++)
        if (filter_always_stops(tracer, call) && (call == CALL_UNKNOWN || exists_here(call)) &&
            library_number(call) == __NR_SCMP_ERROR)
            return true;
    return false;
}

static int list_allowed(const struct tracer *tracer, scmp_filter_ctx context)
{
    int error = 0;
    for (enum call_id call = CALL_UNKNOWN; call < CALL_COUNT && !error; call++)
        if (!may_stop(tracer, call) && exists_here(call) && library_number(call) != __NR_SCMP_ERROR)
            error = seccomp_rule_add(context, SCMP_ACT_ALLOW, library_number(call), 0);
    return error;
}

static int list_traced(const struct tracer *tracer, scmp_filter_ctx context)
{
    int error = 0;
    for (enum call_id call = CALL_UNKNOWN; call < CALL_COUNT && !error; call++)
        if (filter_always_stops(tracer, call) && library_number(call) != __NR_SCMP_ERROR)
            error = seccomp_rule_add(context, TRACE, library_number(call), 0);
    for (size_t i = 0; i < COUNT_OF(conditions) && !error; i++) {
        const struct condition *rule = &conditions[i];
        if (applies(tracer, rule) && !filter_always_stops(tracer, rule->call))
            error = seccomp_rule_add(
                context, TRACE, library_number(rule->call), 1,
                SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value));
    }
    return error;
}

/* Through a socket, since a limit on the size of files would cut even a memfd short. */
static int export_program(scmp_filter_ctx context, struct buffer *program)
{
    enum { MAX_SIZE = BPF_MAXINSNS * sizeof(struct sock_filter) };
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
        return -errno;
    int error = seccomp_export_bpf(context, ends[0]);
    ssize_t size = error ? 0 : read(ends[1], buffer_room(program, MAX_SIZE), MAX_SIZE);
    if (size < 0)
        error = -errno;
    else
        program->size = (size_t)size;
    close(ends[0]);
    close(ends[1]);
    return error;
}

/*
 * libseccomp cannot test the instruction pointer, so each of its "trace" answers becomes a jump to
 * a test of ours. Calls that are allowed outright keep the kernel's cached answer.
 */
static void exempt_stub(struct buffer *program)
{
    enum { IP = offsetof(struct seccomp_data, instruction_pointer) };
    struct sock_filter *instructions = (struct sock_filter *)program->bytes;
    size_t count = program->size / sizeof *instructions;
    for (size_t i = 0; i < count; i++)
        if (instructions[i].code == (BPF_RET | BPF_K) && instructions[i].k == TRACE)
            instructions[i] =
                (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)(count - i - 1));

    struct exempt_addresses exempt = fastpath_exempt_addresses();
    struct sock_filter test[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, IP + sizeof(uint32_t)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, IP),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, exempt.last, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, exempt.first, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, TRACE),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    buffer_add(program, test, sizeof test);
}

bool filter_build(struct tracer *tracer, struct failure *failure)
{
    tracer->tracees.has_filter = true;
    for (enum call_id call = CALL_UNKNOWN; call < CALL_COUNT; call++)
        if (filter_always_stops(tracer, call))
            call_set_add(&tracer->tracees.filtered_calls, call);
    bool by_default = needs_trace_by_default(tracer);
    scmp_filter_ctx context = seccomp_init(by_default ? TRACE : SCMP_ACT_ALLOW);
    if (!context)
        return FAIL(failure, "this kernel has no seccomp filters; use --no-seccomp");
    /* The default for an unexpected architecture is to kill. */
    int error = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, TRACE);
    if (!error)
        error = seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, 2); /* A tree, not a list. */
    for (size_t i = 1; i < COUNT_OF(native_abis) && !error; i++)
        error = seccomp_arch_add(context, native_abis[i].audit_arch);
    if (!error)
        error = by_default ? list_allowed(tracer, context) : list_traced(tracer, context);
    if (!error)
        error = export_program(context, &tracer->filter);
    seccomp_release(context);
    if (error)
        return FAIL(failure, "cannot build the seccomp filter: %s; use --no-seccomp",
                    strerror(-error));
    if (tracer->fastpath)
        exempt_stub(&tracer->filter);
    return true;
}

bool filter_install(const struct buffer *filter)
{
    struct sock_fprog program = {(unsigned short)(filter->size / sizeof(struct sock_filter)),
                                 (struct sock_filter *)filter->bytes};
    unsigned flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0)
        return true;
    /* no_new_privs is for good and disables setuid, so it is set only where the kernel insists. */
    return errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0;
}
