/* Signals: their names, sets, actions and details. */
#include <signal.h>

#include "tracer/abi/formats/formats.h"
#include "tracer/arch/numbers.h"

enum { AUDIT_ARCH_I386 = 0x40000003 };

static void show_signal(struct decoder *decoder, struct datum datum)
{
    int number = (int)signed_in(datum);
    if (signal_name(number))
        show_constant(decoder, RADIX_SIGNED, number, signal_name(number));
    else
        print_signed(decoder->out, number);
}

static void show_signal_number(struct decoder *decoder, struct datum datum)
{
    print_unsigned(decoder->out, number_in(datum));
    if (signal_name(signed_in(datum)))
        print_format(decoder->out, VALUE_SYMBOLS, " (%s)", signal_name(signed_in(datum)));
}

/* A set that is two-thirds full is shown by what it lacks. */
static void show_sigset(struct decoder *decoder, struct datum datum)
{
    uint64_t set = number_in(datum);
    size_t bits = 8 * smaller(datum.size, 8);
    bool most = (size_t)__builtin_popcountll(set) >= bits * 2 / 3;
    set = most ? ~set : set;
    print_begin(decoder->out, most ? COMPOUND_ALL_BUT : COMPOUND_SET);
    for (size_t bit = 0; bit < bits; bit++) {
        if (set >> bit & 1) {
            print_item(decoder->out);
            show_constant(decoder, RADIX_UNSIGNED, (int64_t)bit + 1,
                          signal_name((int64_t)bit + 1) + strlen("SIG"));
        }
    }
    print_end(decoder->out);
}

const struct format signal_format = {CUSTOM(show_signal, 0)};
const struct format signal_number_format = {CUSTOM(show_signal_number, 0)};
const struct format sigset_format = {CUSTOM(show_sigset, 0), SIZE(8, 8)};
const struct format old_sigset_format = {CUSTOM(show_sigset, 0), SIZE(4, 4)};
/* The call's last argument is the size of the set, and the kernel takes only one size. */
static void show_checked_set(struct decoder *decoder, uint64_t address, uint64_t size)
{
    if (size == size_of(decoder, AS(sigset)) ||
        (size == size_of(decoder, AS(old_sigset)) && decoder->narrow))
        show_target(decoder, size == size_of(decoder, AS(sigset)) ? AS(sigset) : AS(old_sigset),
                    address);
    else
        print_address(decoder->out, address);
}

static void show_sized_set(struct decoder *decoder, struct datum datum)
{
    int slot = decoder->event->call == CALL_signalfd4
                   ? 2
                   : syscall_row(decoder->event->call)->argument_count - 1;
    show_checked_set(decoder, number_in(datum), argument(decoder, slot));
}

static void show_sigset_before_size(struct decoder *decoder, struct datum datum)
{
    show_checked_set(decoder, number_in(datum), load_word(decoder, datum.record, 1));
}

/* This call alone takes part of a set. */
static void show_pending_set(struct decoder *decoder, struct datum datum)
{
    uint64_t size = argument(decoder, 1);
    const uint8_t *bytes = peek_or_show_address(decoder, number_in(datum), size <= 8 ? size : 0);
    uint64_t set = bytes ? load(bytes, size) : 0;
    if (bytes)
        show_sigset(decoder, datum_at((const uint8_t *)&set, 0, size > 4 ? 8 : 4));
}

const struct format pending_set_format = {OUTPUT(show_pending_set), .target = AS(sigset)};
const struct format sigset_in_format = {CUSTOM(show_sized_set, ON_ENTRY), .target = AS(sigset)};
const struct format sigset_out_format = {OUTPUT(show_sized_set), .target = AS(sigset)};
const struct format sized_sigset_format = {
    STRUCTURE(16, 8, MEMBER(sigmask, WORD(0), ANONYMOUS(CUSTOM(show_sigset_before_size, 0))),
              MEMBER(sigsetsize, WORD(1), AS(unsigned)))};

static void show_mask_result(struct decoder *decoder, struct datum datum)
{
    print_hex(decoder->out, number_in(datum));
    print_symbols(decoder->out, decoder->event->call == CALL_ssetmask ? " (old mask " : " (mask ");
    show_sigset(decoder, datum_at(datum.bytes, 0, 4));
    print_symbols(decoder->out, ")");
}

const struct format mask_result_format = {CUSTOM(show_mask_result, 0)};
const struct format mask_change_format = {
    CHOICE("SIG_???", N(SIG_BLOCK, 0), N(SIG_UNBLOCK, 1), N(SIG_SETMASK, 2))};
