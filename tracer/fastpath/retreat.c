/* Getting out of the program's way. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "tracer/arch/numbers.h"
#include "tracer/fastpath/state.h"
#include "tracer/live/memory.h"
#include "tracer/live/stop.h"

/* A task in such a call has yet to make calls of the stub's own, or to ask the tracer. */
static bool may_add_calls(const struct tracer *tracer, const struct lane *lane)
{
    const struct task *task = lane->task;
    return lane->shared->busy &&
           (!task->call_open ||
            (tracer->fastpath->rules[task->call.event.number % RULE_COUNT].flags &
             RULE_HAS_EXTRAS));
}

void fastpath_shut_down(struct tracer *tracer, struct task *task)
{
    if (!tracer->fastpath)
        return;
    if (!task->space->fast)
        task->space->fast = allocate(1, sizeof(struct fast_space));
    struct fast_space *space = task->space->fast;
    space->shut_down = true;
    for (int number = 1; number <= LANE_COUNT; number++)
        if (space->lanes[number])
            space->lanes[number]->shared->enabled = false;

    /* Now an open call is one that is really under way, and no new one can follow it. */
    fastpath_drain(tracer, NULL);
    for (int number = 1; number <= LANE_COUNT; number++)
        if (space->lanes[number] && may_add_calls(tracer, space->lanes[number]))
            stop_request(space->lanes[number]->task);
    for (size_t i = 0; i < space->sites.count; i++)
        patch_restore(tracer, task, &space->sites.items[i]);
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
static void abandon_memory(struct tracer *tracer, struct task *task)
{
    fastpath_shut_down(tracer, task);
    MAP_FOR_EACH (entry, &tracer->tasks) {
        struct task *other = entry->value;
        if (other->space == task->space && other->lane)
            other->lane->indexed = false;
        if (other->space == task->space && other != task)
            stop_request(other);
    }
    task->space->fast->abandoned = true;
}

static void restore_site(struct tracer *tracer, struct task *task, struct site *site)
{
    patch_restore(tracer, task, site);
    map_remove(&task->space->fast->hits, site->call + sizeof call_instruction);
}

static bool site_overlaps(const struct site *site, uint64_t address, uint64_t length)
{
    return overlaps(site->entry.address, site->call + sizeof call_instruction - site->entry.address,
                    address, length);
}

void fastpath_vacate(struct tracer *tracer, struct task *task, uint64_t address, uint64_t length)
{
    enum { PAGE = 4096 };
    struct fast_space *space = task->space->fast;
    if (!space || space->abandoned)
        return;
    length = (length + PAGE - 1) / PAGE * PAGE;
    if (overlaps_our_memory(space, address, length)) {
        abandon_memory(tracer, task);
        return;
    }
    for (size_t i = 0; i < space->sites.count; i++) {
        struct site *site = &space->sites.items[i];
        if (!site->restored && site_overlaps(site, address, length))
            restore_site(tracer, task, site);
    }
}

void fastpath_make_way(struct tracer *tracer, struct task *task, uint64_t address)
{
    struct fast_space *space = task->space->fast;
    for (size_t i = 0; space && !space->abandoned && i < space->sites.count; i++) {
        struct site *site = &space->sites.items[i];
        if (!site->restored && (site_overlaps(site, address, 1) ||
                                overlaps(site->pad.address, site->pad.size, address, 2)))
            restore_site(tracer, task, site);
    }
}

void fastpath_withhold(struct tracer *tracer, enum call_id call)
{
    int number = syscall_number(ABI_X86_64, call);
    if (!tracer->fastpath || number < 0 || number >= RULE_COUNT)
        return;
    struct rule *rule = &tracer->fastpath->offered[number];
    rule->flags &= (uint8_t)~RULE_ENABLED;
    MAP_FOR_EACH (entry, &tracer->tasks) {
        struct task *task = entry->value;
        const struct fast_space *space = task->held ? NULL : task->space->fast;
        if (space && space->stub_ready && !space->abandoned)
            memory_write(task, STUB_RULES + (size_t)number * sizeof *rule, rule, sizeof *rule);
    }
}

static bool counts_our_memory(const struct event *call)
{
    const uint64_t *args = call->args;
    return (call->call == CALL_mlockall && (args[0] & MCL_CURRENT)) ||
           (call->call == CALL_setrlimit && args[0] == RLIMIT_AS) ||
           (call->call == CALL_prlimit64 && args[0] == 0 && args[1] == RLIMIT_AS && args[2]);
}

/* Only a lone task is sure not to have another in the stub. */
enum injection_outcome retreat_before_limit(struct tracer *tracer, struct task *task)
{
    struct fast_space *space = task->space->fast;
    if (!space || !space->shared || space->abandoned || task->space->users > 1 ||
        task->process->sandboxed || task->call.event.abi != ABI_X86_64 ||
        !counts_our_memory(&task->call.event))
        return INJECTION_NONE;
    struct injection injection;
    injection_begin(&injection, tracer, task);
    if (INJECT(&injection, shmdt, space->shared_address) == 0) {
        fastpath_shut_down(tracer, task);
        fastpath_revoke_lane(tracer, task);
        space->abandoned = true;
    }
    return injection_end(&injection);
}
