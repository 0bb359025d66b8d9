/* Whether the stub can take a call. */
#include "tracer/arch/x86_64/stub/stub_call.h"

#include <linux/close_range.h>
#include <linux/mman.h>

static bool overlaps(const struct address_range *ranges, uint32_t count, uint64_t start,
                     uint64_t length)
{
    uint64_t end = start + length + PAGE - 1 < start
                       ? UINT64_MAX
                       : (start + length + PAGE - 1) & -(uint64_t)PAGE;
    for (uint32_t i = 0; i < count; i++)
        if (start < ranges[i].end && ranges[i].start < end)
            return true;
    return false;
}

static bool is_guarded(const struct stub_call *call, uint64_t start, uint64_t length)
{
    const struct known_queue *queues = (const struct known_queue *)STUB_QUEUES;
    for (uint32_t i = 0, known = call->space->queue_count; i < known && i < MAX_QUEUES; i++)
        if (overlaps(queues[i].memory, 3, start, length))
            return true;
    uint32_t count = call->space->guarded_count;
    return count > MAX_GUARDED || overlaps(call->space->guarded, count, start, length);
}

bool is_watched(const struct stub_call *call, uint64_t start, uint64_t length)
{
    uint32_t count = call->space->watched_count;
    return count > MAX_WATCHED_RANGES || overlaps(call->space->watched, count, start, length);
}

static bool can_take_request(const struct stub_call *call)
{
    uint32_t request = (uint32_t)call->args[1];
    return request == REQUEST_FIOCLEX || request == REQUEST_FIONCLEX ||
           (request == REQUEST_FICLONE && is_known(call, (int)call->args[2]));
}

/* A descriptor that the tracer has not described has to stop, so that it can. */
bool can_take(const struct stub_call *call)
{
    const struct rule *rule = call->rule;
    const uint64_t *args = call->args;
    bool second_matters = true;
    if (rule->data >= 0 && args[rule->data + 1] > MAX_DATA_COPY &&
        stub_tables.data_limit > MAX_DATA_COPY)
        return false;
    switch (rule->operation) {
    case OP_NONE: /* madvise or mprotect */
        if (call->slot->number_or_result == __NR_madvise)
            return !is_watched(call, args[0], args[1]);
        return !(args[2] & PROT_WRITE)
                   ? rule->flags & RULE_LOGGED
                   : !is_guarded(call, args[0], args[1]) && !is_watched(call, args[0], args[1]);
    case OP_MAP:
        if ((args[0] && is_guarded(call, args[0], args[1])) ||
            (rule->flags & RULE_CODE_STOPS && args[2] & PROT_EXEC))
            return false;
        if ((args[3] & (MAP_FIXED | MAP_DENYWRITE)) == MAP_FIXED &&
            is_watched(call, args[0], args[1]))
            return false;
        if (args[3] & MAP_ANONYMOUS)
            return true;
        if (stub_tables.watches_all || call->space->watched_count >= MANY_WATCHED_RANGES)
            return false;
        break;
    case OP_REMAP:
        if (args[3] & MREMAP_FIXED && is_guarded(call, args[4], args[2]))
            return false;
        __attribute__((fallthrough));
    case OP_UNMAP:
        return !call->space->has_unknown_queues && !is_guarded(call, args[0], args[1]) &&
               !is_watched(call, args[0], args[1]);
    case OP_FCNTL:
        if (rule->flags & RULE_FLAG_COMMANDS && (uint32_t)args[1] > F_SETFL &&
            (uint32_t)args[1] != F_DUPFD_CLOEXEC)
            return false;
        break;
    case OP_IOCTL:
        if (!can_take_request(call))
            return false;
        break;
    case OP_SEND:
    case OP_RECEIVE: /* The peer's address is the tracer's to read. */
        if (args[4])
            return false;
        break;
    case OP_CLOSE_RANGE:
        return !(args[2] & CLOSE_RANGE_UNSHARE);
    case OP_DUP:
        second_matters = rule->flags & RULE_ALWAYS_NAMES;
        break;
    default:
        break;
    }
    return !(rule->flags & RULE_MODELLED) ||
           (is_known(call, descriptor(call, 0)) &&
            (!second_matters || is_known(call, descriptor(call, 1))));
}

/* Each word that is read lies in a frame that the words before it have shown to be there. */
uint32_t find_stack(const struct stub_call *call, uint64_t word)
{
    const struct stub_slot *slot = call->slot;
    if (!call->space->stacks)
        return 0;
    const struct stack_node *nodes = in_arena(slot, call->space->stacks, LARGE_RING);
    for (uint32_t parent = 1, steps = 0; steps < STACK_NODES;) {
        uint32_t i = stack_node_home(parent, word);
        for (; nodes[i].parent != parent || nodes[i].word != word; i = (i + 1) % STACK_NODES)
            if (!nodes[i].parent || ++steps == STACK_NODES)
                return 0;
        if (nodes[i].stack)
            return nodes[i].stack;
        uint64_t next = nodes[i].next;
        word = next & NEXT_IS_IN_REGISTER
                   ? slot->frame_pointer
                   : *(const uint64_t *)(slot->stack_pointer + (next & ~UINT64_C(7)));
        word -= next & NEXT_IS_FRAME_POINTER ? slot->stack_pointer : 0;
        parent = i + 2;
        steps++;
    }
    return 0;
}
