/* Setting up a ring, and registering things with it. */
#include "tracer/abi/formats/formats.h"

enum {
    IORING_SETUP_ATTACH_WQ = 0x20,
    IORING_REGISTER_FILES_UPDATE2 = 0xe,
    IORING_REGISTER_BUFFERS_UPDATE = 0x10,
    IORING_REGISTER_FILES2 = 0xd
};

static const struct format setup_flags_format = {
    FLAGS("IORING_SETUP_???", N(IORING_SETUP_IOPOLL, 1), N(IORING_SETUP_SQPOLL, 2),
          N(IORING_SETUP_SQ_AFF, 4), N(IORING_SETUP_CQSIZE, 8), N(IORING_SETUP_CLAMP, 0x10),
          N(IORING_SETUP_ATTACH_WQ, 0x20), N(IORING_SETUP_R_DISABLED, 0x40),
          N(IORING_SETUP_SUBMIT_ALL, 0x80), N(IORING_SETUP_COOP_TASKRUN, 0x100),
          N(IORING_SETUP_TASKRUN_FLAG, 0x200), N(IORING_SETUP_SQE128, 0x400),
          N(IORING_SETUP_CQE32, 0x800), RECENT(IORING_SETUP_SINGLE_ISSUER, 0x1000),
          RECENT(IORING_SETUP_DEFER_TASKRUN, 0x2000))};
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
              OFFSET(ring_entries, 3), OFFSET(flags, 4), OFFSET(dropped, 5), OFFSET(array, 6),
              FIELD(resv1, 28, 4, hex, UNLESS_ZERO), FIELD(resv2, 32, 8, hex, UNLESS_ZERO))};

static const struct format reserved_format = {ARRAY_OF(AS(hex32))};
static const struct format completion_offsets_format = {
    STRUCTURE(40, 40, OFFSET(head, 0), OFFSET(tail, 1), OFFSET(ring_mask, 2),
              OFFSET(ring_entries, 3), OFFSET(overflow, 4), OFFSET(cqes, 5), OFFSET(flags, 6),
              FIELD(resv1, 28, 4, hex, UNLESS_ZERO), FIELD(resv2, 32, 8, hex, UNLESS_ZERO))};
static const struct format ring_request_format = {STRUCTURE(
    120, 120, MEMBER(flags, AT(8, 4), AS(setup_flags)), MEMBER(sq_thread_cpu, AT(12, 4), AS(hex)),
    MEMBER(sq_thread_idle, AT(16, 4), AS(unsigned)),
    MEMBER(wq_fd, AT(24, 4), AS(fd), .present = shares_workers),
    FIELD(resv, 28, 12, reserved, UNLESS_ZERO))};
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

const struct format io_uring_params_format = {CUSTOM(show_io_uring_params, ON_ENTRY | ON_EXIT),
                                              .target = AS(ring_request)};
const struct format io_uring_enter_flags_format = {FLAGS(
    "IORING_ENTER_???", N(IORING_ENTER_GETEVENTS, 1), N(IORING_ENTER_SQ_WAKEUP, 2),
    N(IORING_ENTER_SQ_WAIT, 4), N(IORING_ENTER_EXT_ARG, 8), N(IORING_ENTER_REGISTERED_RING, 0x10))};

static const struct format operation_format = {
    CHOICE("IORING_OP_???", N(IORING_OP_NOP, 0), N(IORING_OP_READV, 1), N(IORING_OP_WRITEV, 2),
           N(IORING_OP_FSYNC, 3), N(IORING_OP_READ_FIXED, 4), N(IORING_OP_WRITE_FIXED, 5),
           N(IORING_OP_POLL_ADD, 6), N(IORING_OP_POLL_REMOVE, 7), N(IORING_OP_SYNC_FILE_RANGE, 8),
           N(IORING_OP_SENDMSG, 9), N(IORING_OP_RECVMSG, 10), N(IORING_OP_TIMEOUT, 11),
           N(IORING_OP_TIMEOUT_REMOVE, 12), N(IORING_OP_ACCEPT, 13), N(IORING_OP_ASYNC_CANCEL, 14),
           N(IORING_OP_LINK_TIMEOUT, 15), N(IORING_OP_CONNECT, 16), N(IORING_OP_FALLOCATE, 17),
           N(IORING_OP_OPENAT, 18), N(IORING_OP_CLOSE, 19), N(IORING_OP_FILES_UPDATE, 20),
           N(IORING_OP_STATX, 21), N(IORING_OP_READ, 22), N(IORING_OP_WRITE, 23),
           N(IORING_OP_FADVISE, 24), N(IORING_OP_MADVISE, 25), N(IORING_OP_SEND, 26),
           N(IORING_OP_RECV, 27), N(IORING_OP_OPENAT2, 28), N(IORING_OP_EPOLL_CTL, 29),
           N(IORING_OP_SPLICE, 30), N(IORING_OP_PROVIDE_BUFFERS, 31),
           N(IORING_OP_REMOVE_BUFFERS, 32), N(IORING_OP_TEE, 33), N(IORING_OP_SHUTDOWN, 34),
           N(IORING_OP_RENAMEAT, 35), N(IORING_OP_UNLINKAT, 36), N(IORING_OP_MKDIRAT, 37),
           N(IORING_OP_SYMLINKAT, 38), N(IORING_OP_LINKAT, 39), N(IORING_OP_MSG_RING, 40),
           N(IORING_OP_FSETXATTR, 41), N(IORING_OP_SETXATTR, 42), N(IORING_OP_FGETXATTR, 43),
           N(IORING_OP_GETXATTR, 44), N(IORING_OP_SOCKET, 45), N(IORING_OP_URING_CMD, 46),
           N(IORING_OP_SEND_ZC, 47), N(IORING_OP_SENDMSG_ZC, 48)),
    .radix = RADIX_UNSIGNED};
