/* Deciding when a site is patched, and when a task gets a lane. */
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"
#include "tracer/tracee/stop.h"

/* Each is about where the stops so far have cost as much as the step would. */
enum {
    STOPS_BEFORE_FIRST_PATCH = 128,
    STOPS_BEFORE_NEXT_PATCH = 32,
    STOPS_BEFORE_SHARED_MEMORY = 64,
    STOPS_BEFORE_LANE = 8,
};

#define NEVER_AGAIN UINTPTR_MAX

/* A fork copies the address space at a moment that the tracer does not see. */
static bool is_being_copied(const struct fastpath *fastpath, const struct space *space)
{
    if (!fastpath->tracees->spawns_in_progress)
        return false;
    MAP_FOR_EACH (entry, &fastpath->tracees->tasks) {
        const struct tracee *task = entry->value;
        if (task->spawning && task->space == space)
            return true;
    }
    return false;
}

static bool equip(struct fastpath *fastpath, struct remote *remote)
{
    if (install_stub(fastpath, remote) && install_shared_memory(remote)) {
        lane_grant(fastpath, remote->task);
        return true;
    }
    if (remote->outcome != REMOTE_INTERRUPTED)
        fastpath_shut_down(fastpath, remote->task);
    return false;
}

enum patch_outcome { PATCHED, PUT_OFF, UNFIT };

static enum patch_outcome patch(struct fastpath *fastpath, struct remote *remote, uint64_t call)
{
    struct tracee *task = remote->task;
    struct site site;
    uint8_t code[TRAMPOLINE_SIZE];
    if (is_being_copied(fastpath, task->space))
        return PUT_OFF;
    if (task->space->fast->sites.count >= MAX_SITES || !install_possible(task) ||
        !patch_plan(fastpath, task, call, &site))
        return UNFIT;
    if (!equip(fastpath, remote) || !install_trampoline_room(remote, call, &site.trampoline))
        return remote->outcome == REMOTE_INTERRUPTED ? PUT_OFF : UNFIT;
    if (!site_link(&site, site.trampoline, code) ||
        !memory_write(task, site.trampoline, code, sizeof code))
        return UNFIT;
    if (!stop_others(fastpath->tracees, task, STOP_UNNOTICED))
        return PUT_OFF;
    return patch_apply(task, &site) ? PATCHED : UNFIT;
}

/* A site that is put off is tried again each time that its stops have doubled. */
static void count_stop(struct fastpath *fastpath, struct remote *remote, uint64_t ip)
{
    struct fast_space *space = remote->task->space->fast;
    uintptr_t stops = (uintptr_t)map_get(&space->hits, ip);
    if (stops == NEVER_AGAIN)
        return;
    uintptr_t threshold = space->stub_ready ? STOPS_BEFORE_NEXT_PATCH : STOPS_BEFORE_FIRST_PATCH;
    if (++stops >= threshold && (stops & (stops - 1)) == 0) {
        enum patch_outcome verdict = patch(fastpath, remote, ip - sizeof call_instruction);
        stops = verdict == PATCHED ? 1 : verdict == UNFIT ? NEVER_AGAIN : stops;
    }
    map_put(&space->hits, ip, (void *)stops);
}

static void count_miss(struct fastpath *fastpath, struct remote *remote)
{
    struct tracee *task = remote->task;
    bool ready = task->space->fast->shared_ready;
    if (++task->misses < (ready ? STOPS_BEFORE_LANE : STOPS_BEFORE_SHARED_MEMORY))
        return;
    task->misses = 0;
    if (lane_possible(task))
        equip(fastpath, remote);
}

static bool is_patched(const struct space *memory, uint64_t ip)
{
    const struct fast_space *space = memory->fast;
    for (size_t i = 0; i < space->sites.count; i++)
        if (space->sites.items[i].call + sizeof call_instruction == ip &&
            code_change_at(memory, space->sites.items[i].entry.address))
            return true;
    return false;
}

enum remote_outcome fastpath_on_entry(struct fastpath *fastpath, struct tracee *task)
{
    struct event *call = &task->call.event;
    struct fast_space *space = task->space->fast;
    const struct site *through = space ? site_by_trampoline(space, call->ip) : NULL;
    if (through)
        call->ip = site_original_address(through, call->ip);

    enum remote_outcome removed = remove_before_limit(fastpath, task);
    if (removed != REMOTE_UNTOUCHED)
        return removed;
    if (!fastpath || fastpath->tracees->phase != TRACER_TRACING || task->process->sandboxed ||
        (space && space->shut_down) || call->abi != ABI_X86_64 || call->number >= RULE_COUNT ||
        !(fastpath->offered[call->number].flags & RULE_ENABLED))
        return REMOTE_UNTOUCHED;
    if (!space)
        task->space->fast = allocate(1, sizeof *space);

    struct remote remote;
    remote_begin(&remote, fastpath->tracees, task);
    if (is_patched(task->space, call->ip))
        count_miss(fastpath, &remote);
    else
        count_stop(fastpath, &remote, call->ip);
    return remote_end(&remote);
}
