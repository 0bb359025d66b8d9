/* Messages on sockets, with their control data. */
#include <sys/socket.h>

#include "tracer/abi/formats/formats.h"

enum { MAX_CONTROL_SIZE = 1 << 17, MAX_MESSAGES = 1024, FIRST_TIMESTAMP = 29 };

/* The members of a msghdr, each a word apart. */
enum {
    NAME,
    NAME_LENGTH,
    VECTOR,
    VECTOR_LENGTH,
    CONTROL,
    CONTROL_LENGTH,
    MESSAGE_FLAGS,
    HEADER_WORDS
};

const struct format message_flags_format = {
    FLAGS("MSG_???", N(MSG_OOB, 1), N(MSG_PEEK, 2), N(MSG_DONTROUTE, 4), N(MSG_CTRUNC, 8),
          N(MSG_PROBE, 0x10), N(MSG_TRUNC, 0x20), N(MSG_DONTWAIT, 0x40), N(MSG_EOR, 0x80),
          N(MSG_WAITALL, 0x100), N(MSG_FIN, 0x200), N(MSG_SYN, 0x400), N(MSG_CONFIRM, 0x800),
          N(MSG_RST, 0x1000), N(MSG_ERRQUEUE, 0x2000), N(MSG_NOSIGNAL, 0x4000), N(MSG_MORE, 0x8000),
          N(MSG_WAITFORONE, 0x10000), N(MSG_SENDPAGE_NOTLAST, 0x20000), N(MSG_BATCH, 0x40000),
          N(MSG_NO_SHARED_FRAGS, 0x80000), N(MSG_ZEROCOPY, 0x4000000), N(MSG_FASTOPEN, 0x20000000),
          N(MSG_CMSG_CLOEXEC, 0x40000000), N(MSG_CMSG_COMPAT, 0x80000000))};

static const struct format rights_format = {ARRAY_OF(AS(fd)), SIZE(4, 4)};
static const struct format stamps_format = {BOXED(AS(timespec), 48, 24)};
static const struct format stamps64_format = {BOXED(AS(timespec64), 48, 48)};
const struct format cmsg_type_format = {CHOICE(
    "SCM_???", TAKES(SCM_RIGHTS, 1, AS(rights)), TAKES(SCM_CREDENTIALS, 2, AS(credentials)),
    TAKES(SCM_SECURITY, 3, AS(text_data)), RECENT(SCM_PIDFD, 4),
    TAKES(SO_TIMESTAMP_OLD, 29, AS(timeval)), TAKES(SO_TIMESTAMPNS_OLD, 35, AS(timespec)),
    TAKES(SO_TIMESTAMPING_OLD, 37, AS(stamps)), N(SO_WIFI_STATUS, 41),
    N(SCM_TIMESTAMPING_OPT_STATS, 54), N(SCM_TIMESTAMPING_PKTINFO, 58),
    TAKES(SO_TIMESTAMP_NEW, 63, AS(timeval64)), TAKES(SO_TIMESTAMPNS_NEW, 64, AS(timespec64)),
    TAKES(SO_TIMESTAMPING_NEW, 65, AS(stamps64)))};

static void show_destination(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, AS(sockaddr), datum);
}

static const struct format packet_info_format = {
    STRUCTURE(12, 12, FIELD(ipi_ifindex, 0, 4, interface), FIELD(ipi_spec_dst, 4, 4, ip),
              FIELD(ipi_addr, 8, 4, ip))};
static const struct format numbers_format = {ARRAY_OF(AS(u32)), SIZE(4, 4)};

static const struct format octets_format = {ARRAY_OF(AS(hex8)), SIZE(1, 1)};
static const struct format queued_error_format = {STRUCTURE(
    32, 32, FIELD(ee_errno, 0, 4, unsigned), FIELD(ee_origin, 4, 1, unsigned),
    FIELD(ee_type, 5, 1, unsigned), FIELD(ee_code, 6, 1, unsigned), FIELD(ee_info, 8, 4, unsigned),
    FIELD(ee_data, 12, 4, unsigned), FIELD(offender, 16, 16, sockaddr))};