static const struct format file_format = {CHOICE_OR(AS(fd), N(IORING_REGISTER_FILES_SKIP, -2)),
                                          SIZE(4, 4), .radix = RADIX_SIGNED};
static const struct format tag_format = {.kind = FORMAT_HEX, SIZE(8, 8)};

static void show_updated_files(struct decoder *decoder, struct datum datum)
{
    show_vector(decoder, AS(file), number_in(datum), argument(decoder, 3));
}

/* How many resources a request names, and whether they are files. */
static uint64_t resource_count(const struct decoder *decoder, const uint8_t *request)
{
    bool updates = argument(decoder, 1) == IORING_REGISTER_FILES_UPDATE2 ||
                   argument(decoder, 1) == IORING_REGISTER_BUFFERS_UPDATE;
    return load(request + (updates ? 24 : 0), 4);
}

static void show_resources(struct decoder *decoder, struct datum datum)
{
    bool are_files = argument(decoder, 1) == IORING_REGISTER_FILES2 ||
                     argument(decoder, 1) == IORING_REGISTER_FILES_UPDATE2;
    show_vector(decoder, are_files ? AS(file) : AS(remote_iovec), number_in(datum),
                resource_count(decoder, datum.record));
}

static void show_tags(struct decoder *decoder, struct datum datum)
{
    show_vector(decoder, AS(tag), number_in(datum), resource_count(decoder, datum.record));
}

static const struct format resources_format = {CUSTOM(show_resources, ON_ENTRY),
                                               .target = AS(remote_iovec)};
static const struct format tags_format = {CUSTOM(show_tags, ON_ENTRY)};
static const struct format resource_flags_format = {
    FLAGS("IORING_RSRC_REGISTER_???", N(IORING_RSRC_REGISTER_SPARSE, 1))};
static const struct format files_update_format = {
    STRUCTURE(16, 16, OFFSET(offset, 0), FIELD(resv, 4, 4, hex, UNLESS_ZERO),
              MEMBER(fds, AT(8, 8), ANONYMOUS(CUSTOM(show_updated_files, ON_ENTRY))))};
static const struct format new_resources_format = {STRUCTURE(
    32, 32, OFFSET(nr, 0), FIELD(flags, 4, 4, resource_flags), FIELD(resv2, 8, 8, hex, UNLESS_ZERO),
    FIELD(data, 16, 8, resources), FIELD(tags, 24, 8, tags))};
static const struct format resources_update_format = {STRUCTURE(
    32, 32, OFFSET(offset, 0), FIELD(resv, 4, 4, hex, UNLESS_ZERO), FIELD(data, 8, 8, resources),
    FIELD(tags, 16, 8, tags), OFFSET(nr, 6), FIELD(resv2, 28, 4, hex, UNLESS_ZERO))};
static const struct format ring_offset_format = {CHOICE_OR(AS(unsigned), SPELLED("-1", -1)),
                                                 .radix = RADIX_NEVER};
static const struct format ring_descriptor_format = {
    STRUCTURE(16, 16, FIELD(offset, 0, 4, ring_offset), FIELD(resv, 4, 4, hex, UNLESS_ZERO),
              FIELD(data, 8, 4, fd))};
static const struct format old_ring_descriptor_format = {
    STRUCTURE(16, 16, OFFSET(offset, 0), FIELD(resv, 4, 4, hex, UNLESS_ZERO),
              FIELD(data, 8, 8, hex, UNLESS_ZERO))};
