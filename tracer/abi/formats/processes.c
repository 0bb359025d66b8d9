/* Making, running and waiting for processes. */
#include "tracer/abi/formats/formats.h"

enum {
    CSIGNAL = 0xff,
    CLONE_PIDFD = 0x1000,
    CLONE_PARENT_SETTID = 0x100000,
    CLONE_CHILD_SETTID = 0x1000000,
    CLONE_CHILD_CLEARTID = 0x200000,
    CLONE_SETTLS = 0x80000
};
#define CLONE_INTO_CGROUP 0x200000000U

#define CLONE_FLAGS                                                                                \
    N(CLONE_VM, 0x100), N(CLONE_FS, 0x200), N(CLONE_FILES, 0x400), N(CLONE_SIGHAND, 0x800),        \
        N(CLONE_PIDFD, 0x1000), N(CLONE_PTRACE, 0x2000), N(CLONE_VFORK, 0x4000),                   \
        N(CLONE_PARENT, 0x8000), N(CLONE_THREAD, 0x10000), N(CLONE_NEWNS, 0x20000),                \
        N(CLONE_SYSVSEM, 0x40000), N(CLONE_SETTLS, 0x80000), N(CLONE_PARENT_SETTID, 0x100000),     \
        N(CLONE_CHILD_CLEARTID, 0x200000), N(CLONE_UNTRACED, 0x800000),                            \
        N(CLONE_CHILD_SETTID, 0x1000000), N(CLONE_NEWCGROUP, 0x2000000),                           \
        N(CLONE_NEWUTS, 0x4000000), N(CLONE_NEWIPC, 0x8000000), N(CLONE_NEWUSER, 0x10000000),      \
        N(CLONE_NEWPID, 0x20000000), N(CLONE_NEWNET, 0x40000000), N(CLONE_IO, 0x80000000)

static const struct format clone_flags_format = {
    FLAGS("CLONE_???", CLONE_FLAGS, N(CLONE_NEWTIME, 0x80), N(CLONE_CLEAR_SIGHAND, 0x100000000),
          N(CLONE_INTO_CGROUP, 0x200000000))};
static const struct format old_clone_flags_format = {FLAGS("CLONE_???", CLONE_FLAGS)};
const struct format unshare_flags_format = {
    FLAGS("CLONE_???", N(CLONE_NEWTIME, 0x80), N(CLONE_VM, 0x100), N(CLONE_FS, 0x200),
          N(CLONE_FILES, 0x400), N(CLONE_SIGHAND, 0x800), N(CLONE_THREAD, 0x10000),
          N(CLONE_NEWNS, 0x20000), N(CLONE_SYSVSEM, 0x40000), N(CLONE_NEWCGROUP, 0x2000000),
          N(CLONE_NEWUTS, 0x4000000), N(CLONE_NEWIPC, 0x8000000), N(CLONE_NEWUSER, 0x10000000),
          N(CLONE_NEWPID, 0x20000000), N(CLONE_NEWNET, 0x40000000))};
const struct format namespace_type_format = {
    FLAGS("CLONE_NEW???", N(CLONE_NEWTIME, 0x80), N(CLONE_NEWNS, 0x20000),
          N(CLONE_NEWCGROUP, 0x2000000), N(CLONE_NEWUTS, 0x4000000), N(CLONE_NEWIPC, 0x8000000),
          N(CLONE_NEWUSER, 0x10000000), N(CLONE_NEWPID, 0x20000000), N(CLONE_NEWNET, 0x40000000))};
const struct format pidfd_flags_format = {
    FLAGS("PIDFD_???", RECENT(PIDFD_THREAD, 0200), N(PIDFD_NONBLOCK, 04000))};

static void show_clone_flags_and_signal(struct decoder *decoder, struct datum datum)
{
    uint64_t flags = number_in(datum) & ~(uint64_t)CSIGNAL, signal = number_in(datum) & CSIGNAL;
    if (flags || !signal)
        show_number(decoder, AS(old_clone_flags), flags);
    if (signal) {
        print_symbols(decoder->out, flags ? "|" : "");
        show_number(decoder, AS(signal), signal);
    }
}

static void show_parent_tid(struct decoder *decoder, struct datum datum)
{
    show_target(decoder, argument(decoder, 0) & CLONE_PIDFD ? AS(boxed_fd) : AS(boxed_pid),
                number_in(datum));
}