const struct format signalfd_flags_format = {
    FLAGS("SFD_???", N(SFD_CLOEXEC, 0x80000), N(SFD_NONBLOCK, 0x800))};

enum { HAS_RESTORER = 0x04000000 };

const struct format signal_handler_format = {
    CHOICE_OR(AS(address), N(SIG_DFL, 0), N(SIG_IGN, 1), N(SIG_ERR, UINT64_MAX))};
const struct format handler_result_format = {ANNOTATED(AS(hex), AS(signal_handler))};
static const struct format action_flags_format = {
    FLAGS("SA_???", N(SA_RESTORER, HAS_RESTORER), N(SA_ONSTACK, 0x8000000),
          N(SA_RESTART, 0x10000000), N(SA_INTERRUPT, 0x20000000), N(SA_NODEFER, 0x40000000),
          N(SA_RESETHAND, 0x80000000), N(SA_SIGINFO, 4), N(SA_NOCLDSTOP, 1), N(SA_NOCLDWAIT, 2))};

static bool has_restorer(const struct decoder *decoder, const uint8_t *action)
{
    return load_word(decoder, action, decoder->event->call == CALL_sigaction ? 2 : 1) &
           HAS_RESTORER;
}

const struct format sigaction_format = {STRUCTURE(
    32, 20, MEMBER(sa_handler, WORD(0), AS(signal_handler)),
    MEMBER(sa_mask, AT2(24, 8, 12, 8), AS(sigset)), MEMBER(sa_flags, WORD(1), AS(action_flags)),
    MEMBER(sa_restorer, WORD(2), AS(address), .present = has_restorer))};
const struct format old_sigaction_format = {
    STRUCTURE(32, 16, MEMBER(sa_handler, WORD(0), AS(signal_handler)),
              MEMBER(sa_mask, WORD(1), AS(sigset)), MEMBER(sa_flags, WORD(2), AS(action_flags)),
              MEMBER(sa_restorer, WORD(3), AS(address), .present = has_restorer))};

static const struct format stack_flags_format = {
    FLAGS("SS_???", N(SS_ONSTACK, 1), N(SS_DISABLE, 2), N(SS_AUTODISARM, 0x80000000))};
const struct format signal_stack_format = {STRUCTURE(
    24, 12, MEMBER(ss_sp, WORD(0), AS(address)), MEMBER(ss_flags, AT2(8, 4, 4, 4), AS(stack_flags)),
    MEMBER(ss_size, WORD(2), AS(unsigned)))};

/*
 * The event has no stack pointer, so the mask is put together here and kept under an address of
 * our own. The offsets are those of the kernel's signal frames, once the handler has returned.
 */
static void show_signal_frame(struct decoder *decoder, struct datum datum)
{
    (void)datum;
    enum { OWN_ADDRESS = 1 };
    const struct memory_reader *memory = decoder->memory;
    if (decoder->capturing && memory->stack_pointer) {
        bool is_old = decoder->event->call == CALL_sigreturn;
        uint64_t low = memory->stack_pointer + (is_old ? 80 : decoder->narrow ? 248 : 296);
        uint64_t high = is_old ? memory->stack_pointer + 712 : low + 4;
        uint32_t mask[2];
        if (memory->read(memory->context, low, &mask[0], 4) == 4 &&
            memory->read(memory->context, high, &mask[1], 4) == 4)
            builder_attach(decoder->builder, ATTACH_MEMORY_IN, decoder->slot, mask, sizeof mask)
                ->index = OWN_ADDRESS;
    }
    const uint8_t *mask = decoder->out ? peek_all(decoder, OWN_ADDRESS, 8) : NULL;
    if (mask) {
        print_notation(decoder->out, "{");
        show_member(decoder, "mask", AS(sigset), datum_at(mask, 0, 8));
        print_notation(decoder->out, "}");
    }
}

const struct format signal_frame_format = {CUSTOM(show_signal_frame, ON_ENTRY)};

static const struct format sender_format = {CHOICE(
    NULL, N(SI_USER, 0), N(SI_KERNEL, 128), N(SI_QUEUE, -1), N(SI_TIMER, -2), N(SI_MESGQ, -3),
    N(SI_ASYNCIO, -4), N(SI_SIGIO, -5), N(SI_TKILL, -6), N(SI_DETHREAD, -7), N(SI_ASYNCNL, -60))};