static const struct format destination_format = {CUSTOM(show_destination, 0), SIZE(16, 16)};
const struct format ip_message_type_format = {
    CHOICE("IP_???", TAKES(IP_TOS, 1, AS(octets)), TAKES(IP_TTL, 2, AS(numbers)),
           TAKES(IP_RECVOPTS, 6, AS(octets)), TAKES(IP_RETOPTS, 7, AS(octets)),
           TAKES(IP_PKTINFO, 8, AS(packet_info)), TAKES(IP_RECVERR, 11, AS(queued_error)),
           TAKES(IP_ORIGDSTADDR, 20, AS(destination)), TAKES(IP_CHECKSUM, 23, AS(numbers)),
           TAKES(SCM_SECURITY, 3, AS(text_data)))};

static const struct format unknown_level_format = {
    .kind = FORMAT_CHOICE, .unknown = "SOL_???", .names = (const struct name[]){{0}}};

static void show_control_message(struct decoder *decoder, const uint8_t *message, size_t size)
{
    size_t word = word_size(decoder), head = word + 8;
    const struct name *level = find_name(AS(socket_level), load(message + word, 4));
    const struct format *types = level && level->operands ? level->operands[2] : NULL;
    const struct name *type = types ? find_name(types, load(message + word + 4, 4)) : NULL;
    const struct format *data = type && type->operands ? type->operands[1] : NULL;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "cmsg_len", AS(unsigned), load(message, word));
    show_member(decoder, "cmsg_level", level ? AS(socket_level) : AS(unknown_level),
                datum_at(message, word, 4));
    show_member(decoder, "cmsg_type", types ? types : AS(hex), datum_at(message, word + 4, 4));
    if (data && size >= head + size_of(decoder, data))
        show_member(decoder, "cmsg_data", data,
                    datum_at(message, head,
                             data->kind == FORMAT_BOXED ? size_of(decoder, data) : size - head));
    else if (data && size > head && types == AS(cmsg_type) && type->value >= FIRST_TIMESTAMP)
        show_field(decoder, "cmsg_data",
                   ANONYMOUS(CHOICE(NULL, SPELLED("???", 0)), .radix = RADIX_NEVER), 0);
    print_end(decoder->out);
}

static void show_control(struct decoder *decoder, uint64_t address, uint64_t given)
{
    size_t word = word_size(decoder), head = word + 8, size = smaller(given, MAX_CONTROL_SIZE),
           offset = 0;
    const uint8_t *all = peek_or_show_address(decoder, address, size >= head ? size : 0);
    if (!all)
        return;
    print_begin(decoder->out, COMPOUND_ARRAY);
    while (offset + head <= size) {
        uint64_t length = load(all + offset, word);
        print_item(decoder->out);
        show_control_message(decoder, all + offset, smaller(length, size - offset));
        offset += (MAX(smaller(length, size), head) + word - 1) / word * word;
        if (length < head)
            break;
    }
    if (offset < size)
        show_unreadable(decoder, address + offset);
    else if (size < given)
        print_more(decoder->out);
    print_end(decoder->out);
}

/* `room` is the size of the name as the program gave it. */
static void show_header(struct decoder *decoder, const uint8_t *header, int room)
{
    int name_size = (int)load_word(decoder, header, NAME_LENGTH);
    uint64_t control_size = load_word(decoder, header, CONTROL_LENGTH);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    print_field(decoder->out, "msg_name");
    show_sockaddr_at(decoder, load_word(decoder, header, NAME), MIN(name_size, room));
    print_field(decoder->out, "msg_namelen");
    show_change(decoder, room, name_size);
    print_field(decoder->out, "msg_iov");
    show_vector(decoder, AS(iovec), load_word(decoder, header, VECTOR),
                load_word(decoder, header, VECTOR_LENGTH));
    show_field(decoder, "msg_iovlen", AS(unsigned), load_word(decoder, header, VECTOR_LENGTH));
    if (control_size) {
        print_field(decoder->out, "msg_control");
        show_control(decoder, load_word(decoder, header, CONTROL), control_size);
    }
    show_field(decoder, "msg_controllen", AS(unsigned), control_size);
    show_field(decoder, "msg_flags", AS(message_flags),
               (uint32_t)load_word(decoder, header, MESSAGE_FLAGS));
    print_end(decoder->out);
}

