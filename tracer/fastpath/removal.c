/* Getting out of the program's way. */
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define STOP_PATIENCE (2 * SECOND)

void fastpath_shut_down(struct fastpath *fastpath, struct tracee *task)
{
    if (!fastpath)
        return;
    struct fast_space *space = fast_space_of(task);
    space->state = has_stub(space) ? SPACE_SHUT_DOWN : SPACE_UNFIT;
    bounds_narrow(fastpath, task);
    patch_withdraw(fastpath, task, (struct address_range){0, UINT64_MAX});
}

static bool may_be_in_our_code(const struct tracee *other, const struct tracee *task)
{
    return other != task && !other->awaiting_exit && !other->exiting && !other->departed &&
           !other->newborn && !other->listening;
}

/* The stops that this causes keep their turn, and find their tasks back at the sites. */
static bool evict_others(struct fastpath *fastpath, struct tracee *task)
{
    struct tracees *tracees = fastpath->tracees;
    int64_t deadline = tracees_now(tracees) + STOP_PATIENCE;
    waiter_collect(&tracees->waiter);
    SPACE_FOR_EACH (other, task->space)
        if (may_be_in_our_code(other, task) && !waiter_has(&tracees->waiter, other->tid))
            stop_request(other);
    SPACE_FOR_EACH (other, task->space) {
        if (!may_be_in_our_code(other, task))
            continue;
        for (; !waiter_has(&tracees->waiter, other->tid); waiter_collect(&tracees->waiter)) {
            if (tracees_now(tracees) > deadline)
                return false;
            sched_yield();
        }
        drain_all(fastpath);
        fastpath_drain(fastpath, other);
        fastpath_evict(fastpath, other);
    }
    return true;
}

static enum remote_outcome remove_everything(struct fastpath *fastpath, struct tracee *task)
{
    struct fast_space *space = task->space->fast;
    struct remote remote;
    fastpath_shut_down(fastpath, task);
    space->must_leave = false;
    remote_begin(&remote, fastpath->tracees, task);
    if (!evict_others(fastpath, task))
        return REMOTE_UNTOUCHED;
    patch_undo_strays(task); /* The program may have put a copy of its code in the place of it. */
    if (!call_set_has(&task->process->forbidden, CALL_munmap) &&
        task->call.event.abi == native_abis[0].abi)
        install_remove(&remote);
    space->state = SPACE_UNFIT;
    SPACE_FOR_EACH (user, task->space)
        fastpath_revoke_lane(fastpath, user);
    return remote_end(&remote);
}

static bool sets_memory_limit(struct tracee *task, uint64_t resource, uint64_t address)
{
    uint64_t soft = 0;
    if (!address || (resource != RLIMIT_AS && resource != RLIMIT_DATA))
        return false;
    memory_read(task, address, &soft, sizeof soft);
    return soft != RLIM_INFINITY;
}

/* Another process leaves at its next call. */
static void make_leave(struct fastpath *fastpath, struct tracee *task)
{
    if (task->held || !has_stub(task->space->fast))
        return;
    task->space->fast->must_leave = true;
    bounds_narrow(fastpath, task);
}

/* The id is one of the caller's pid namespace. A namesake in another only loses speed. */
static void make_named_leave(struct fastpath *fastpath, const struct tracee *caller, pid_t id)
{
    pid_t ids[MAX_NAMESPACE_DEPTH];
    size_t depth = proc_namespace_ids(caller->tid, ids);
    MAP_FOR_EACH (entry, &fastpath->tracees->tasks) {
        struct tracee *task = entry->value;
        if (depth <= 1 ? task->tid == id
                       : proc_namespace_ids(task->tid, ids) >= depth && ids[depth - 1] == id)
            make_leave(fastpath, task);
    }
}

static void respect_allowances(struct fastpath *fastpath, struct tracee *task)
{
    const struct event *call = &task->call.event;
    const uint64_t *args = call->args;
    bool limits = call->call == CALL_prlimit64 && sets_memory_limit(task, args[1], args[2]);
    if (limits && args[0])
        make_named_leave(fastpath, task, (pid_t)args[0]);
    else if (call->call == CALL_mlockall && !has_stub(task->space->fast))
        fastpath_shut_down(fastpath, task);
    else if (limits || call->call == CALL_mlockall ||
             (call->call == CALL_setrlimit && sets_memory_limit(task, args[0], args[1])))
        make_leave(fastpath, task);
}

static bool overlaps_our_memory(const struct fast_space *space, struct address_range range)
{
    for (size_t i = 0; i < space->areas.count; i++)
        if (ranges_overlap(space->areas.items[i].range, range))
            return true;
    return ranges_overlap(range_of(space->arena->address, ARENA_SIZE), range);
}

/* The memory that the call would replace, move or make writable. A hint only asks for its range. */
static size_t ranges_of_call(const struct event *call, struct address_range ranges[2],
                             bool *is_hint)
{
    enum operation operation = syscall_row(call->call)->operation;
    int64_t flags = event_value(call, ROLE_FLAGS, 0);
    ranges[0] = range_of(call->args[0], call->args[1]);
    ranges[1] = range_of(call->args[4], call->args[2]);
    *is_hint = operation == OP_MAP && !(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE));
    if (call->call == CALL_mprotect || call->call == CALL_pkey_mprotect)
        return call->args[2] & PROT_WRITE ? 1 : 0;
    if (!is_mapping_call(call->call) || (*is_hint && !call->args[0]))
        return 0;
    return operation == OP_REMAP && flags & MREMAP_FIXED ? 2 : 1;
}

enum remote_outcome removal_on_entry(struct fastpath *fastpath, struct tracee *task)
{
    respect_allowances(fastpath, task);
    struct address_range ranges[2];
    bool is_hint;
    size_t count = ranges_of_call(&task->call.event, ranges, &is_hint);
    bool changes = count && !is_hint;
    task->changing.start = changes ? MIN(ranges[0].start, ranges[count - 1].start) : 0;
    task->changing.end = changes ? MAX(ranges[0].end, ranges[count - 1].end) : 0;
    struct fast_space *space = task->space->fast;
    if (!has_stub(space))
        return REMOTE_UNTOUCHED;

    bool in_the_way = space->must_leave;
    for (size_t i = 0; i < count; i++) {
        in_the_way |= ranges_overlap((struct address_range){STUB_BASE, STUB_END}, ranges[i]) ||
                      (!is_hint && overlaps_our_memory(space, ranges[i]));
        if (!is_hint)
            patch_withdraw(fastpath, task, ranges[i]);
    }
    return in_the_way ? remove_everything(fastpath, task) : REMOTE_UNTOUCHED;
}
