/* The requests of ptrace. */
#include "tracer/abi/formats/formats.h"

static const struct format options_format = {FLAGS(
    "PTRACE_O_???", N(PTRACE_O_TRACESYSGOOD, 1), N(PTRACE_O_TRACEFORK, 2),
    N(PTRACE_O_TRACEVFORK, 4), N(PTRACE_O_TRACECLONE, 8), N(PTRACE_O_TRACEEXEC, 0x10),
    N(PTRACE_O_TRACEVFORKDONE, 0x20), N(PTRACE_O_TRACEEXIT, 0x40), N(PTRACE_O_TRACESECCOMP, 0x80),
    N(PTRACE_O_EXITKILL, 0x100000), N(PTRACE_O_SUSPEND_SECCOMP, 0x200000))};
static const struct format set_type_format = {CHOICE(
    "NT_???", N(NT_PRSTATUS, 1), N(NT_FPREGSET, 2), N(NT_PRPSINFO, 3), N(NT_PRXREG, 4),
    N(NT_AUXV, 6), N(NT_SIGINFO, 0x53494749), N(NT_FILE, 0x46494c45), N(NT_PRXFPREG, 0x46e62b7f),
    N(NT_386_TLS, 512), N(NT_386_IOPERM, 513), N(NT_X86_XSTATE, 514))};
static const struct format peek_flags_format = {
    FLAGS("PTRACE_PEEKSIGINFO_???", N(PTRACE_PEEKSIGINFO_SHARED, 1))};
static const struct format peek_range_format = {STRUCTURE(
    16, 16, FIELD(off, 0, 8, unsigned), FIELD(flags, 8, 4, peek_flags), FIELD(nr, 12, 4, signed))};

#define REGISTER(name, index) FIELD(name, 8 * (index), 8, hex)
#define NARROW_REGISTER(name, index) FIELD(name, 4 * (index), 4, hex)

static const struct format wide_registers_format = {STRUCTURE(
    216, 216, REGISTER(r15, 0), REGISTER(r14, 1), REGISTER(r13, 2), REGISTER(r12, 3),
    REGISTER(rbp, 4), REGISTER(rbx, 5), REGISTER(r11, 6), REGISTER(r10, 7), REGISTER(r9, 8),
    REGISTER(r8, 9), REGISTER(rax, 10), REGISTER(rcx, 11), REGISTER(rdx, 12), REGISTER(rsi, 13),
    REGISTER(rdi, 14), REGISTER(orig_rax, 15), REGISTER(rip, 16), REGISTER(cs, 17),
    REGISTER(eflags, 18), REGISTER(rsp, 19), REGISTER(ss, 20), REGISTER(fs_base, 21),
    REGISTER(gs_base, 22), REGISTER(ds, 23), REGISTER(es, 24), REGISTER(fs, 25), REGISTER(gs, 26))};
static const struct format narrow_registers_format = {
    STRUCTURE(68, 68, NARROW_REGISTER(ebx, 0), NARROW_REGISTER(ecx, 1), NARROW_REGISTER(edx, 2),
              NARROW_REGISTER(esi, 3), NARROW_REGISTER(edi, 4), NARROW_REGISTER(ebp, 5),
              NARROW_REGISTER(eax, 6), NARROW_REGISTER(xds, 7), NARROW_REGISTER(xes, 8),
              NARROW_REGISTER(xfs, 9), NARROW_REGISTER(xgs, 10), NARROW_REGISTER(orig_eax, 11),
              NARROW_REGISTER(eip, 12), NARROW_REGISTER(xcs, 13), NARROW_REGISTER(eflags, 14),
              NARROW_REGISTER(esp, 15), NARROW_REGISTER(xss, 16))};

static void show_registers(struct decoder *decoder, struct datum datum)
{
    show_target(decoder, decoder->narrow ? AS(narrow_registers) : AS(wide_registers),
                number_in(datum));
}

static void show_mask(struct decoder *decoder, struct datum datum)
{
    if (argument(decoder, 2) == size_of(decoder, AS(sigset)))
        show_target(decoder, AS(sigset), number_in(datum));
    else
        print_address(decoder->out, number_in(datum));
}

static const struct format registers_in_format = {CUSTOM(show_registers, ON_ENTRY),
                                                  .target = AS(wide_registers)};
static const struct format registers_out_format = {OUTPUT(show_registers),
                                                   .target = AS(wide_registers)};
static const struct format mask_in_format = {CUSTOM(show_mask, ON_ENTRY)};
static const struct format mask_out_format = {OUTPUT(show_mask)};