static void show_msghdr(struct decoder *decoder, struct datum datum)
{
    show_header(decoder, datum.bytes, (int)load_word(decoder, datum.bytes, NAME_LENGTH));
}

const struct format msghdr_format = {CUSTOM(show_msghdr, 0), SIZE(56, 28)};

static void show_received_message(struct decoder *decoder, struct datum datum)
{
    size_t size = size_of(decoder, AS(msghdr));
    const uint8_t *before = peek_all(decoder, number_in(datum), size);
    const uint8_t *after = await_exit(decoder) ? peek_all(decoder, number_in(datum), size) : NULL;
    if (before && after)
        show_header(decoder, after, (int)load_word(decoder, before, NAME_LENGTH));
    else if (before)
        show_datum(decoder,
                   ANONYMOUS(STRUCTURE(0, 0, MEMBER(msg_namelen, AT2(8, 4, 4, 4), AS(signed)))),
                   datum_at(before, 0, size));
    else
        print_address(decoder->out, number_in(datum));
}

/* Both directions are shown on exit, when the kernel has filled in the lengths. */
static void show_messages(struct decoder *decoder, struct datum datum)
{
    bool sending = decoder->event->call == CALL_sendmmsg;
    uint64_t address = number_in(datum), count = argument(decoder, 2);
    size_t size = (HEADER_WORDS + 1) * word_size(decoder);
    struct datum before = peek_bytes(decoder, address, smaller(count, MAX_MESSAGES) * size);
    bool succeeded = await_exit(decoder);
    uint64_t done = succeeded ? argument(decoder, SLOT_RESULT) : 0;
    count = sending ? count : done;
    struct datum after = decoder->capturing == ON_ENTRY
                             ? (struct datum){0}
                             : peek_bytes(decoder, address, smaller(count, MAX_MESSAGES) * size);
    if (!address || (count && after.size < size) || (!sending && !succeeded)) {
        print_address(decoder->out, address);
        return;
    }
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t i = 0, at = 0; i < count; i++, at += size) {
        bool is_given = i < smaller(argument(decoder, 2), MAX_MESSAGES);
        if (i < MAX_MESSAGES && at + size > after.size) {
            show_unreadable(decoder, address + at);
            break;
        }
        if (!show_item(decoder, is_given ? i : item_limit(decoder)))
            break;
        const uint8_t *header = after.bytes + at,
                      *given = at + size <= before.size ? before.bytes + at : header;
        decoder->data_left = (uint32_t)load_word(decoder, header, HEADER_WORDS);
        uint64_t length = decoder->data_left;
        print_begin(decoder->out, COMPOUND_STRUCTURE);
        print_field(decoder->out, "msg_hdr");
        show_header(decoder, header, (int)load_word(decoder, given, NAME_LENGTH));
        if (i < done)
            show_field(decoder, "msg_len", AS(unsigned), length);
        print_end(decoder->out);
    }
    print_end(decoder->out);
}

static void show_messages_result(struct decoder *decoder, struct datum datum)
{
    bool first = true;
    print_unsigned(decoder->out, number_in(datum));
    if (!number_in(datum))
        print_symbols(decoder->out, " (Timeout)");
    else
        show_time_left_in_result(decoder, &first, 4);
    print_symbols(decoder->out, first ? "" : ")");
}

const struct format messages_result_format = {CUSTOM(show_messages_result, ON_EXIT)};

const struct format received_message_format = {CUSTOM(show_received_message, ON_ENTRY | ON_EXIT)};
const struct format messages_format = {CUSTOM(show_messages, ON_ENTRY | ON_EXIT)};
