/* The kernel's older interface for asynchronous I/O. */
#include "tracer/abi/formats/formats.h"

enum {
    IOCB_CMD_PREAD = 0,
    IOCB_CMD_PWRITE = 1,
    IOCB_CMD_PREADV = 7,
    IOCB_CMD_PWRITEV = 8,
    IOCB_CMD_POLL = 5
};

static const struct format aio_opcode_format = {
    CHOICE("IOCB_CMD_???", N(IOCB_CMD_PREAD, 0), N(IOCB_CMD_PWRITE, 1), N(IOCB_CMD_FSYNC, 2),
           N(IOCB_CMD_FDSYNC, 3), N(IOCB_CMD_PREADX, 4), N(IOCB_CMD_POLL, 5), N(IOCB_CMD_NOOP, 6),
           N(IOCB_CMD_PREADV, 7), N(IOCB_CMD_PWRITEV, 8)),
    .radix = RADIX_UNSIGNED};

enum { RESULT_FD_FLAG = 1, PRIORITY_FLAG = 2 };

static bool is_submitted(const struct decoder *decoder, const uint8_t *request)
{
    (void)request;
    return decoder->event->call != CALL_io_cancel;
}

static uint64_t opcode(const uint8_t *request)
{
    return load(request + 16, 2);
}

static bool is_plain_transfer(const struct decoder *decoder, const uint8_t *request)
{
    return is_submitted(decoder, request) &&
           (opcode(request) == IOCB_CMD_PREAD || opcode(request) == IOCB_CMD_PWRITE);
}

static bool is_transfer(const struct decoder *decoder, const uint8_t *request)
{
    return is_plain_transfer(decoder, request) ||
           (is_submitted(decoder, request) &&
            (opcode(request) == IOCB_CMD_PREADV || opcode(request) == IOCB_CMD_PWRITEV));
}

static void show_aio_buffer(struct decoder *decoder, struct datum datum)
{
    uint64_t address = number_in(datum), count = load(datum.bytes + 8, 8);
    if (opcode(datum.record) == IOCB_CMD_PWRITE)
        show_data(decoder, address, count, decoder->style->hex);
    else if (opcode(datum.record) == IOCB_CMD_PREAD)
        print_hex(decoder->out, address);
    else
        show_vector(decoder,
                    opcode(datum.record) == IOCB_CMD_PWRITEV ? AS(iovec) : AS(remote_iovec),
                    address, count);
}

static bool has_priority(const struct decoder *decoder, const uint8_t *request)
{
    (void)decoder;
    return load(request + 18, 2) || (load(request + 56, 4) & PRIORITY_FLAG);
}

static void show_priority(struct decoder *decoder, struct datum datum)
{
    if (load(datum.record + 56, 4) & PRIORITY_FLAG)
        show_number(decoder, ANONYMOUS(SPELLED_BY(AS(ioprio)->show, RADIX_HEX)), number_in(datum));
    else
        print_signed(decoder->out, signed_in(datum));
}

static bool polls(const struct decoder *decoder, const uint8_t *request)
{
    return is_submitted(decoder, request) && opcode(request) == IOCB_CMD_POLL;
}

static bool can_notify(const struct decoder *decoder, const uint8_t *request)
{
    return is_transfer(decoder, request) || polls(decoder, request);
}

static bool lacks_result_fd(const struct decoder *decoder, const uint8_t *request)
{
    return can_notify(decoder, request) && !(load(request + 56, 4) & RESULT_FD_FLAG);
}

static bool has_flags(const struct decoder *decoder, const uint8_t *request)
{
    return can_notify(decoder, request) && load(request + 56, 4);
}

static const struct format aio_flags_format = {
    FLAGS("IOCB_FLAG_???", N(IOCB_FLAG_RESFD, 1), N(IOCB_FLAG_IOPRIO, 2))};

const struct format iocb_format = {STRUCTURE(
    64, 64, MEMBER(aio_data, AT(0, 8), AS(hex)),
    MEMBER(aio_key, AT(8, 4), AS(unsigned), UNLESS_ZERO),
    MEMBER(aio_rw_flags, AT(12, 4), AS(rwf_flags), UNLESS_ZERO),
    MEMBER(aio_lio_opcode, AT(16, 2), AS(aio_opcode)),
    MEMBER(aio_reqprio, AT(18, 2), ANONYMOUS(CUSTOM(show_priority, 0)), .present = has_priority),
    MEMBER(aio_fildes, AT(20, 4), AS(fd)),
    MEMBER(aio_buf, AT(24, 8), ANONYMOUS(CUSTOM(show_aio_buffer, 0)), .present = is_transfer),
    FIELD(aio_buf, 24, 8, poll_events, .present = polls),
    MEMBER(aio_nbytes, AT(32, 8), AS(unsigned), .present = is_plain_transfer),
    MEMBER(aio_offset, AT(40, 8), AS(signed), .present = is_transfer),
    FIELD(aio_flags, 56, 4, aio_flags, .present = has_flags),
    FIELD(aio_resfd, 60, 4, fd, .needs = RESULT_FD_FLAG, .needs_at = 56, .present = can_notify),
    FIELD(aio_resfd, 60, 4, hex, UNLESS_ZERO, .present = lacks_result_fd))};
const struct format iocb_pointer_format = {POINTER_TO(AS(iocb), ON_ENTRY), SIZE(8, 4)};
const struct format io_event_format = {
    STRUCTURE(32, 32, MEMBER(data, AT(0, 8), AS(hex)), MEMBER(obj, AT(8, 8), AS(hex)),
              MEMBER(res, AT(16, 8), AS(signed)), MEMBER(res2, AT(24, 8), AS(signed)))};
