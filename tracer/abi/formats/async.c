/* Asynchronous I/O: the older calls and io_uring. */
#include <linux/aio_abi.h>
#include <linux/io_uring.h>

#include "tracer/abi/formats/formats.h"

static const struct format aio_opcode_format = {
    CHOICE("IOCB_CMD_???", N(IOCB_CMD_PREAD, 0), N(IOCB_CMD_PWRITE, 1), N(IOCB_CMD_FSYNC, 2),
           N(IOCB_CMD_FDSYNC, 3), N(IOCB_CMD_POLL, 5), N(IOCB_CMD_NOOP, 6), N(IOCB_CMD_PREADV, 7),
           N(IOCB_CMD_PWRITEV, 8))};

static uint64_t opcode(const uint8_t *request)
{
    return load(request + 16, 2);
}

static bool is_plain_transfer(const struct decoder *decoder, const uint8_t *request)
{
    (void)decoder;
    return opcode(request) == IOCB_CMD_PREAD || opcode(request) == IOCB_CMD_PWRITE;
}

static bool is_transfer(const struct decoder *decoder, const uint8_t *request)
{
    return is_plain_transfer(decoder, request) || opcode(request) == IOCB_CMD_PREADV ||
           opcode(request) == IOCB_CMD_PWRITEV;
}

static void show_aio_buffer(struct decoder *decoder, struct datum datum)
{
    uint64_t address = number_in(datum), count = load(datum.bytes + 8, 8);
    if (opcode(datum.record) == IOCB_CMD_PWRITE)
        show_data(decoder, address, count, decoder->style->hex);
    else if (opcode(datum.record) == IOCB_CMD_PREAD)
        print_address(decoder->out, address);
    else
        show_vector(decoder,
                    opcode(datum.record) == IOCB_CMD_PWRITEV ? AS(iovec) : AS(remote_iovec),
                    address, count);
}

const struct format iocb_format = {STRUCTURE(
    64, 64, MEMBER(aio_data, AT(0, 8), AS(hex)),
    MEMBER(aio_key, AT(8, 4), AS(unsigned), UNLESS_ZERO),
    MEMBER(aio_rw_flags, AT(12, 4), AS(rwf_flags), UNLESS_ZERO),
    MEMBER(aio_lio_opcode, AT(16, 2), AS(aio_opcode)),
    MEMBER(aio_reqprio, AT(18, 2), AS(signed), UNLESS_ZERO), MEMBER(aio_fildes, AT(20, 4), AS(fd)),
    MEMBER(aio_buf, AT(24, 8), ANONYMOUS(CUSTOM(show_aio_buffer, 0)), .present = is_transfer),
    MEMBER(aio_nbytes, AT(32, 8), AS(unsigned), .present = is_plain_transfer),
    MEMBER(aio_offset, AT(40, 8), AS(signed), .present = is_transfer))};
const struct format iocb_pointer_format = {POINTER_TO(AS(iocb), ON_ENTRY), SIZE(8, 4)};
const struct format io_event_format = {
    STRUCTURE(32, 32, MEMBER(data, AT(0, 8), AS(hex)), MEMBER(obj, AT(8, 8), AS(hex)),
              MEMBER(res, AT(16, 8), AS(signed)), MEMBER(res2, AT(24, 8), AS(signed)))};

static const struct format setup_flags_format = {
    FLAGS("IORING_SETUP_???", N(IORING_SETUP_IOPOLL, 1), N(IORING_SETUP_SQPOLL, 2),
          N(IORING_SETUP_SQ_AFF, 4), N(IORING_SETUP_CQSIZE, 8), N(IORING_SETUP_CLAMP, 0x10),
          N(IORING_SETUP_ATTACH_WQ, 0x20), N(IORING_SETUP_R_DISABLED, 0x40),
          N(IORING_SETUP_SUBMIT_ALL, 0x80), N(IORING_SETUP_COOP_TASKRUN, 0x100),
          N(IORING_SETUP_TASKRUN_FLAG, 0x200), N(IORING_SETUP_SQE128, 0x400),
          N(IORING_SETUP_CQE32, 0x800), N(IORING_SETUP_SINGLE_ISSUER, 0x1000),
          N(IORING_SETUP_DEFER_TASKRUN, 0x2000))};
