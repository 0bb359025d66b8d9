/* The commands of fcntl. */
#include <fcntl.h>

#include "tracer/abi/formats/formats.h"

static const struct format fd_flags_format = {FLAGS("FD_???", N(FD_CLOEXEC))};
static const struct format lock_type_format = {
    CHOICE("F_???", N(F_RDLCK), N(F_WRLCK), N(F_UNLCK), N(F_EXLCK), N(F_SHLCK))};
static const struct format seals_format = {FLAGS("F_SEAL_???", N(F_SEAL_SEAL), N(F_SEAL_SHRINK),
                                                 N(F_SEAL_GROW), N(F_SEAL_WRITE),
                                                 N(F_SEAL_FUTURE_WRITE), NEW(F_SEAL_EXEC, 0x20))};
static const struct format notify_flags_format = {FLAGS("DN_???", N(DN_ACCESS), N(DN_MODIFY),
                                                        N(DN_CREATE), N(DN_DELETE), N(DN_RENAME),
                                                        N(DN_ATTRIB), N(DN_MULTISHOT))};
static const struct format owner_type_format = {
    CHOICE("F_OWNER_???", N(F_OWNER_TID), N(F_OWNER_PID), N(F_OWNER_PGRP))};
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
    show_datum(decoder,
               is_status                         ? AS(open_flags)
               : argument(decoder, 1) == F_GETFD ? AS(fd_flags)
                                                 : AS(seals),
               datum);
    print_symbols(decoder->out, ")");
}

static const struct format flags_result_format = {CUSTOM(show_flags_result, 0)};
static const struct format lease_result_format = {ANNOTATED(AS(hex), AS(lock_type))};

const struct format fcntl_command_format = {CHOICE(
    "F_???", TAKES(F_DUPFD, AS(signed)), GIVES(F_GETFD, AS(flags_result)),
    TAKES(F_SETFD, AS(fd_flags)), GIVES(F_GETFL, AS(flags_result)),
    TAKES(F_SETFL, AS(status_flags)), TAKES(F_GETLK, OUT(lock)), TAKES(F_SETLK, IN(lock)),
    TAKES(F_SETLKW, IN(lock)), TAKES(F_SETOWN, AS(signed)), GIVES(F_GETOWN, AS(signed)),
    TAKES(F_SETSIG, AS(io_signal)), GIVES(F_GETSIG, AS(signal_number)),
    {12, "F_GETLK64", OPERANDS(NULL, OUT(lock64))}, {13, "F_SETLK64", OPERANDS(NULL, IN(lock64))},
    {14, "F_SETLKW64", OPERANDS(NULL, IN(lock64))}, TAKES(F_SETOWN_EX, IN(owner)),
    TAKES(F_GETOWN_EX, OUT(owner)), NEW(F_GETOWNER_UIDS, 17), TAKES(F_OFD_GETLK, OUT(lock64)),
    TAKES(F_OFD_SETLK, IN(lock64)), TAKES(F_OFD_SETLKW, IN(lock64)),
    TAKES(F_SETLEASE, AS(lock_type)), GIVES(F_GETLEASE, AS(lease_result)),
    TAKES(F_NOTIFY, AS(notify_flags)), NEW(F_DUPFD_QUERY, 1027), NEW(F_CREATED_QUERY, 1028),
    NEW(F_CANCELLK, 1029), TAKES(F_DUPFD_CLOEXEC, AS(signed)), TAKES(F_SETPIPE_SZ, AS(signed)),
    BARE(F_GETPIPE_SZ), TAKES(F_ADD_SEALS, AS(seals)), GIVES(F_GET_SEALS, AS(flags_result)),
    N(F_GET_RW_HINT), N(F_SET_RW_HINT), N(F_GET_FILE_RW_HINT), N(F_SET_FILE_RW_HINT))};
const struct format fcntl_argument_format = {OPERAND(1, AS(fcntl_command), 1, AS(hex))};
const struct format fcntl_result_format = {OPERAND(OPERAND_RESULT, AS(fcntl_command), 1, NULL)};
