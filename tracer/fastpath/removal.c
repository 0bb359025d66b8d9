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
    if (!task->process->forbids_setup && task->call.event.abi == native_abis[0].abi)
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

/* An id that we do not know may be the task's own, in another namespace. */
static struct tracee *whose_allowance(struct fastpath *fastpath, struct tracee *task)
{
    const struct event *call = &task->call.event;
    const uint64_t *args = call->args;
    if (call->call == CALL_prlimit64 && sets_memory_limit(task, args[1], args[2])) {
        struct tracee *target = task_by_tid(fastpath->tracees, (pid_t)args[0]);
        return target && !target->held ? target : task;
    }
    bool own = call->call == CALL_mlockall ||
               (call->call == CALL_setrlimit && sets_memory_limit(task, args[0], args[1]));
    return own ? task : NULL;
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
    struct tracee *limited = whose_allowance(fastpath, task);
    if (limited && has_stub(limited->space->fast)) {
        limited->space->fast->must_leave = true;
        bounds_narrow(fastpath, limited);
    } else if (limited && task->call.event.call == CALL_mlockall) {
        fastpath_shut_down(fastpath, task);
    }
    struct fast_space *space = task->space->fast;
    if (!has_stub(space))
        return REMOTE_UNTOUCHED;

    struct address_range ranges[2];
    bool is_hint, in_the_way = space->must_leave;
    for (size_t i = ranges_of_call(&task->call.event, ranges, &is_hint); i-- > 0;) {
        in_the_way |= ranges_overlap((struct address_range){STUB_BASE, STUB_END}, ranges[i]) ||
                      (!is_hint && overlaps_our_memory(space, ranges[i]));
        if (!is_hint)
            patch_withdraw(fastpath, task, ranges[i]);
    }
    return in_the_way ? remove_everything(fastpath, task) : REMOTE_UNTOUCHED;
}