#define RESUMES AS(pid), AS(address), AS(signal)

const struct format ptrace_request_format = {CHOICE(
    "PTRACE_???", BARE(PTRACE_TRACEME, 0),
    TAKES(PTRACE_PEEKTEXT, 1, AS(pid), AS(address), OUT(boxed_address)),
    TAKES(PTRACE_PEEKDATA, 2, AS(pid), AS(address), OUT(boxed_address)),
    TAKES(PTRACE_PEEKUSER, 3, AS(pid), AS(address), OUT(boxed_address)),
    TAKES(PTRACE_POKETEXT, 4, AS(pid), AS(address), AS(address)),
    TAKES(PTRACE_POKEDATA, 5, AS(pid), AS(address), AS(address)),
    TAKES(PTRACE_POKEUSER, 6, AS(pid), AS(address), AS(address)), TAKES(PTRACE_CONT, 7, RESUMES),
    TAKES(PTRACE_KILL, 8, AS(pid)), TAKES(PTRACE_SINGLESTEP, 9, RESUMES),
    TAKES(PTRACE_GETREGS, 12, AS(pid), NULL, AS(registers_out)),
    TAKES(PTRACE_SETREGS, 13, AS(pid), NULL, AS(registers_in)),
    TAKES(PTRACE_GETFPREGS, 14, AS(pid), NULL, AS(address)),
    TAKES(PTRACE_SETFPREGS, 15, AS(pid), NULL, AS(address)), TAKES(PTRACE_ATTACH, 16, AS(pid)),
    TAKES(PTRACE_DETACH, 17, RESUMES), N(PTRACE_GETFPXREGS, 18), N(PTRACE_SETFPXREGS, 19),
    TAKES(PTRACE_OLDSETOPTIONS, 21, AS(pid), AS(address), AS(options)),
    TAKES(PTRACE_SYSCALL, 24, RESUMES), N(PTRACE_GET_THREAD_AREA, 25),
    N(PTRACE_SET_THREAD_AREA, 26), N(PTRACE_ARCH_PRCTL, 30), TAKES(PTRACE_SYSEMU, 31, RESUMES),
    TAKES(PTRACE_SYSEMU_SINGLESTEP, 32, RESUMES), TAKES(PTRACE_SINGLEBLOCK, 33, RESUMES),
    TAKES(PTRACE_SETOPTIONS, 0x4200, AS(pid), AS(address), AS(options)),
    TAKES(PTRACE_GETEVENTMSG, 0x4201, AS(pid), AS(address), OUT(boxed_ulong)),
    TAKES(PTRACE_GETSIGINFO, 0x4202, AS(pid), AS(address), OUT(siginfo)),
    TAKES(PTRACE_SETSIGINFO, 0x4203, AS(pid), AS(address), IN(siginfo)),
    TAKES(PTRACE_GETREGSET, 0x4204, AS(pid), INT_AS(set_type), IN(remote_iovec)),
    TAKES(PTRACE_SETREGSET, 0x4205, AS(pid), INT_AS(set_type), IN(remote_iovec)),
    TAKES(PTRACE_SEIZE, 0x4206, AS(pid), AS(address), AS(options)),
    TAKES(PTRACE_INTERRUPT, 0x4207, AS(pid)), TAKES(PTRACE_LISTEN, 0x4208, AS(pid)),
    TAKES(PTRACE_PEEKSIGINFO, 0x4209, AS(pid), IN(peek_range), OUT_ARRAY(siginfo, RESULT)),
    TAKES(PTRACE_GETSIGMASK, 0x420a, AS(pid), AS(unsigned), AS(mask_out)),
    TAKES(PTRACE_SETSIGMASK, 0x420b, AS(pid), AS(unsigned), AS(mask_in)),
    TAKES(PTRACE_SECCOMP_GET_FILTER, 0x420c, AS(pid), AS(unsigned), AS(address)),
    TAKES(PTRACE_SECCOMP_GET_METADATA, 0x420d, AS(pid), AS(unsigned), AS(address)),
    TAKES(PTRACE_GET_SYSCALL_INFO, 0x420e, AS(pid), AS(unsigned), AS(address)),
    N(PTRACE_GET_RSEQ_CONFIGURATION, 0x420f))};
const struct format ptrace_pid_format = {OPERAND(1, AS(ptrace_request), 0, AS(pid))};
const struct format ptrace_address_format = {OPERAND(2, AS(ptrace_request), 0, AS(address))};
const struct format ptrace_data_format = {OPERAND(3, AS(ptrace_request), 0, AS(address))};
