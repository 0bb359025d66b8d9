/* Messages on sockets, with their control data. */
#include <sys/socket.h>

#include "tracer/abi/formats.h"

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

const struct format message_flags_format = {FLAGS(
    "MSG_???", N(MSG_OOB), N(MSG_PEEK), N(MSG_DONTROUTE), N(MSG_CTRUNC), NEW(MSG_PROBE, 0x10),
    N(MSG_TRUNC), N(MSG_DONTWAIT), N(MSG_EOR), N(MSG_WAITALL), N(MSG_FIN), N(MSG_SYN),
    N(MSG_CONFIRM), N(MSG_RST), N(MSG_ERRQUEUE), N(MSG_NOSIGNAL), N(MSG_MORE), N(MSG_WAITFORONE),
    NEW(MSG_SENDPAGE_NOTLAST, 0x20000), N(MSG_BATCH), NEW(MSG_NO_SHARED_FRAGS, 0x80000),
    N(MSG_ZEROCOPY), N(MSG_FASTOPEN), N(MSG_CMSG_CLOEXEC), NEW(MSG_CMSG_COMPAT, 0x80000000))};

static const struct format rights_format = {ARRAY_OF(AS(fd)), SIZE(4, 4)};
const struct format cmsg_type_format = {
    CHOICE("SCM_???", TAKES(SCM_RIGHTS, AS(rights)), TAKES(SCM_CREDENTIALS, AS(credentials)),
           NEW(SCM_SECURITY, 3), NEW(SCM_PIDFD, 4), TAKES(SO_TIMESTAMP_OLD, AS(timeval)),
           TAKES(SO_TIMESTAMPNS_OLD, AS(timespec)), N(SO_TIMESTAMPING_OLD))};

static void show_control_message(struct decoder *decoder, const uint8_t *message, size_t size)
{
    size_t word = word_size(decoder), head = word + 8;
    const struct name *level = find_name(AS(socket_level), load(message + word, 4));
    const struct format *types = level && level->operands ? level->operands[2] : AS(hex);
    const struct name *type =
        types == AS(cmsg_type) ? find_name(types, load(message + word + 4, 4)) : NULL;
    put_format(decoder, "{cmsg_len=%ju, cmsg_level=", (uintmax_t)load(message, word));
    show(decoder, AS(socket_level), datum_at(message, word, 4));
    put(decoder, ", cmsg_type=");
    show(decoder, types, datum_at(message, word + 4, 4));
    if (type && type->operands && size >= head + size_of(decoder, type->operands[1])) {
        put(decoder, ", cmsg_data=");
        show(decoder, type->operands[1], datum_at(message, head, size - head));
    }
    put(decoder, "}");
}

static void show_control(struct decoder *decoder, uint64_t address, uint64_t size)
{
    size_t word = word_size(decoder), head = word + 8;
    size = smaller(size, MAX_CONTROL_SIZE);
    const uint8_t *all = size >= head ? peek_all(decoder, address, size) : NULL;
    if (!all) {
        put_address(decoder, address);
        return;
    }
    put(decoder, "[");
    for (size_t offset = 0; offset + head <= size;) {
        size_t length = smaller(load(all + offset, word), size - offset);
        put(decoder, offset ? ", " : "");
        show_control_message(decoder, all + offset, length);
        if (length < head)
            break;
        offset += (length + word - 1) / word * word;
    }
    put(decoder, "]");
}

/* `room` is the size of the name as the program gave it. */
static void show_header(struct decoder *decoder, const uint8_t *header, int room)
{
    int name_size = (int)load_word(decoder, header, NAME_LENGTH);
    uint64_t control_size = load_word(decoder, header, CONTROL_LENGTH);
    put(decoder, "{msg_name=");
    show_sockaddr_at(decoder, load_word(decoder, header, NAME),
                     name_size < room ? name_size : room);
    put(decoder, ", msg_namelen=");
    if (room != name_size)
        put_format(decoder, "%d => ", room);
    put_format(decoder, "%d, msg_iov=", name_size);
    show_vector(decoder, AS(iovec), load_word(decoder, header, VECTOR),
                load_word(decoder, header, VECTOR_LENGTH));
    put_format(decoder, ", msg_iovlen=%ju", (uintmax_t)load_word(decoder, header, VECTOR_LENGTH));
    if (control_size) {
        put(decoder, ", msg_control=");
        show_control(decoder, load_word(decoder, header, CONTROL), control_size);
    }
    put_format(decoder, ", msg_controllen=%ju, msg_flags=", (uintmax_t)control_size);
    show_number(decoder, AS(message_flags), (uint32_t)load_word(decoder, header, MESSAGE_FLAGS));
    put(decoder, "}");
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
        put_format(decoder, "{msg_namelen=%d}", (int)load_word(decoder, before, NAME_LENGTH));
    else
        put_address(decoder, number_in(datum));
}

/* Both directions are shown on exit, when the kernel has filled in the lengths. */
static void show_messages(struct decoder *decoder, struct datum datum)
{
    bool sending = decoder->event->call == CALL_sendmmsg;
    size_t size = (HEADER_WORDS + 1) * word_size(decoder),
           count = smaller(argument(decoder, 2), MAX_MESSAGES);
    struct datum before = peek(decoder, number_in(datum), count * size);
    size_t done = await_exit(decoder) ? smaller(argument(decoder, SLOT_RESULT), count) : 0;
    count = sending ? count : done;
    const uint8_t *after = decoder->capturing != ON_ENTRY && before.size >= count * size
                               ? peek_all(decoder, number_in(datum), count * size)
                               : NULL;
    if (!after) {
        put_address(decoder, number_in(datum));
        return;
    }
    for (size_t i = 0; i < count; i++, after += size) {
        put(decoder, i ? ", " : "[");
        if (i == item_limit(decoder)) {
            put(decoder, "...");
            break;
        }
        uint64_t length = (uint32_t)load_word(decoder, after, HEADER_WORDS);
        decoder->data_left = sending ? UINT64_MAX - 1 : length;
        put(decoder, "{msg_hdr=");
        show_header(decoder, after, (int)load_word(decoder, before.bytes + i * size, NAME_LENGTH));
        if (i < done)
            put_format(decoder, ", msg_len=%ju", (uintmax_t)length);
        put(decoder, "}");
    }
    put(decoder, "]");
}

const struct format received_message_format = {CUSTOM(show_received_message, ON_ENTRY | ON_EXIT)};
const struct format messages_format = {CUSTOM(show_messages, ON_ENTRY | ON_EXIT)};
