#include "tracer/abi/transfers.h"

enum { MAX_BUFFERS = 1024, MESSAGE_WORDS = 7 };

/* What the second argument points to. The first is the descriptor, and the third a length. */
enum transfer_layout { NO_TRANSFER, BUFFER, VECTOR, MESSAGE, MESSAGES };

static const struct transfer {
    enum transfer_layout shape;
    bool writes;
} transfers[CALL_COUNT] = {
    [CALL_read] = {BUFFER, false},
    [CALL_write] = {BUFFER, true},
    [CALL_pread64] = {BUFFER, false},
    [CALL_pwrite64] = {BUFFER, true},
    [CALL_recv] = {BUFFER, false},
    [CALL_send] = {BUFFER, true},
    [CALL_recvfrom] = {BUFFER, false},
    [CALL_sendto] = {BUFFER, true},
    [CALL_mq_timedreceive] = {BUFFER, false},
    [CALL_mq_timedsend] = {BUFFER, true},
    [CALL_mq_timedreceive_time64] = {BUFFER, false},
    [CALL_mq_timedsend_time64] = {BUFFER, true},
    [CALL_readv] = {VECTOR, false},
    [CALL_writev] = {VECTOR, true},
    [CALL_preadv] = {VECTOR, false},
    [CALL_pwritev] = {VECTOR, true},
    [CALL_preadv2] = {VECTOR, false},
    [CALL_pwritev2] = {VECTOR, true},
    [CALL_vmsplice] = {VECTOR, true},
    [CALL_recvmsg] = {MESSAGE, false},
    [CALL_sendmsg] = {MESSAGE, true},
    [CALL_recvmmsg] = {MESSAGES, false},
    [CALL_sendmmsg] = {MESSAGES, true},
    [CALL_recvmmsg_time64] = {MESSAGES, false},
};

bool may_be_dumped(enum call_id call, const struct descriptor_set *reads,
                   const struct descriptor_set *writes)
{
    return transfers[call].shape &&
           !descriptor_set_is_empty(transfers[call].writes ? writes : reads);
}

/* What was to be written is shown even if the call failed. */
bool is_dumped(const struct event *call, const struct descriptor_set *reads,
               const struct descriptor_set *writes)
{
    const struct transfer *transfer = &transfers[call->call];
    return transfer->shape && (call->flags & KNOWN_RESULT) &&
           (transfer->writes || event_succeeded(call)) &&
           descriptor_set_has(transfer->writes ? writes : reads, (int)call->args[0]);
}

static void walk_buffer(struct decoder *decoder, struct transfer_visitor *visitor, uint64_t address,
                        uint64_t size)
{
    struct datum data = peek_data(decoder, address, size);
    if (visitor && data.size)
        visitor->data(visitor, data);
}

static void walk_vector(struct decoder *decoder, struct transfer_visitor *visitor, uint64_t address,
                        uint64_t count, uint64_t left)
{
    size_t each = 2 * word_size(decoder);
    struct datum all = peek_data(decoder, address, smaller(count, MAX_BUFFERS) * each);
    for (size_t i = 0; i < all.size / each && left; i++) {
        uint64_t size = smaller(load_word(decoder, all.bytes, 2 * i + 1), left);
        left -= size;
        if (size && visitor && visitor->buffer)
            visitor->buffer(visitor, i, size);
        walk_buffer(decoder, visitor, load_word(decoder, all.bytes, 2 * i), size);
    }
}

static void walk_messages(struct decoder *decoder, struct transfer_visitor *visitor, uint64_t count)
{
    size_t each = (MESSAGE_WORDS + 1) * word_size(decoder);
    struct datum all = peek_data(decoder, argument(decoder, 1), smaller(count, MAX_BUFFERS) * each);
    for (size_t i = 0; i < all.size / each; i++) {
        const uint8_t *header = all.bytes + i * each;
        if (visitor && visitor->message)
            visitor->message(visitor, i, load_word(decoder, header, 3));
        walk_vector(decoder, visitor, load_word(decoder, header, 2), load_word(decoder, header, 3),
                    (uint32_t)load_word(decoder, header, MESSAGE_WORDS));
    }
}

void walk_transfer(struct decoder *decoder, struct transfer_visitor *visitor)
{
    const struct transfer *transfer = &transfers[decoder->event->call];
    uint64_t address = argument(decoder, 1), length = argument(decoder, 2);
    uint64_t moved = transfer->writes ? UINT64_MAX : argument(decoder, SLOT_RESULT);
    decoder->slot = SLOT_SUBJECT;
    decoder->now = ON_EXIT;
    if (transfer->shape == BUFFER) {
        walk_buffer(decoder, visitor, address, smaller(length, moved));
    } else if (transfer->shape == VECTOR) {
        walk_vector(decoder, visitor, address, length, moved);
    } else if (transfer->shape == MESSAGE) {
        struct datum header = peek_data(decoder, address, MESSAGE_WORDS * word_size(decoder));
        if (header.size == MESSAGE_WORDS * word_size(decoder))
            walk_vector(decoder, visitor, load_word(decoder, header.bytes, 2),
                        load_word(decoder, header.bytes, 3), moved);
    } else if (event_succeeded(decoder->event)) {
        walk_messages(decoder, visitor, smaller(length, argument(decoder, SLOT_RESULT)));
    }
}
