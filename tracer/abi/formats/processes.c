/* Making, running and waiting for processes. */
#include <linux/kcmp.h>
#include <linux/sched.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tracer/abi/formats/formats.h"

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
        show_number(decoder, AS(clone_flags), flags);
    if (signal) {
        print_symbols(decoder->out, flags ? "|" : "");
        show_number(decoder, AS(signal), signal);
    }
}

static void show_parent_tid(struct decoder *decoder, struct datum datum)
{
    show_target(decoder, argument(decoder, 0) & CLONE_PIDFD ? AS(boxed_fd) : AS(boxed_int),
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
    return argument(decoder, 1) >= CLONE_ARGS_SIZE_VER1 &&
           (load(arguments + 64, 8) || load(arguments + 72, 8));
}

static bool picks_cgroup(const struct decoder *decoder, const uint8_t *arguments)
{
    (void)decoder;
    return (load(arguments, 8) & CLONE_INTO_CGROUP) || load(arguments + 80, 8);
}

static void show_chosen_tids(struct decoder *decoder, struct datum datum)
{
    uint64_t count = load(datum.bytes + 8, 8);
    if (count && count <= 32)
        show_vector(decoder, AS(int), number_in(datum), count);
    else
        print_address(decoder->out, number_in(datum));
}

static const struct format clone_request_format = {STRUCTURE(
    88, 88, MEMBER(flags, AT(0, 8), AS(clone_flags)),
    MEMBER(pidfd, AT(8, 8), AS(address), .needs = CLONE_PIDFD),
    MEMBER(child_tid, AT(16, 8), AS(address), .needs = CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID),
    MEMBER(parent_tid, AT(24, 8), AS(address), .needs = CLONE_PARENT_SETTID),
    MEMBER(exit_signal, AT(32, 8), AS(signal)), MEMBER(stack, AT(40, 8), AS(address)),
    MEMBER(stack_size, AT(48, 8), AS(hex)),
    MEMBER(tls, AT(56, 8), ANONYMOUS(CUSTOM(show_thread_area, 0)), .needs = CLONE_SETTLS),
    MEMBER(set_tid, AT(64, 8), ANONYMOUS(CUSTOM(show_chosen_tids, 0)), .present = picks_tids),
    MEMBER(set_tid_size, AT(72, 8), AS(unsigned), .present = picks_tids),
    MEMBER(cgroup, AT(80, 8), AS(unsigned), .present = picks_cgroup))};
static const struct format clone_answer_format = {
    STRUCTURE(88, 88, MEMBER(pidfd, AT(8, 8), OUT(boxed_fd), .needs = CLONE_PIDFD),
              MEMBER(parent_tid, AT(24, 8), OUT(boxed_int), .needs = CLONE_PARENT_SETTID))};

static void show_clone_args(struct decoder *decoder, struct datum datum)
{
    size_t size = smaller(argument(decoder, 1), size_of(decoder, AS(clone_request)));
    struct datum arguments = peek_bytes(decoder, number_in(datum), size);
    if (size < CLONE_ARGS_SIZE_VER0 || arguments.size < size) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    uint8_t whole[CLONE_ARGS_SIZE_VER2] = {0};
    arguments.bytes = memcpy(whole, arguments.bytes, size);
    show_datum(decoder, AS(clone_request), arguments);
    if (await_exit(decoder) && (load(whole, 8) & (CLONE_PIDFD | CLONE_PARENT_SETTID))) {
        print_changed(decoder->out);
        show_datum(decoder, AS(clone_answer), arguments);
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
    if (!ended) {
        print_more(decoder->out);
        print_format(decoder->out, VALUE_COMMENT, "%#jx",
                     (uintmax_t)(number_in(datum) + count * word_size(decoder)));
    }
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

static void show_wait_status(struct decoder *decoder, struct datum datum)
{
    int status = (int)number_in(datum);
    print_begin(decoder->out, COMPOUND_ARRAY);
    print_item(decoder->out);
    print_notation(decoder->out, "{");
    if (WIFEXITED(status)) {
        print_format(decoder->out, VALUE_SYMBOLS, "WIFEXITED(s) && WEXITSTATUS(s) == %d",
                     WEXITSTATUS(status));
    } else if (WIFCONTINUED(status)) {
        print_symbols(decoder->out, "WIFCONTINUED(s)");
    } else if (WIFSTOPPED(status)) {
        print_symbols(decoder->out, "WIFSTOPPED(s) && WSTOPSIG(s) == ");
        show_number(decoder, AS(signal), WSTOPSIG(status) & 0x7f);
        print_symbols(decoder->out, WSTOPSIG(status) & 0x80 ? " | 0x80" : "");
    } else {
        print_symbols(decoder->out, "WIFSIGNALED(s) && WTERMSIG(s) == ");
        show_number(decoder, AS(signal), WTERMSIG(status));
        print_symbols(decoder->out, WCOREDUMP(status) ? " && WCOREDUMP(s)" : "");
    }
    print_notation(decoder->out, "}");
    if (status >> 16) {
        print_symbols(decoder->out, "|");
        show_number(decoder, AS(ptrace_event), (unsigned)status >> 16);
        print_symbols(decoder->out, "<<16");
    }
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
const struct format wait_id_type_format = {
    CHOICE("P_???", N(P_ALL, 0), N(P_PID, 1), N(P_PGID, 2), N(P_PIDFD, 3))};

const struct format kcmp_type_format = {
    CHOICE("KCMP_???", TAKES(KCMP_FILE, 0, AS(signed)), BARE(KCMP_VM, 1), BARE(KCMP_FILES, 2),
           BARE(KCMP_FS, 3), BARE(KCMP_SIGHAND, 4), BARE(KCMP_IO, 5), BARE(KCMP_SYSVSEM, 6),
           N(KCMP_EPOLL_TFD, 7))};
const struct format kcmp_index_format = {OPERAND(1, AS(kcmp_type), 2, AS(hex))};

static const struct format ptrace_options_format = {FLAGS(
    "PTRACE_O_???", N(PTRACE_O_TRACESYSGOOD, 1), N(PTRACE_O_TRACEFORK, 2),
    N(PTRACE_O_TRACEVFORK, 4), N(PTRACE_O_TRACECLONE, 8), N(PTRACE_O_TRACEEXEC, 0x10),
    N(PTRACE_O_TRACEVFORKDONE, 0x20), N(PTRACE_O_TRACEEXIT, 0x40), N(PTRACE_O_TRACESECCOMP, 0x80),
    N(PTRACE_O_EXITKILL, 0x100000), N(PTRACE_O_SUSPEND_SECCOMP, 0x200000))};

#define RESUMES AS(pid), AS(address), AS(signal)

const struct format ptrace_request_format = {
    CHOICE("PTRACE_???", BARE(PTRACE_TRACEME, 0), TAKES(PTRACE_ATTACH, 16, AS(signed)),
           TAKES(PTRACE_KILL, 8, AS(signed)), TAKES(PTRACE_INTERRUPT, 0x4207, AS(signed)),
           TAKES(PTRACE_LISTEN, 0x4208, AS(signed)), TAKES(PTRACE_CONT, 7, RESUMES),
           TAKES(PTRACE_SINGLESTEP, 9, RESUMES), TAKES(PTRACE_SYSCALL, 24, RESUMES),
           TAKES(PTRACE_DETACH, 17, RESUMES),
           TAKES(PTRACE_SEIZE, 0x4206, AS(signed), AS(address), AS(ptrace_options)),
           TAKES(PTRACE_SETOPTIONS, 0x4200, AS(signed), AS(address), AS(ptrace_options)),
           TAKES(PTRACE_GETEVENTMSG, 0x4201, AS(signed), AS(address), OUT(boxed_ulong)),
           TAKES(PTRACE_GETSIGINFO, 0x4202, AS(signed), AS(address), OUT(siginfo)),
           TAKES(PTRACE_SETSIGINFO, 0x4203, AS(signed), AS(address), IN(siginfo)),
           TAKES(PTRACE_PEEKTEXT, 1, AS(signed), AS(address), OUT(boxed_address)),
           TAKES(PTRACE_PEEKDATA, 2, AS(signed), AS(address), OUT(boxed_address)),
           N(PTRACE_PEEKUSER, 3), N(PTRACE_POKETEXT, 4), N(PTRACE_POKEDATA, 5),
           N(PTRACE_POKEUSER, 6), N(PTRACE_GETREGS, 12), N(PTRACE_SETREGS, 13),
           N(PTRACE_GETFPREGS, 14), N(PTRACE_SETFPREGS, 15), N(PTRACE_GETREGSET, 0x4204),
           N(PTRACE_SETREGSET, 0x4205), N(PTRACE_PEEKSIGINFO, 0x4209), N(PTRACE_GETSIGMASK, 0x420a),
           N(PTRACE_SETSIGMASK, 0x420b), N(PTRACE_GET_SYSCALL_INFO, 0x420e))};
const struct format ptrace_pid_format = {OPERAND(1, AS(ptrace_request), 0, AS(signed))};
const struct format ptrace_address_format = {OPERAND(2, AS(ptrace_request), 0, AS(address))};
const struct format ptrace_data_format = {OPERAND(3, AS(ptrace_request), 0, AS(address))};

static const struct format persona_type_format = {
    CHOICE("PER_???", N(PER_LINUX, 0), N(PER_LINUX32, 8), N(PER_BSD, 6))};
static const struct format persona_format = {FLAGS_AFTER(
    AS(persona_type), PER_MASK, N(UNAME26, 0x20000), N(ADDR_NO_RANDOMIZE, 0x40000),
    N(FDPIC_FUNCPTRS, 0x80000), N(MMAP_PAGE_ZERO, 0x100000), N(ADDR_COMPAT_LAYOUT, 0x200000),
    N(READ_IMPLIES_EXEC, 0x400000), N(ADDR_LIMIT_32BIT, 0x800000), N(SHORT_INODE, 0x1000000),
    N(WHOLE_SECONDS, 0x2000000), N(STICKY_TIMEOUTS, 0x4000000), N(ADDR_LIMIT_3GB, 0x8000000))};
const struct format personality_format = {
    CHOICE_OR(AS(persona), SPELLED("0xffffffff", 0xffffffff))};
const struct format personality_result_format = {ANNOTATED(AS(hex), AS(persona))};