/* i386 passes these two the other way round, and its thread area is a structure. */
static void show_child_tid(struct decoder *decoder, struct datum datum)
{
    print_address(decoder->out,
                  decoder->event->abi == ABI_I386 ? argument(decoder, 4) : number_in(datum));
}

static void show_thread_area(struct decoder *decoder, struct datum datum)
{
    if (decoder->event->abi == ABI_I386)
        show_target(decoder, AS(user_desc), number_in(datum));
    else
        print_address(decoder->out, number_in(datum));
}

static void show_tls(struct decoder *decoder, struct datum datum)
{
    if (decoder->event->abi == ABI_I386)
        datum.bytes = (const uint8_t *)&decoder->event->args[3];
    show_thread_area(decoder, datum);
}

const struct format clone_flags_and_signal_format = {CUSTOM(show_clone_flags_and_signal, 0),
                                                     .target = AS(clone_flags)};
const struct format clone_parent_tid_format = {
    IF_FLAG(ANONYMOUS(OUTPUT(show_parent_tid)), 0, CLONE_PARENT_SETTID | CLONE_PIDFD)};
const struct format clone_child_tid_format = {
    IF_FLAG(ANONYMOUS(CUSTOM(show_child_tid, 0)), 0, CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID)};
const struct format clone_tls_format = {
    IF_FLAG(ANONYMOUS(CUSTOM(show_tls, ON_ENTRY)), 0, CLONE_SETTLS)};

static bool picks_tids(const struct decoder *decoder, const uint8_t *arguments)
{
    (void)decoder;
    return load(arguments + 64, 8) || load(arguments + 72, 8);
}

static bool picks_cgroup(const struct decoder *decoder, const uint8_t *arguments)
{
    return argument(decoder, 1) > 80 &&
           ((load(arguments, 8) & CLONE_INTO_CGROUP) || load(arguments + 80, 8));
}

static void show_chosen_tids(struct decoder *decoder, struct datum datum)
{
    uint64_t count = load(datum.bytes + 8, 8);
    if (count && count <= 32)
        show_vector(decoder, AS(int), number_in(datum), count);
    else
        print_address(decoder->out, number_in(datum));
}

static void show_exit_signal(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, number_in(datum) < INT32_MAX ? AS(signal) : AS(unsigned), datum);
}

static const struct format clone_request_format = {STRUCTURE(
    88, 88, MEMBER(flags, AT(0, 8), AS(clone_flags)),
    MEMBER(pidfd, AT(8, 8), AS(address), .needs = CLONE_PIDFD),
    MEMBER(child_tid, AT(16, 8), AS(address), .needs = CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID),
    MEMBER(parent_tid, AT(24, 8), AS(address), .needs = CLONE_PARENT_SETTID),
    MEMBER(exit_signal, AT(32, 8), ANONYMOUS(CUSTOM(show_exit_signal, 0))),
    MEMBER(stack, AT(40, 8), AS(address)), MEMBER(stack_size, AT(48, 8), AS(hex)),
    MEMBER(tls, AT(56, 8), ANONYMOUS(CUSTOM(show_thread_area, 0)), .needs = CLONE_SETTLS),
    MEMBER(set_tid, AT(64, 8), ANONYMOUS(CUSTOM(show_chosen_tids, 0)), .present = picks_tids),
    MEMBER(set_tid_size, AT(72, 8), AS(unsigned), .present = picks_tids),
    MEMBER(cgroup, AT(80, 8), AS(unsigned), .present = picks_cgroup))};
static const struct format clone_answer_format = {
    STRUCTURE(88, 88, MEMBER(pidfd, AT(8, 8), OUT(boxed_fd), .needs = CLONE_PIDFD),
              MEMBER(parent_tid, AT(24, 8), OUT(boxed_pid), .needs = CLONE_PARENT_SETTID))};

static void show_clone_args(struct decoder *decoder, struct datum datum)
{
    enum { FIRST_SIZE = 64 };
    uint64_t address = number_in(datum), size = argument(decoder, 1),
             known = size_of(decoder, AS(clone_request));
    const uint8_t *arguments =
        size < FIRST_SIZE ? NULL : peek_extended(decoder, AS(clone_request), address, size);
    if (!arguments) {
        print_address(decoder->out, address);
        return;
    }
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, AS(clone_request), datum_at(arguments, 0, known));
    show_extension(decoder, address, known, size);
    print_end(decoder->out);
    if (await_exit(decoder) && (load(arguments, 8) & (CLONE_PIDFD | CLONE_PARENT_SETTID))) {
        print_changed(decoder->out);
        show_datum(decoder, AS(clone_answer), datum_at(arguments, 0, known));
    }
}

