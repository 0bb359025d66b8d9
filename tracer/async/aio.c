/* Linux AIO. A context is the address of its ring of completions. */
#include "tracer/arch/registers.h"
#include "tracer/async/decoding.h"
#include "tracer/async/state.h"
#include "tracer/capture/descriptors.h"
#include "tracer/tracee/memory.h"

struct aio_ring {
    uint32_t id, count, head, tail, magic, features, incompatible_features, header_size;
};

#define AIO_RING_MAGIC 0xa10a10a1U

struct queue_view *aio_of_call(struct async *async, struct tracee *task)
{
    uint64_t context = task->call.event.args[0];
    VIEW_FOR_EACH (view, task)
        if (view->queue && view->queue->is_aio && view->known.key == context)
            return view;
    struct aio_ring ring;
    if (memory_read(task, context, &ring, sizeof ring) != sizeof ring ||
        ring.magic != AIO_RING_MAGIC || ring.incompatible_features ||
        ring.header_size != sizeof ring || ring.tail >= ring.count)
        return NULL;
    struct queue_view *view = view_create(task, queue_create(async, true));
    view->queue->parameters.cq_count = ring.count;
    view->queue->cq_cursor = ring.tail;
    view->known.key = context;
    view->known.layout = (struct queue_layout){.cq_tail = context + offsetof(struct aio_ring, tail),
                                               .cqes = context + sizeof ring,
                                               .cq_count = ring.count,
                                               .cqe_size = sizeof(struct aio_completion),
                                               .is_aio = true};
    view->known.memory[0] = (struct address_range){
        context, context + sizeof ring + ring.count * sizeof(struct aio_completion)};
    view->located = true;
    return view;
}

static enum call_id call_like(const struct aio_entry *entry)
{
    static const enum call_id calls[] = {CALL_pread64,   CALL_pwrite64,      CALL_fsync,
                                         CALL_fdatasync, [7] = CALL_preadv2, CALL_pwritev2};
    enum call_id call = entry->opcode < COUNT_OF(calls) ? calls[entry->opcode] : CALL_UNKNOWN;
    return call == CALL_pwrite64 && entry->operation_flags ? CALL_pwritev2 : call;
}

void aio_decode(const struct aio_entry *entry, struct event *event)
{
    const uint64_t arguments[MAX_ARGUMENTS] = {(uint64_t)entry->fd, entry->address, entry->length,
                                               entry->offset, entry->operation_flags};
    event->call = call_like(entry);
    int count = syscall_row(event->call)->argument_count;
    event->flags |= KNOWN_ARGUMENT(count) - 1;
    memcpy(event->args, arguments, (size_t)count * sizeof *arguments);
}

void aio_take_submissions(const struct queue_visit *visit, const uint64_t *addresses,
                          const struct aio_entry *entries, uint32_t count)
{
    struct capture *capture = visit->async->capture;
    struct tracee *task = visit->task;
    async_settle(visit->async, task, 0);
    task->offered.queue = visit->queue->id;
    task->offered.first_id = visit->async->request_count + 1;
    task->offered.count = count;
    for (uint32_t i = 0; i < count; i++) {
        struct aio_entry entry = *(const volatile struct aio_entry *)&entries[i];
        struct request *request = request_begin(visit, call_like(&entry), addresses[i]);
        struct event *event = &request->builder.event;
        aio_decode(&entry, event);
        request->tag.opcode = entry.opcode;
        request->tag.user_data = entry.user_data;
        if (capture->needs.analysed_calls)
            descriptors_before_request(capture, task, event);
        request_submit(visit, request, true);
    }
}

void aio_read_submissions(const struct queue_visit *visit)
{
    struct tracee *task = visit->task;
    const struct event *call = &task->call.event;
    size_t width = abi_is_32_bit(call->abi) ? 4 : 8;
    size_t count =
        (int64_t)call->args[1] < 0 ? 0 : MIN(call->args[1], visit->queue->parameters.cq_count);
    uint64_t *addresses = (uint64_t *)buffer_room(
        &visit->async->submissions, count * (2 * sizeof *addresses + sizeof(struct aio_entry)));
    struct aio_entry *entries = (struct aio_entry *)(addresses + count);
    char *pointers = (char *)(entries + count);
    uint32_t taken = 0;
    for (count = memory_read(task, call->args[2], pointers, count * width) / width; taken < count;
         taken++) {
        addresses[taken] = 0;
        memcpy(&addresses[taken], pointers + taken * width, width);
        if (memory_read(task, addresses[taken], &entries[taken], sizeof *entries) !=
            sizeof *entries)
            break;
    }
    aio_take_submissions(visit, addresses, entries, taken);
}