static const struct format *const causes[] = {
    [SIGILL] = ANONYMOUS(CHOICE(NULL, N(ILL_ILLOPC, 1), N(ILL_ILLOPN, 2), N(ILL_ILLADR, 3),
                                N(ILL_ILLTRP, 4), N(ILL_PRVOPC, 5), N(ILL_PRVREG, 6),
                                N(ILL_COPROC, 7), N(ILL_BADSTK, 8), N(ILL_BADIADDR, 9))),
    [SIGTRAP] = ANONYMOUS(CHOICE(NULL, N(TRAP_BRKPT, 1), N(TRAP_TRACE, 2), N(TRAP_BRANCH, 3),
                                 N(TRAP_HWBKPT, 4), N(TRAP_UNK, 5), N(TRAP_PERF, 6))),
    [SIGBUS] = ANONYMOUS(CHOICE(NULL, N(BUS_ADRALN, 1), N(BUS_ADRERR, 2), N(BUS_OBJERR, 3),
                                N(BUS_MCEERR_AR, 4), N(BUS_MCEERR_AO, 5))),
    [SIGFPE] =
        ANONYMOUS(CHOICE(NULL, N(FPE_INTDIV, 1), N(FPE_INTOVF, 2), N(FPE_FLTDIV, 3),
                         N(FPE_FLTOVF, 4), N(FPE_FLTUND, 5), N(FPE_FLTRES, 6), N(FPE_FLTINV, 7),
                         N(FPE_FLTSUB, 8), N(FPE_FLTUNK, 14), N(FPE_CONDTRAP, 15))),
    [SIGSEGV] = ANONYMOUS(CHOICE(NULL, N(SEGV_MAPERR, 1), N(SEGV_ACCERR, 2), N(SEGV_BNDERR, 3),
                                 N(SEGV_PKUERR, 4), RECENT(SEGV_CPERR, 10))),
    [SIGCHLD] = ANONYMOUS(CHOICE(NULL, N(CLD_EXITED, 1), N(CLD_KILLED, 2), N(CLD_DUMPED, 3),
                                 N(CLD_TRAPPED, 4), N(CLD_STOPPED, 5), N(CLD_CONTINUED, 6))),
    [SIGIO] = ANONYMOUS(CHOICE(NULL, N(POLL_IN, 1), N(POLL_OUT, 2), N(POLL_MSG, 3), N(POLL_ERR, 4),
                               N(POLL_PRI, 5), N(POLL_HUP, 6))),
    [SIGSYS] = ANONYMOUS(CHOICE(NULL, N(SYS_SECCOMP, 1), N(SYS_USER_DISPATCH, 2))),
};

static void show_cause(struct decoder *decoder, struct datum datum)
{
    uint64_t signal = load(datum.record, 4);
    bool has_own =
        signal < COUNT_OF(causes) && causes[signal] && find_name(causes[signal], number_in(datum));
    show_datum(decoder, has_own ? causes[signal] : AS(sender), datum);
}

static void show_child_status(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, load(datum.record + 8, 4) == CLD_EXITED ? AS(signed) : AS(signal), datum);
}

/* The architecture follows the number. */
static void show_refused_call(struct decoder *decoder, struct datum datum)
{
    enum abi abi = load(datum.bytes + 4, 4) == AUDIT_ARCH_I386 ? ABI_I386 : ABI_X86_64;
    enum call_id call = syscall_by_number(abi, number_in(datum));
    if (call == CALL_UNKNOWN)
        print_unsigned(decoder->out, number_in(datum));
    else
        print_format(decoder->out, VALUE_SYMBOLS, "__NR_%s", syscall_row(call)->name);
}

static bool has_value(const struct decoder *decoder, const uint8_t *info)
{
    return load(info + (decoder->narrow ? 20 : 24), word_size(decoder));
}

