/* Copying what goes into a queue of requests and what comes out. To unmap a known queue, a task
 * stops. */
#include "tracer/arch/x86_64/stub/stub_call.h"

/* A larger batch pays for its stops. */
enum { MAX_SUBMISSIONS = 64, MAX_COMPLETION_BYTES = 1536 };

static struct known_queue *find_queue(const struct stub_call *call, uint64_t number)
{
    struct known_queue *queues = (struct known_queue *)STUB_QUEUES;
    bool is_aio = number != __NR_io_uring_enter;
    uint64_t owner = call->args[3] & URING_ENTER_REGISTERED ? (uint64_t)call->slot : 0;
    uint64_t key = is_aio ? call->args[0] : ring_key(call->args[0], owner);
    for (uint32_t i = 0, count = call->space->queue_count; key && i < count && i < MAX_QUEUES; i++)
        if (__atomic_load_n(&queues[i].key, __ATOMIC_ACQUIRE) == key)
            return queues[i].layout.is_aio == is_aio ? &queues[i] : NULL;
    return NULL;
}

static inline uint32_t load_position(uint64_t address)
{
    return __atomic_load_n((const uint32_t *)address, __ATOMIC_ACQUIRE);
}

static inline uint64_t *copy_words(uint64_t *to, uint64_t from, uint32_t size)
{
    for (uint32_t at = 0; at < size; at += 8)
        *to++ = *(const volatile uint64_t *)(from + at);
    return to;
}

static uint64_t *begin_batch(const struct stub_call *call, uint32_t first, uint32_t count)
{
    struct queue_batch *batch = (struct queue_batch *)piece_room(call);
    *batch = (struct queue_batch){call->queue->id, first, count, 0};
    return (uint64_t *)(batch + 1);
}

static void end_batch(struct stub_call *call, enum piece_kind kind, const void *end)
{
    add_piece(call, kind, 0, (uint64_t)((const char *)end - piece_room(call)));
}

bool copy_completions(struct stub_call *call, uint64_t number)
{
    if (!(call->queue = find_queue(call, number)))
        return false;
    const struct queue_layout *layout = &call->queue->layout;
    uint32_t first = __atomic_load_n(&call->queue->cq_cursor, __ATOMIC_ACQUIRE);
    uint32_t count =
        completions_between(layout, first, call->cq_end = load_position(layout->cq_tail));
    uint32_t size = completion_size(layout);
    if (count > layout->cq_count || count > MAX_COMPLETION_BYTES / size)
        return false;
    uint64_t *to = begin_batch(call, first, count);
    for (uint32_t i = 0, index = first % layout->cq_count; i < count; i++) {
        to = copy_words(to, layout->cqes + (uint64_t)index * layout->cqe_size, size);
        index = index + 1 < layout->cq_count ? index + 1 : 0;
    }
    if (count)
        end_batch(call, PIECE_COMPLETIONS, to);
    return true;
}

static bool can_take_entry(const struct stub_call *call, const struct uring_entry *entry)
{
    uint64_t bit = entry->opcode < 64 ? UINT64_C(1) << entry->opcode : 0;
    if (stub_tables.ignored_requests & bit)
        return true;
    if (!(stub_tables.plain_requests & bit) ||
        (entry->flags & ENTRY_SKIPS_SUCCESS && entry->opcode != URING_CLOSE))
        return false;
    if (entry->flags & ENTRY_FIXED_FILE || (entry->opcode == URING_CLOSE && entry->file_index))
        return true;
    bool known = is_known(call, entry->fd);
    if (entry->opcode == URING_CLOSE)
        set_gate(call, entry->fd, 0);
    return known;
}

static bool copy_ring_entries(struct stub_call *call)
{
    const struct queue_layout *layout = &call->queue->layout;
    uint32_t first = load_position(layout->sq_head), count = load_position(layout->sq_tail) - first;
    count = count < (uint32_t)call->args[1] ? count : (uint32_t)call->args[1];
    if (count > MAX_SUBMISSIONS)
        return false;
    uint64_t *to = begin_batch(call, first, count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t index = (first + i) & (layout->sq_count - 1);
        index = layout->sq_array ? load_position(layout->sq_array + 4 * index) : index;
        if (index >= layout->sq_count)
            return false;
        const struct uring_entry *entry = (const struct uring_entry *)to;
        to = copy_words(to, layout->sqes + index * layout->sqe_size, sizeof *entry);
        if (!can_take_entry(call, entry))
            return false;
    }
    if (count)
        end_batch(call, PIECE_SUBMISSIONS, to);
    return true;
}

/* These are anywhere in the program's memory, which the kernel has not yet looked at. */
static bool copy_aio_entries(struct stub_call *call)
{
    uint64_t count = call->args[1], size = count * sizeof(struct aio_entry);
    if (count > MAX_SUBMISSIONS)
        return false;
    uint64_t *addresses = begin_batch(call, 0, (uint32_t)count);
    struct aio_entry *entries = (struct aio_entry *)(addresses + count);
    uint64_t *places = (uint64_t *)(entries + count);
    if (gather_by_kernel(call, addresses, 8 * count, (uint64_t[]){call->args[2], 8 * count}, 1) !=
        (int64_t)(8 * count))
        return false;
    for (uint64_t i = 0; i < count; i++) {
        places[2 * i] = addresses[i];
        places[2 * i + 1] = sizeof *entries;
    }
    if (gather_by_kernel(call, entries, size, places, count) != (int64_t)size)
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (!is_known(call, entries[i].fd))
            return false;
    end_batch(call, PIECE_SUBMISSIONS, places);
    return true;
}

/* A request's key may be used again as soon as it has completed, so the completions come first. */
bool copy_submissions(struct stub_call *call, uint64_t number)
{
    if (!copy_completions(call, number))
        return false;
    if (number == __NR_io_uring_enter)
        return copy_ring_entries(call);
    return number != __NR_io_submit || copy_aio_entries(call);
}
