/* Messages on sockets, with their control data. */
#include <sys/socket.h>

#include "tracer/abi/formats/formats.h"

enum { MAX_CONTROL_SIZE = 1 << 17, MAX_MESSAGES = 1024 };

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
const struct format cmsg_type_format = {
    CHOICE("SCM_???", TAKES(SCM_RIGHTS, 1, AS(rights)), TAKES(SCM_CREDENTIALS, 2, AS(credentials)),
           N(SCM_SECURITY, 3), RECENT(SCM_PIDFD, 4), TAKES(SO_TIMESTAMP_OLD, 29, AS(timeval)),
           TAKES(SO_TIMESTAMPNS_OLD, 35, AS(timespec)), N(SO_TIMESTAMPING_OLD, 37))};

static void show_control_message(struct decoder *decoder, const uint8_t *message, size_t size)
{
    size_t word = word_size(decoder), head = word + 8;
    const struct name *level = find_name(AS(socket_level), load(message + word, 4));
    const struct format *types = level && level->operands ? level->operands[2] : AS(hex);
    const struct name *type =
        types == AS(cmsg_type) ? find_name(types, load(message + word + 4, 4)) : NULL;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "cmsg_len", AS(unsigned), load(message, word));
    show_member(decoder, "cmsg_level", AS(socket_level), datum_at(message, word, 4));
    show_member(decoder, "cmsg_type", types, datum_at(message, word + 4, 4));
    if (type && type->operands && size >= head + size_of(decoder, type->operands[1])) {
        show_member(decoder, "cmsg_data", type->operands[1], datum_at(message, head, size - head));
    }
    print_end(decoder->out);
}

static void show_control(struct decoder *decoder, uint64_t address, uint64_t size)
{
    size_t word = word_size(decoder), head = word + 8;
    size = smaller(size, MAX_CONTROL_SIZE);
    const uint8_t *all = peek_or_show_address(decoder, address, size >= head ? size : 0);
    if (!all)
        return;
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t offset = 0; offset + head <= size;) {
        size_t length = smaller(load(all + offset, word), size - offset);
        print_item(decoder->out);
        show_control_message(decoder, all + offset, length);
        if (length < head)
            break;
        offset += (length + word - 1) / word * word;
    }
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
    size_t size = (HEADER_WORDS + 1) * word_size(decoder),
           count = smaller(argument(decoder, 2), MAX_MESSAGES);
    struct datum before = peek_bytes(decoder, number_in(datum), count * size);
    size_t done = await_exit(decoder) ? smaller(argument(decoder, SLOT_RESULT), count) : 0;
    count = sending ? count : done;
    const uint8_t *after = decoder->capturing != ON_ENTRY && before.size >= count * size
                               ? peek_all(decoder, number_in(datum), count * size)
                               : NULL;
    if (!after) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t i = 0; i < count && show_item(decoder, i); i++, after += size) {
        uint64_t length = (uint32_t)load_word(decoder, after, HEADER_WORDS);
        decoder->data_left = sending ? UINT64_MAX - 1 : length;
        print_begin(decoder->out, COMPOUND_STRUCTURE);
        print_field(decoder->out, "msg_hdr");
        show_header(decoder, after, (int)load_word(decoder, before.bytes + i * size, NAME_LENGTH));
        if (i < done)
            show_field(decoder, "msg_len", AS(unsigned), length);
        print_end(decoder->out);
    }
    print_end(decoder->out);
}

const struct format received_message_format = {CUSTOM(show_received_message, ON_ENTRY | ON_EXIT)};
const struct format messages_format = {CUSTOM(show_messages, ON_ENTRY | ON_EXIT)};
