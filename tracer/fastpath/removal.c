/* Getting out of the program's way. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tracer/arch/numbers.h"
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"
#include "tracer/tracee/stop.h"

/* A task in such a call has yet to make calls of the stub's own, or to ask the tracer. */
static bool may_add_calls(const struct fastpath *fastpath, const struct lane *lane)
{
    const struct tracee *task = lane->task;
    return lane->shared->busy &&
           (!task->call_open ||
            (fastpath->rules[task->call.event.number % RULE_COUNT].flags & RULE_HAS_EXTRAS));
}

void fastpath_shut_down(struct fastpath *fastpath, struct tracee *task)
{
    if (!fastpath)
        return;
    if (!task->space->fast)
        task->space->fast = allocate(1, sizeof(struct fast_space));
    struct fast_space *space = task->space->fast;
    space->shut_down = true;
    for (int number = 1; number <= LANE_COUNT; number++)
        if (space->lanes[number])
            space->lanes[number]->shared->enabled = false;

    /* Now an open call is one that is really under way, and no new one can follow it. */
    fastpath_drain(fastpath, NULL);
    for (int number = 1; number <= LANE_COUNT; number++)
        if (space->lanes[number] && may_add_calls(fastpath, space->lanes[number]))
            stop_request(space->lanes[number]->task);
    code_restore(fastpath->tracees, task, 0, UINT64_MAX, CODE_PATCHES);
}

static bool overlaps(uint64_t start, uint64_t size, uint64_t address, uint64_t length)
{
    return size && length && (address - start < size || start - address < length);
}

static bool overlaps_our_memory(const struct fast_space *space, uint64_t address, uint64_t length)
{
    for (size_t i = 0; i < space->areas.count; i++)
        if (overlaps(space->areas.items[i].start, AREA_SIZE, address, length))
            return true;
    return (space->stub_mapped && overlaps(STUB_BASE, STUB_END - STUB_BASE, address, length)) ||
           (space->shared && overlaps(space->shared_address, SHARED_SIZE, address, length));
}

/* No task may return into our code, or be led there again, and we must write there no more. */
static void abandon_memory(struct fastpath *fastpath, struct tracee *task)
{
    fastpath_shut_down(fastpath, task);
    MAP_FOR_EACH (entry, &fastpath->tracees->tasks) {
        struct tracee *other = entry->value;
        if (other->space == task->space && other->lane)
            other->lane->indexed = false;
        if (other->space == task->space && other != task)
            stop_request(other);
    }
    task->space->fast->abandoned = true;
}

void fastpath_vacate(struct fastpath *fastpath, struct tracee *task, uint64_t address,
                     uint64_t length)
{
    uint64_t page = (uint64_t)getpagesize();
    struct fast_space *space = task->space->fast;
    if (!space || space->abandoned)
        return;
    length = (length + page - 1) / page * page;
    if (overlaps_our_memory(space, address, length)) {
        abandon_memory(fastpath, task);
        return;
    }
    code_restore(fastpath->tracees, task, address, address + length, CODE_PATCHES);
}

static void withhold(struct fastpath *fastpath, enum call_id call)
{
    int number = syscall_number(ABI_X86_64, call);
    if (number < 0 || number >= RULE_COUNT)
        return;
    struct rule *rule = &fastpath->offered[number];
    rule->flags &= (uint8_t)~RULE_ENABLED;
    MAP_FOR_EACH (entry, &fastpath->tracees->tasks) {
        struct tracee *task = entry->value;
        const struct fast_space *space = task->held ? NULL : task->space->fast;
        if (space && space->stub_ready && !space->abandoned)
            memory_write(task, STUB_RULES + (size_t)number * sizeof *rule, rule, sizeof *rule);
    }
}

void fastpath_withhold(struct fastpath *fastpath, const struct call_set *calls)
{
    if (!fastpath || memcmp(calls, &fastpath->withheld, sizeof *calls) == 0)
        return;
    fastpath->withheld = *calls;
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (call_set_has(calls, call))
            withhold(fastpath, call);
}

static bool counts_our_memory(const struct event *call)
{
    const uint64_t *args = call->args;
    return (call->call == CALL_mlockall && (args[0] & MCL_CURRENT)) ||
           (call->call == CALL_setrlimit && args[0] == RLIMIT_AS) ||
           (call->call == CALL_prlimit64 && args[0] == 0 && args[1] == RLIMIT_AS && args[2]);
}

/* Only a lone task is sure not to have another in the stub. */
enum remote_outcome remove_before_limit(struct fastpath *fastpath, struct tracee *task)
{
    struct fast_space *space = task->space->fast;
    if (!space || !space->shared || space->abandoned || task->space->users > 1 ||
        task->process->sandboxed || task->call.event.abi != ABI_X86_64 ||
        !counts_our_memory(&task->call.event))
        return REMOTE_UNTOUCHED;
    struct remote remote;
    remote_begin(&remote, fastpath->tracees, task);
    if (REMOTE_CALL(&remote, shmdt, space->shared_address) == 0) {
        fastpath_shut_down(fastpath, task);
        fastpath_revoke_lane(fastpath, task);
        space->abandoned = true;
    }
    return remote_end(&remote);
}