const struct format clone_args_format = {CUSTOM(show_clone_args, ON_ENTRY | ON_EXIT),
                                         .target = AS(clone_request)};

/* The pointers up to a NULL, read in pieces. Returns how many; `*ended` is false at a fault. */
static size_t walk_strings(struct decoder *decoder, uint64_t address, bool listed, bool *ended)
{
    enum { PIECE = 512 };
    size_t count = 0, word = word_size(decoder);
    for (*ended = true;; address += PIECE) {
        struct datum piece = peek_bytes(decoder, address, PIECE);
        for (size_t i = 0; i < piece.size / word; i++, count++) {
            uint64_t string = load_word(decoder, piece.bytes, i);
            if (!string)
                return count;
            if (!listed)
                continue;
            if (!count)
                print_begin(decoder->out, COMPOUND_ARRAY);
            if (!show_item(decoder, count))
                return count + 1;
            show_string_at(decoder, string, decoder->style->string_limit);
        }
        if (piece.size < PIECE) {
            *ended = false;
            return count;
        }
    }
}

static void show_argv(struct decoder *decoder, struct datum datum)
{
    bool ended;
    size_t count = walk_strings(decoder, number_in(datum), true, &ended);
    if (!count && !ended) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    if (!count)
        print_begin(decoder->out, COMPOUND_ARRAY);
    if (!ended)
        show_unreadable(decoder, number_in(datum) + count * word_size(decoder));
    print_end(decoder->out);
}

static void show_envp(struct decoder *decoder, struct datum datum)
{
    if (decoder->style->unabridged) {
        show_argv(decoder, datum);
        return;
    }
    bool ended;
    size_t count = walk_strings(decoder, number_in(datum), false, &ended);
    print_address(decoder->out, number_in(datum));
    if (count || ended)
        print_format(decoder->out, VALUE_COMMENT, "%zu var%s%s", count, count == 1 ? "" : "s",
                     ended ? "" : ", unterminated");
}

const struct format argv_format = {CUSTOM(show_argv, ON_ENTRY)};
const struct format envp_format = {CUSTOM(show_envp, ON_ENTRY)};

static const struct format ptrace_event_format = {
    CHOICE("PTRACE_EVENT_???", N(PTRACE_EVENT_FORK, 1), N(PTRACE_EVENT_VFORK, 2),
           N(PTRACE_EVENT_CLONE, 3), N(PTRACE_EVENT_EXEC, 4), N(PTRACE_EVENT_VFORK_DONE, 5),
           N(PTRACE_EVENT_EXIT, 6), N(PTRACE_EVENT_SECCOMP, 7), N(PTRACE_EVENT_STOP, 128))};

/* Returns the bits that the expression does not account for. */
static unsigned put_outcome(struct decoder *decoder, unsigned status)
{
    unsigned low = status & 0x7f, high = status >> 8 & 0xff;
    if ((status & 0xff) == 0x7f) {
        print_symbols(decoder->out, "WIFSTOPPED(s) && WSTOPSIG(s) == ");
        print_signal(decoder->out, high & 0x7f);
        print_symbols(decoder->out, high & 0x80 ? " | 0x80" : "");
        return 0;
    }
    if (low == 0x7f) {
        print_symbols(decoder->out, "WIFCONTINUED(s)");
        return 0;
    }
    if (!low) {
        print_format(decoder->out, VALUE_SYMBOLS, "WIFEXITED(s) && WEXITSTATUS(s) == %u", high);
        return status & 0xff;
    }
    print_symbols(decoder->out, "WIFSIGNALED(s) && WTERMSIG(s) == ");
    print_signal(decoder->out, low);
    print_symbols(decoder->out, status & 0x80 ? " && WCOREDUMP(s)" : "");
    return status & 0xff00;
}