static const struct format buffer_ring_format = {
    STRUCTURE(40, 40, FIELD(ring_addr, 0, 8, address), OFFSET(ring_entries, 2),
              FIELD(bgid, 12, 2, unsigned), FIELD(pad, 14, 2, hex, UNLESS_ZERO),
              MEMBER(resv, AT(16, 24), ANONYMOUS(ARRAY_OF(AS(tag))), UNLESS_ZERO))};

static const struct format request_flags_format = {
    FLAGS("IOSQE_???", N(IOSQE_FIXED_FILE, 1), N(IOSQE_IO_DRAIN, 2), N(IOSQE_IO_LINK, 4),
          N(IOSQE_IO_HARDLINK, 8), N(IOSQE_ASYNC, 0x10), N(IOSQE_BUFFER_SELECT, 0x20),
          N(IOSQE_CQE_SKIP_SUCCESS, 0x40))};

/* By way of a function, since a format must not contain itself. */
static void show_register_operation(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, AS(io_uring_opcode), datum);
}

static void show_request_operation(struct decoder *decoder, struct datum datum)
{
    struct format in_hex = *AS(operation);
    in_hex.radix = RADIX_HEX;
    show_datum(decoder, &in_hex, datum);
}

static const struct format register_operation_format = {CUSTOM(show_register_operation, 0)};
static const struct format restriction_kind_format = {CHOICE(
    "IORING_RESTRICTION_???", TAKES(IORING_RESTRICTION_REGISTER_OP, 0, AS(register_operation)),
    TAKES(IORING_RESTRICTION_SQE_OP, 1, NULL, ANONYMOUS(CUSTOM(show_request_operation, 0))),
    TAKES(IORING_RESTRICTION_SQE_FLAGS_ALLOWED, 2, NULL, NULL, AS(request_flags)),
    TAKES(IORING_RESTRICTION_SQE_FLAGS_REQUIRED, 3, NULL, NULL, AS(request_flags)))};

static void show_restriction_kind(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, AS(restriction_kind), datum);
    if (!find_name(AS(restriction_kind), number_in(datum)))
        print_format(decoder->out, VALUE_COMMENT, "op: %#x", datum.record[2]);
}

#define RESTRICTED(name, number, otherwise)                                                        \
    MEMBER(name, AT(2, 1), ANONYMOUS(VARIANT(number, AS(restriction_kind), AT(0, 2), otherwise)))

static const struct format restriction_format = {STRUCTURE(
    16, 16,
    MEMBER(opcode, AT(0, 2),
           ANONYMOUS(CUSTOM(show_restriction_kind, 0), .target = AS(restriction_kind))),
    RESTRICTED(register_op, 1, NULL), RESTRICTED(sqe_op, 2, NULL), RESTRICTED(sqe_flags, 3, NULL),
    FIELD(resv, 3, 1, hex, UNLESS_ZERO), FIELD(resv2, 4, 12, reserved, UNLESS_ZERO))};

static const struct format support_format = {FLAGS("IO_URING_OP_???", N(IO_URING_OP_SUPPORTED, 1))};
static const struct format probed_operation_format = {
    STRUCTURE(8, 8, FIELD(op, 0, 1, operation), FIELD(resv, 1, 1, hex, UNLESS_ZERO),
              FIELD(flags, 2, 2, support), FIELD(resv2, 4, 4, hex, UNLESS_ZERO))};
static const struct format probe_head_format = {
    STRUCTURE(16, 16, FIELD(last_op, 0, 1, operation), FIELD(ops_len, 1, 1, unsigned),
              FIELD(resv, 2, 2, hex, UNLESS_ZERO), FIELD(resv2, 4, 12, reserved, UNLESS_ZERO))};

static void put_probe(struct decoder *decoder, uint64_t address, uint64_t count)
{
    const uint8_t *head = peek_or_show_address(decoder, address, 16);
    if (!head)
        return;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, AS(probe_head), datum_at(head, 0, 16));
    print_field(decoder->out, "ops");
    show_vector(decoder, AS(probed_operation), address + 16,
                decoder->now == ON_EXIT ? smaller(head[1], count) : count);
    print_end(decoder->out);
}

/* What goes in has to be zeros, and is shown only if it is not. */
static void show_probe(struct decoder *decoder, struct datum datum)
{
    enum { MAX_OPERATIONS = 256 };
    uint64_t address = number_in(datum), count = smaller(argument(decoder, 3), MAX_OPERATIONS);
    size_t size = 16 + 8 * count;
    const uint8_t *given = peek_or_show_address(decoder, address, size);
    if (!given)
        return;
    bool blank = is_zero(datum_at(given, 0, size));
    if (!blank)
        put_probe(decoder, address, count);
    if (await_exit(decoder)) {
        if (!blank)
            print_changed(decoder->out);
        put_probe(decoder, address, count);
    } else if (blank) {
        print_address(decoder->out, address);
    }
}

