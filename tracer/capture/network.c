#include "tracer/capture/network.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/arch/registers.h"
#include "tracer/capture/descriptor_detail.h"
#include "tracer/capture/emit.h"
#include "tracer/capture/socket_detail.h"
#include "tracer/tracee/memory.h"

static void attach_address(struct event_builder *builder, const struct sockaddr_storage *address,
                           size_t size)
{
    struct buffer text = {0};
    describe_address(&text, address, size);
    if (text.size)
        builder_attach(builder, ATTACH_STRING, SLOT_PEER, text.bytes, text.size);
    buffer_free(&text);
}

static void attach_address_at(struct event_builder *call, uint64_t pointer, uint64_t size,
                              const struct memory_reader *memory)
{
    struct sockaddr_storage address = {0};
    if (pointer)
        attach_address(call, &address,
                       memory->read(memory->context, pointer, &address, MIN(size, sizeof address)));
}

void network_capture_entry(struct event_builder *call, const struct memory_reader *memory)
{
    const uint64_t *args = call->event.args;
    if (call->event.call == CALL_connect)
        attach_address_at(call, args[1], (uint32_t)args[2], memory);
    else if (call->event.call == CALL_sendto)
        attach_address_at(call, args[4], (uint32_t)args[5], memory);
}

void attach_peer(const struct tracee *task, int fd, const struct file_identity *identity,
                 struct event_builder *builder)
{
    int copy = identity && S_ISSOCK(identity->mode) ? borrow_socket(task, fd, identity->inode) : -1;
    if (copy < 0)
        return;
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    bool known = getpeername(copy, (struct sockaddr *)&address, &size) == 0;
    /* The client of a local socket seldom has a name, so the server's own stands for both. */
    if (known && address.ss_family == AF_UNIX && size <= sizeof address.ss_family) {
        size = sizeof address;
        known = getsockname(copy, (struct sockaddr *)&address, &size) == 0;
    }
    if (known)
        attach_address(builder, &address, size);
    close(copy);
}

/* An mmsghdr is eight words, and the last holds the length. */
static void attach_message_bytes(struct event_builder *call, const struct memory_reader *memory)
{
    size_t word = abi_is_32_bit(call->event.abi) ? 4 : 8,
           size = (size_t)call->event.result * 8 * word;
    char *headers = allocate(1, size);
    uint64_t total = 0;
    size = memory->read(memory->context, call->event.args[1], headers, size);
    for (size_t at = 7 * word; at + word <= size; at += 8 * word) {
        uint32_t length;
        memcpy(&length, headers + at, sizeof length);
        total += length;
    }
    free(headers);
    builder_attach(call, ATTACH_WORDS, SLOT_RESULT, &total, sizeof total);
}

void network_capture_exit(const struct tracee *task, struct event_builder *call,
                          const struct memory_reader *memory)
{
    const struct event *event = &call->event;
    uint32_t size = 0;
    if (is_batch_of_messages(event->call))
        attach_message_bytes(call, memory);
    else if (syscall_row(event->call)->operation == OP_ACCEPT)
        attach_peer(task, (int)event->result, event_identity(event, SLOT_RESULT, 0), call);
    else if (event->call == CALL_recvfrom && event->args[4] &&
             memory->read(memory->context, event->args[5], &size, sizeof size))
        attach_address_at(call, event->args[4], size, memory);
}

bool network_asks_for_error(const struct capture *capture, const struct event *call)
{
    return capture->needs.network && call->call == CALL_getsockopt && call->args[1] == SOL_SOCKET &&
           call->args[2] == SO_ERROR;
}

void network_send_error(struct capture *capture, struct tracee *task)
{
    const struct request_tag tag = {.interface = INTERFACE_SOCKET};
    int error = 0;
    memory_read(task, task->call.event.args[3], &error, sizeof error);
    if (error != ECONNREFUSED && error != ETIMEDOUT && error != EHOSTUNREACH &&
        error != ENETUNREACH)
        return;
    struct event *event = emit_begin(capture, EVENT_REQUEST, task);
    event->flags |= KNOWN_ARGUMENT(0) | KNOWN_RESULT | CALL_COUNTED;
    event->call = CALL_connect;
    event->args[0] = task->call.event.args[0];
    event->result = -error;
    builder_attach(&capture->scratch, ATTACH_WORDS, SLOT_SUBJECT, &tag, sizeof tag);
    emit_send(capture);
}