static void show_wait_status(struct decoder *decoder, struct datum datum)
{
    unsigned status = (unsigned)number_in(datum), rest = status;
    print_begin(decoder->out, COMPOUND_ARRAY);
    print_item(decoder->out);
    if ((status & 0xff) != 0xff || status == 0xffff) {
        print_notation(decoder->out, "{");
        rest = put_outcome(decoder, status);
        print_notation(decoder->out, "}");
        if (status >> 16) {
            print_symbols(decoder->out, "|");
            show_number(decoder, AS(ptrace_event), status >> 16);
            print_symbols(decoder->out, "<<16");
        }
        print_symbols(decoder->out, rest ? "|" : "");
    }
    if (rest)
        print_hex(decoder->out, rest);
    print_end(decoder->out);
}

/* A wait that found no child leaves its outputs alone. */
static void show_reaped(struct decoder *decoder, struct datum datum)
{
    static const struct format status = {CUSTOM(show_wait_status, 0), SIZE(4, 4)};
    if (await_exit(decoder) && argument(decoder, SLOT_RESULT))
        show_target(decoder, decoder->slot == 1 ? &status : AS(rusage), number_in(datum));
    else
        print_address(decoder->out, number_in(datum));
}

const struct format reaped_format = {CUSTOM(show_reaped, ON_EXIT)};
const struct format wait_options_format = {FLAGS(
    "W???", N(WNOHANG, 1), N(WEXITED, 4), N(WSTOPPED, 2), N(WCONTINUED, 8), N(WNOWAIT, 0x1000000),
    N(__WCLONE, 0x80000000), N(__WALL, 0x40000000), N(__WNOTHREAD, 0x20000000))};
const struct format wait_id_type_format = {CHOICE("P_???", N(P_ALL, 0), TAKES(P_PID, 1, AS(pid)),
                                                  TAKES(P_PGID, 2, AS(group)),
                                                  TAKES(P_PIDFD, 3, AS(fd)))};
const struct format wait_id_format = {OPERAND(1, AS(wait_id_type), 0, AS(signed))};

static const struct format others_fd_format = {LOW_BYTES(4, AS(signed))};
static const struct format epoll_slot_format = {STRUCTURE(
    12, 12, FIELD(efd, 0, 4, signed), FIELD(tfd, 4, 4, signed), FIELD(toff, 8, 4, unsigned))};
const struct format kcmp_type_format = {
    CHOICE("KCMP_???", TAKES(KCMP_FILE, 0, AS(others_fd), AS(others_fd)), BARE(KCMP_VM, 1),
           BARE(KCMP_FILES, 2), BARE(KCMP_FS, 3), BARE(KCMP_SIGHAND, 4), BARE(KCMP_IO, 5),
           BARE(KCMP_SYSVSEM, 6), TAKES(KCMP_EPOLL_TFD, 7, AS(others_fd), IN(epoll_slot)))};
const struct format kcmp_first_format = {OPERAND(1, AS(kcmp_type), 2, AS(hex))};
const struct format kcmp_second_format = {OPERAND(2, AS(kcmp_type), 2, AS(hex))};

static const struct format persona_type_format = {
    CHOICE("PER_???", N(PER_LINUX, 0), N(PER_LINUX32, 8), N(PER_BSD, 6))};
static const struct format persona_format = {FLAGS_APART(
    AS(persona_type), 0xff, NULL, N(UNAME26, 0x20000), N(ADDR_NO_RANDOMIZE, 0x40000),
    N(FDPIC_FUNCPTRS, 0x80000), N(MMAP_PAGE_ZERO, 0x100000), N(ADDR_COMPAT_LAYOUT, 0x200000),
    N(READ_IMPLIES_EXEC, 0x400000), N(ADDR_LIMIT_32BIT, 0x800000), N(SHORT_INODE, 0x1000000),
    N(WHOLE_SECONDS, 0x2000000), N(STICKY_TIMEOUTS, 0x4000000), N(ADDR_LIMIT_3GB, 0x8000000))};
static void show_personality(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, signed_in(datum) == -1 ? AS(hex) : AS(persona), datum);
}

static void show_former_personality(struct decoder *decoder, struct datum datum)
{
    print_hex(decoder->out, number_in(datum));
    print_symbols(decoder->out, " (");
    show_datum(decoder, AS(persona), datum);
    print_symbols(decoder->out, ")");
}

const struct format personality_format = {CUSTOM(show_personality, 0), .target = AS(persona)};
const struct format personality_result_format = {CUSTOM(show_former_personality, 0)};