const struct format architecture_format = {CHOICE(
    "AUDIT_ARCH_???", N(AUDIT_ARCH_AARCH64, 0xc00000b7), N(AUDIT_ARCH_ALPHA, 0xc0009026),
    N(AUDIT_ARCH_ARCOMPACT, 0x4000005d), N(AUDIT_ARCH_ARCOMPACTBE, 93),
    N(AUDIT_ARCH_ARCV2, 0x400000c3), N(AUDIT_ARCH_ARCV2BE, 195), N(AUDIT_ARCH_ARM, 0x40000028),
    N(AUDIT_ARCH_ARMEB, 40), N(AUDIT_ARCH_C6X, 0x4000008c), N(AUDIT_ARCH_C6XBE, 140),
    N(AUDIT_ARCH_CRIS, 0x4000004c), N(AUDIT_ARCH_CSKY, 0x400000fc), N(AUDIT_ARCH_FRV, 0x5441),
    N(AUDIT_ARCH_H8300, 46), N(AUDIT_ARCH_HEXAGON, 164), N(AUDIT_ARCH_I386, 0x40000003),
    N(AUDIT_ARCH_IA64, 0xc0000032), N(AUDIT_ARCH_M32R, 88), N(AUDIT_ARCH_M68K, 4),
    N(AUDIT_ARCH_MICROBLAZE, 189), N(AUDIT_ARCH_MIPS, 8), N(AUDIT_ARCH_MIPSEL, 0x40000008),
    N(AUDIT_ARCH_MIPS64, 0x80000008), N(AUDIT_ARCH_MIPS64N32, 0xa0000008),
    N(AUDIT_ARCH_MIPSEL64, 0xc0000008), N(AUDIT_ARCH_MIPSEL64N32, 0xe0000008),
    N(AUDIT_ARCH_NDS32, 0x400000a7), N(AUDIT_ARCH_NDS32BE, 167), N(AUDIT_ARCH_NIOS2, 0x40000071),
    N(AUDIT_ARCH_OPENRISC, 92), N(AUDIT_ARCH_PARISC, 15), N(AUDIT_ARCH_PARISC64, 0x8000000f),
    N(AUDIT_ARCH_PPC, 20), N(AUDIT_ARCH_PPC64, 0x80000015), N(AUDIT_ARCH_PPC64LE, 0xc0000015),
    N(AUDIT_ARCH_RISCV32, 0x400000f3), N(AUDIT_ARCH_RISCV64, 0xc00000f3), N(AUDIT_ARCH_S390, 22),
    N(AUDIT_ARCH_S390X, 0x80000016), N(AUDIT_ARCH_SH, 42), N(AUDIT_ARCH_SHEL, 0x4000002a),
    N(AUDIT_ARCH_SH64, 0x8000002a), N(AUDIT_ARCH_SHEL64, 0xc000002a), N(AUDIT_ARCH_SPARC, 2),
    N(AUDIT_ARCH_SPARC64, 0x8000002b), N(AUDIT_ARCH_TILEGX, 0xc00000bf),
    N(AUDIT_ARCH_TILEGX32, 0x400000bf), N(AUDIT_ARCH_TILEPRO, 0x400000bc),
    N(AUDIT_ARCH_UNICORE, 0x4000006e), N(AUDIT_ARCH_X86_64, 0xc000003e), N(AUDIT_ARCH_XTENSA, 94),
    N(AUDIT_ARCH_LOONGARCH32, 0x40000102), N(AUDIT_ARCH_LOONGARCH64, 0xc0000102))};

#define SI_SENDER                                                                                  \
    MEMBER(si_pid, AT2(16, 4, 12, 4), AS(pid)), MEMBER(si_uid, AT2(20, 4, 16, 4), AS(uid))
#define SI_VALUE(test)                                                                             \
    MEMBER(si_int, AT2(24, 4, 20, 4), AS(signed), .present = (test)),                              \
        MEMBER(si_ptr, AT2(24, 8, 20, 4), AS(address), .present = (test))

static const struct format info_head_format = {
    STRUCTURE(12, 12, MEMBER(si_signo, AT(0, 4), AS(signal)),
              MEMBER(si_code, AT(8, 4), ANONYMOUS(CUSTOM(show_cause, 0))),
              MEMBER(si_errno, AT(4, 4), AS(error), UNLESS_ZERO))};
static const struct format from_kill_format = {STRUCTURE(0, 0, SI_SENDER)};
static const struct format from_queue_format = {STRUCTURE(0, 0, SI_SENDER, SI_VALUE(has_value))};
static const struct format with_value_format = {STRUCTURE(0, 0, SI_VALUE(has_value))};
static const struct format from_timer_format = {
    STRUCTURE(0, 0, MEMBER(si_timerid, AT2(16, 4, 12, 4), AS(hex)),
              MEMBER(si_overrun, AT2(20, 4, 16, 4), AS(signed)), SI_VALUE(NULL))};