static const struct format features_format = {
    FLAGS("IORING_FEAT_???", N(IORING_FEAT_SINGLE_MMAP, 1), N(IORING_FEAT_NODROP, 2),
          N(IORING_FEAT_SUBMIT_STABLE, 4), N(IORING_FEAT_RW_CUR_POS, 8),
          N(IORING_FEAT_CUR_PERSONALITY, 0x10), N(IORING_FEAT_FAST_POLL, 0x20),
          N(IORING_FEAT_POLL_32BITS, 0x40), N(IORING_FEAT_SQPOLL_NONFIXED, 0x80),
          N(IORING_FEAT_EXT_ARG, 0x100), N(IORING_FEAT_NATIVE_WORKERS, 0x200),
          N(IORING_FEAT_RSRC_TAGS, 0x400), N(IORING_FEAT_CQE_SKIP, 0x800),
          N(IORING_FEAT_LINKED_FILE, 0x1000))};

static bool shares_workers(const struct decoder *decoder, const uint8_t *parameters)
{
    (void)decoder;
    return load(parameters + 8, 4) & IORING_SETUP_ATTACH_WQ;
}

#define OFFSET(name, index) MEMBER(name, AT(4 * (index), 4), AS(unsigned))

static const struct format submission_offsets_format = {
    STRUCTURE(40, 40, OFFSET(head, 0), OFFSET(tail, 1), OFFSET(ring_mask, 2),
              OFFSET(ring_entries, 3), OFFSET(flags, 4), OFFSET(dropped, 5), OFFSET(array, 6))};
static const struct format completion_offsets_format = {
    STRUCTURE(40, 40, OFFSET(head, 0), OFFSET(tail, 1), OFFSET(ring_mask, 2),
              OFFSET(ring_entries, 3), OFFSET(overflow, 4), OFFSET(cqes, 5), OFFSET(flags, 6))};
static const struct format ring_request_format = {STRUCTURE(
    120, 120, MEMBER(flags, AT(8, 4), AS(setup_flags)), MEMBER(sq_thread_cpu, AT(12, 4), AS(hex)),
    MEMBER(sq_thread_idle, AT(16, 4), AS(unsigned)),
    MEMBER(wq_fd, AT(24, 4), AS(fd), .present = shares_workers))};
static const struct format ring_answer_format = {STRUCTURE(
    120, 120, OFFSET(sq_entries, 0), OFFSET(cq_entries, 1),
    MEMBER(features, AT(20, 4), AS(features)), MEMBER(sq_off, AT(40, 40), AS(submission_offsets)),
    MEMBER(cq_off, AT(80, 40), AS(completion_offsets)))};

static void show_io_uring_params(struct decoder *decoder, struct datum datum)
{
    size_t size = size_of(decoder, AS(ring_request));
    const uint8_t *parameters = peek_or_show_address(decoder, number_in(datum), size);
    if (!parameters)
        return;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, AS(ring_request), datum_at(parameters, 0, size));
    parameters = await_exit(decoder) ? peek_all(decoder, number_in(datum), size) : NULL;
    if (parameters)
        show_members(decoder, AS(ring_answer), datum_at(parameters, 0, size));
    print_end(decoder->out);
}

const struct format io_uring_params_format = {CUSTOM(show_io_uring_params, ON_ENTRY | ON_EXIT)};
const struct format io_uring_enter_flags_format = {FLAGS(
    "IORING_ENTER_???", N(IORING_ENTER_GETEVENTS, 1), N(IORING_ENTER_SQ_WAKEUP, 2),
    N(IORING_ENTER_SQ_WAIT, 4), N(IORING_ENTER_EXT_ARG, 8), N(IORING_ENTER_REGISTERED_RING, 0x10))};
const struct format io_uring_opcode_format = {
    CHOICE("IORING_REGISTER_???", N(IORING_REGISTER_BUFFERS, 0), N(IORING_UNREGISTER_BUFFERS, 1),
           N(IORING_REGISTER_FILES, 2), N(IORING_UNREGISTER_FILES, 3),
           N(IORING_REGISTER_EVENTFD, 4), N(IORING_UNREGISTER_EVENTFD, 5),
           N(IORING_REGISTER_FILES_UPDATE, 6), N(IORING_REGISTER_EVENTFD_ASYNC, 7),
           N(IORING_REGISTER_PROBE, 8), N(IORING_REGISTER_PERSONALITY, 9),
           N(IORING_UNREGISTER_PERSONALITY, 10), N(IORING_REGISTER_RESTRICTIONS, 11),
           N(IORING_REGISTER_ENABLE_RINGS, 12), N(IORING_REGISTER_FILES2, 13),
           N(IORING_REGISTER_BUFFERS2, 15), N(IORING_REGISTER_IOWQ_MAX_WORKERS, 19),
           N(IORING_REGISTER_RING_FDS, 20), N(IORING_UNREGISTER_RING_FDS, 21),
           N(IORING_REGISTER_PBUF_RING, 22), N(IORING_UNREGISTER_PBUF_RING, 23))};