static const struct format worker_kind_format = {
    CHOICE("IO_WQ_???", N(IO_WQ_BOUND, 0), N(IO_WQ_UNBOUND, 1)), .radix = RADIX_UNSIGNED};

static void show_worker_limits(struct decoder *decoder, struct datum datum)
{
    uint64_t count = argument(decoder, 3);
    for (enum moment moment = ON_ENTRY; moment <= ON_EXIT; moment++) {
        if (moment == ON_EXIT && !await_exit(decoder))
            return;
        if (moment == ON_EXIT)
            print_changed(decoder->out);
        struct datum limits =
            peek_bytes(decoder, number_in(datum),
                       4 * (smaller(count, smaller(item_limit(decoder), 4096)) + 1));
        if (!number_in(datum) || (count && limits.size < 4)) {
            print_address(decoder->out, number_in(datum));
            return;
        }
        print_begin(decoder->out, COMPOUND_ARRAY);
        for (size_t i = 0; i < count; i++) {
            if (4 * (i + 1) > limits.size) {
                show_unreadable(decoder, number_in(datum) + 4 * i);
                break;
            }
            if (!show_item(decoder, i))
                break;
            print_notation(decoder->out, "[");
            show_number(decoder, AS(worker_kind), i);
            print_notation(decoder->out, "]=");
            print_unsigned(decoder->out, load(limits.bytes + 4 * i, 4));
        }
        print_end(decoder->out);
    }
}

static void show_worker_cpus(struct decoder *decoder, struct datum datum)
{
    show_cpus_at(decoder, number_in(datum), argument(decoder, 3));
}

const struct format io_uring_opcode_format = {CHOICE(
    "IORING_REGISTER_???", TAKES(IORING_REGISTER_BUFFERS, 0, IN_ARRAY(remote_iovec, 3)),
    N(IORING_UNREGISTER_BUFFERS, 1), TAKES(IORING_REGISTER_FILES, 2, IN_ARRAY(fd, 3)),
    N(IORING_UNREGISTER_FILES, 3), TAKES(IORING_REGISTER_EVENTFD, 4, IN_ARRAY(fd, 3)),
    N(IORING_UNREGISTER_EVENTFD, 5), TAKES(IORING_REGISTER_FILES_UPDATE, 6, IN(files_update)),
    TAKES(IORING_REGISTER_EVENTFD_ASYNC, 7, IN_ARRAY(fd, 3)),
    TAKES(IORING_REGISTER_PROBE, 8, ANONYMOUS(CUSTOM(show_probe, ON_ENTRY | ON_EXIT))),
    N(IORING_REGISTER_PERSONALITY, 9), N(IORING_UNREGISTER_PERSONALITY, 10),
    TAKES(IORING_REGISTER_RESTRICTIONS, 11, IN_ARRAY(restriction, 3)),
    N(IORING_REGISTER_ENABLE_RINGS, 12),
    TAKES(IORING_REGISTER_FILES2, 13, ANONYMOUS(EXTENSIBLE(AS(new_resources), 32, 3))),
    TAKES(IORING_REGISTER_FILES_UPDATE2, 14, ANONYMOUS(EXTENSIBLE(AS(resources_update), 32, 3))),
    TAKES(IORING_REGISTER_BUFFERS2, 15, ANONYMOUS(EXTENSIBLE(AS(new_resources), 32, 3))),
    TAKES(IORING_REGISTER_BUFFERS_UPDATE, 16, ANONYMOUS(EXTENSIBLE(AS(resources_update), 32, 3))),
    TAKES(IORING_REGISTER_IOWQ_AFF, 17, ANONYMOUS(CUSTOM(show_worker_cpus, ON_ENTRY))),
    N(IORING_UNREGISTER_IOWQ_AFF, 18),
    TAKES(IORING_REGISTER_IOWQ_MAX_WORKERS, 19,
          ANONYMOUS(CUSTOM(show_worker_limits, ON_ENTRY | ON_EXIT))),
    TAKES(IORING_REGISTER_RING_FDS, 20, IN_ARRAY(ring_descriptor, 3)),
    TAKES(IORING_UNREGISTER_RING_FDS, 21, IN_ARRAY(old_ring_descriptor, 3)),
    TAKES(IORING_REGISTER_PBUF_RING, 22, IN(buffer_ring)),
    TAKES(IORING_UNREGISTER_PBUF_RING, 23, IN(buffer_ring)),
    RECENT(IORING_REGISTER_SYNC_CANCEL, 24), RECENT(IORING_REGISTER_FILE_ALLOC_RANGE, 25))};
const struct format io_uring_resource_format = {OPERAND(1, AS(io_uring_opcode), 1, AS(address))};