static const struct format from_child_format = {STRUCTURE(
    0, 0, SI_SENDER, MEMBER(si_status, AT2(24, 4, 20, 4), ANONYMOUS(CUSTOM(show_child_status, 0))),
    MEMBER(si_utime, AT2(32, 8, 24, 4), AS(ticks)),
    MEMBER(si_stime, AT2(40, 8, 28, 4), AS(ticks)))};
static const struct format from_fault_format = {
    STRUCTURE(0, 0, MEMBER(si_addr, AT2(16, 8, 12, 4), AS(address)))};
static const struct format from_poll_format = {
    STRUCTURE(0, 0, MEMBER(si_band, AT2(16, 8, 12, 4), AS(signed)),
              MEMBER(si_fd, AT2(24, 4, 16, 4), AS(signed)))};
static const struct format from_filter_format = {
    STRUCTURE(0, 0, MEMBER(si_call_addr, AT2(16, 8, 12, 4), AS(address)),
              MEMBER(si_syscall, AT2(24, 4, 16, 4), ANONYMOUS(CUSTOM(show_refused_call, 0))),
              MEMBER(si_arch, AT2(28, 4, 20, 4), AS(architecture)))};

/* Which member of the union is in use; NULL if none. */
static const struct format *info_body(const struct decoder *decoder, const uint8_t *info)
{
    int code = (int)load(info + 8, 4);
    if (code == SI_USER || code == SI_TKILL)
        return AS(from_kill);
    if (code < 0)
        return code == SI_TIMER   ? AS(from_timer)
               : code == SI_SIGIO ? AS(from_poll)
                                  : AS(from_queue);
    switch (load(info, 4)) {
    case SIGCHLD:
        return AS(from_child);
    case SIGILL:
    case SIGFPE:
    case SIGSEGV:
    case SIGBUS:
    case SIGTRAP:
        return AS(from_fault);
    case SIGIO:
        return code <= POLL_HUP ? AS(from_poll) : NULL;
    case SIGSYS:
        return AS(from_filter);
    default:
        return load(info + (decoder->narrow ? 12 : 16), 8) ? AS(from_queue) : AS(with_value);
    }
}

static void show_siginfo(struct decoder *decoder, struct datum datum)
{
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    if (load(datum.bytes, 4)) {
        show_members(decoder, AS(info_head), datum);
        const struct format *body = info_body(decoder, datum.bytes);
        if (body)
            show_members(decoder, body, datum);
    }
    print_end(decoder->out);
}

const struct format siginfo_format = {CUSTOM(show_siginfo, 0), SIZE(128, 128),
                                      .target = AS(info_head)};

static uint64_t notification(const struct decoder *decoder, const uint8_t *event)
{
    return load(event + word_size(decoder) + 4, 4);
}

static bool notifies_thread(const struct decoder *decoder, const uint8_t *event)
{
    return notification(decoder, event) == SIGEV_THREAD_ID;
}

static bool calls_function(const struct decoder *decoder, const uint8_t *event)
{
    return notification(decoder, event) == SIGEV_THREAD;
}

static void show_event_signal(struct decoder *decoder, struct datum datum)
{
    uint64_t kind = notification(decoder, datum.record);
    show_datum(decoder,
               kind == SIGEV_SIGNAL || kind == SIGEV_THREAD || kind == SIGEV_THREAD_ID
                   ? AS(signal)
                   : AS(unsigned),
               datum);
}

static const struct format sigval_format = {STRUCTURE(8, 4, MEMBER(sival_int, AT(0, 4), AS(signed)),
                                                      MEMBER(sival_ptr, WORD(0), AS(address)))};
static const struct format notification_format = {CHOICE(
    "SIGEV_???", N(SIGEV_SIGNAL, 0), N(SIGEV_NONE, 1), N(SIGEV_THREAD, 2), N(SIGEV_THREAD_ID, 4))};
const struct format sigevent_format = {STRUCTURE(
    32, 20, MEMBER(sigev_value, WORD(0), AS(sigval), UNLESS_ZERO),
    MEMBER(sigev_signo, AT2(8, 4, 4, 4), ANONYMOUS(CUSTOM(show_event_signal, 0))),
    MEMBER(sigev_notify, AT2(12, 4, 8, 4), AS(notification)),
    MEMBER(sigev_notify_thread_id, AT2(16, 4, 12, 4), AS(pid), .present = notifies_thread),
    MEMBER(sigev_notify_function, AT2(16, 8, 12, 4), AS(address), .present = calls_function),
    MEMBER(sigev_notify_attributes, AT2(24, 8, 16, 4), AS(address), .present = calls_function))};
