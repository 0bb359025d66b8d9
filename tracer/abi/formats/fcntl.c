/* The commands of fcntl. */
#include "tracer/abi/formats/formats.h"

enum { F_GETFL = 3, F_GET_SEALS = 0x40a, F_GETFD = 1 };

enum { F_GETLK_LARGE = 12 };

static const struct format fd_flags_format = {FLAGS("FD_???", N(FD_CLOEXEC, 1))};
static const struct format lock_type_format = {
    CHOICE("F_???", N(F_RDLCK, 0), N(F_WRLCK, 1), N(F_UNLCK, 2), N(F_EXLCK, 4), N(F_SHLCK, 8))};
static const struct format seals_format = {
    FLAGS("F_SEAL_???", N(F_SEAL_SEAL, 1), N(F_SEAL_SHRINK, 2), N(F_SEAL_GROW, 4),
          N(F_SEAL_WRITE, 8), N(F_SEAL_FUTURE_WRITE, 0x10), RECENT(F_SEAL_EXEC, 0x20))};
static const struct format notify_flags_format = {
    FLAGS("DN_???", N(DN_ACCESS, 1), N(DN_MODIFY, 2), N(DN_CREATE, 4), N(DN_DELETE, 8),
          N(DN_RENAME, 0x10), N(DN_ATTRIB, 0x20), N(DN_MULTISHOT, 0x80000000))};
static const struct format owner_type_format = {
    CHOICE("F_OWNER_???", N(F_OWNER_TID, 0), N(F_OWNER_PID, 1), N(F_OWNER_PGRP, 2))};
static const struct format owner_format = {
    STRUCTURE(8, 8, MEMBER(type, AT(0, 4), AS(owner_type)), MEMBER(pid, AT(4, 4), AS(pid)))};

static const struct format lock_format = {STRUCTURE(
    32, 16, MEMBER(l_type, AT(0, 2), AS(lock_type)), MEMBER(l_whence, AT(2, 2), AS(whence)),
    MEMBER(l_start, WORD(1), AS(signed)), MEMBER(l_len, WORD(2), AS(signed)),
    MEMBER(l_pid, AT2(24, 4, 12, 4), AS(pid), .present = is_answer))};
static const struct format lock64_format = {STRUCTURE(
    32, 24, MEMBER(l_type, AT(0, 2), AS(lock_type)), MEMBER(l_whence, AT(2, 2), AS(whence)),
    MEMBER(l_start, AT2(8, 8, 4, 8), AS(signed)), MEMBER(l_len, AT2(16, 8, 12, 8), AS(signed)),
    MEMBER(l_pid, AT2(24, 4, 20, 4), AS(pid), .present = is_answer))};

/* The argument is a long, of which these commands look at an int. */
static const struct format status_flags_format = {LOW_BYTES(4, AS(open_flags))};
static const struct format io_signal_format = {LOW_BYTES(4, AS(signal))};

static void show_flags_result(struct decoder *decoder, struct datum datum)
{
    print_hex(decoder->out, number_in(datum));
    bool is_status = argument(decoder, 1) == F_GETFL;
    if (!is_status && !number_in(datum))
        return;
    print_symbols(decoder->out, argument(decoder, 1) == F_GET_SEALS ? " (seals " : " (flags ");
    if (is_status)
        show_named(decoder, AS(open_flags), datum);
    else if (argument(decoder, 1) == F_GET_SEALS)
        show_datum(decoder, AS(seals), datum);
    else
        show_datum(decoder, has_names(AS(fd_flags), number_in(datum)) ? AS(fd_flags) : AS(hex),
                   datum);
    print_symbols(decoder->out, ")");
}

/* Only fcntl64 has these commands. */
static void show_large_lock(struct decoder *decoder, struct datum datum)
{
    if (decoder->event->call != CALL_fcntl64)
        print_hex(decoder->out, number_in(datum));
    else
        show_datum(decoder, argument(decoder, 1) == F_GETLK_LARGE ? OUT(lock64) : IN(lock64),
                   datum);
}

static const struct format large_lock_format = {CUSTOM(show_large_lock, ON_ENTRY | ON_EXIT),
                                                .target = AS(lock64)};
static const struct format flags_result_format = {CUSTOM(show_flags_result, 0)};
static const struct format lease_result_format = {ANNOTATED(AS(hex), AS(lock_type))};

const struct format fcntl_command_format = {CHOICE(
    "F_???", TAKES(F_DUPFD, 0, AS(signed)), GIVES(F_GETFD, 1, AS(flags_result)),
    TAKES(F_SETFD, 2, INT_AS(fd_flags)), GIVES(F_GETFL, 3, AS(flags_result)),
    TAKES(F_SETFL, 4, AS(status_flags)), TAKES(F_GETLK, 5, OUT(lock)), TAKES(F_SETLK, 6, IN(lock)),
    TAKES(F_SETLKW, 7, IN(lock)), TAKES(F_SETOWN, 8, AS(pid_or_group)),
    GIVES(F_GETOWN, 9, AS(pid_or_group)), TAKES(F_SETSIG, 10, AS(io_signal)),
    GIVES(F_GETSIG, 11, AS(signal_number)), TAKES(F_GETLK64, 12, AS(large_lock)),
    TAKES(F_SETLK64, 13, AS(large_lock)), TAKES(F_SETLKW64, 14, AS(large_lock)),
    TAKES(F_SETOWN_EX, 15, IN(owner)), TAKES(F_GETOWN_EX, 16, OUT(owner)), N(F_GETOWNER_UIDS, 17),
    TAKES(F_OFD_GETLK, 36, OUT(lock64)), TAKES(F_OFD_SETLK, 37, IN(lock64)),
    TAKES(F_OFD_SETLKW, 38, IN(lock64)), TAKES(F_SETLEASE, 0x400, AS(lock_type)),
    GIVES(F_GETLEASE, 0x401, AS(lease_result)), TAKES(F_NOTIFY, 0x402, AS(notify_flags)),
    RECENT(F_DUPFD_QUERY, 1027), RECENT(F_CREATED_QUERY, 1028), N(F_CANCELLK, 1029),
    TAKES(F_DUPFD_CLOEXEC, 0x406, AS(signed)), TAKES(F_SETPIPE_SZ, 0x407, AS(signed)),
    BARE(F_GETPIPE_SZ, 0x408), TAKES(F_ADD_SEALS, 0x409, AS(seals)),
    GIVES(F_GET_SEALS, 0x40a, AS(flags_result)), RECENT(F_GET_RW_HINT, 1035),
    RECENT(F_SET_RW_HINT, 1036), RECENT(F_GET_FILE_RW_HINT, 1037),
    RECENT(F_SET_FILE_RW_HINT, 1038))};
const struct format fcntl_argument_format = {OPERAND(1, AS(fcntl_command), 1, AS(hex))};
const struct format fcntl_result_format = {OPERAND(OPERAND_RESULT, AS(fcntl_command), 1, NULL)};
