/* What a log shows of a socket call that is counted: the peer, and the bytes of a batch of
 * messages. */
#include "tracer/text/read/decode.h"
#include "tracer/text/read/value.h"

static bool take_string_after(struct span *text, const char *label, struct span *inside)
{
    bool truncated;
    return take_through(text, label) && read_quoted(*text, inside, &truncated);
}

static void attach_peer_in(struct event_builder *builder, struct span address)
{
    struct span rest = address, name;
    uint64_t port;
    struct buffer peer = {0};
    if (take_through(&rest, "port=htons(") && take_number(&rest, &port)) {
        struct span after_port = rest;
        if (take_string_after(&rest, "inet_addr(", &name))
            buffer_format(&peer, "%.*s:%u", (int)span_size(name), name.at, (unsigned)port);
        else if (take_string_after(&after_port, "inet_pton(AF_INET6, ", &name))
            buffer_format(&peer, "[%.*s]:%u", (int)span_size(name), name.at, (unsigned)port);
    } else if (take_string_after(&address, "sun_path=", &name)) {
        attach_unescaped(builder, ATTACH_STRING, SLOT_PEER, name);
    }
    if (peer.size)
        builder_attach(builder, ATTACH_STRING, SLOT_PEER, peer.bytes, peer.size);
    buffer_free(&peer);
}

void count_socket_call(struct call_decoder *decoder, const struct line *line)
{
    enum operation operation = syscall_row(line->call)->operation;
    int slot = operation == OP_CONNECT || operation == OP_ACCEPT ? 1
               : operation == OP_SEND || operation == OP_RECEIVE ? 4
                                                                 : -1;
    decoder->builder.event.flags |= CALL_COUNTED;
    if (slot >= 0 && slot < line->argument_count)
        attach_peer_in(&decoder->builder, line->arguments[slot].text);
    if (!is_batch_of_messages(line->call) || line->argument_count < 2)
        return;
    uint64_t total = 0, length;
    for (struct span rest = line->arguments[1].text; take_through(&rest, "}, msg_len=");)
        total += take_number(&rest, &length) ? (uint32_t)length : 0;
    builder_attach(&decoder->builder, ATTACH_WORDS, SLOT_RESULT, &total, sizeof total);
}
