/* Deciding when a site is patched, and when a task gets a lane. */
#include "tracer/fastpath/state.h"
#include "tracer/live/memory.h"

/* Each is about where the stops so far have cost as much as the step would. */
enum {
    STOPS_BEFORE_FIRST_PATCH = 200,
    STOPS_BEFORE_NEXT_PATCH = 40,
    STOPS_BEFORE_SHARED_MEMORY = 64,
    STOPS_BEFORE_LANE = 8,
};

enum { MAX_SITES = 1024 };

#define UNFIT UINTPTR_MAX

/* A fork copies the address space at a moment that the tracer does not see. */
static bool is_being_copied(const struct tracer *tracer, const struct space *space)
{
    if (!tracer->spawns_in_progress)
        return false;
    MAP_FOR_EACH (entry, &tracer->tasks) {
        const struct task *task = entry->value;
        if (task->spawning && task->space == space)
            return true;
    }
    return false;
}

static bool equip(struct injection *injection)
{
    if (install_stub(injection) && install_shared_memory(injection)) {
        lane_grant(injection->tracer, injection->task);
        return true;
    }
    if (injection->outcome != INJECTION_INTERRUPTED)
        fastpath_shut_down(injection->tracer, injection->task);
    return false;
}

static bool patch(struct injection *injection, uint64_t call)
{
    struct task *task = injection->task;
    struct site site;
    uint8_t code[TRAMPOLINE_SIZE];
    if (task->space->fast->sites.count >= MAX_SITES || !install_possible(task) ||
        !patch_plan(injection->tracer, task, call, &site) || !equip(injection))
        return false;
    uint64_t trampoline = install_trampoline_room(injection, call);
    return trampoline && site_link(&site, trampoline, code) &&
           memory_write(task, trampoline, code, sizeof code) &&
           patch_apply(injection->tracer, task, &site);
}

static void count_stop(struct injection *injection, uint64_t ip)
{
    struct task *task = injection->task;
    struct fast_space *space = task->space->fast;
    uintptr_t stops = (uintptr_t)map_get(&space->hits, ip);
    if (stops == UNFIT)
        return;
    stops++;
    if (stops >= (space->stub_ready ? STOPS_BEFORE_NEXT_PATCH : STOPS_BEFORE_FIRST_PATCH) &&
        !is_being_copied(injection->tracer, task->space)) {
        bool patched = patch(injection, ip - sizeof call_instruction);
        stops = patched || injection->outcome == INJECTION_INTERRUPTED ? 1 : UNFIT;
    }
    map_put(&space->hits, ip, (void *)stops);
}

static void count_miss(struct injection *injection)
{
    struct task *task = injection->task;
    bool ready = task->space->fast->shared_ready;
    if (++task->misses < (ready ? STOPS_BEFORE_LANE : STOPS_BEFORE_SHARED_MEMORY))
        return;
    task->misses = 0;
    if (lane_possible(task))
        equip(injection);
}

static bool is_patched(const struct fast_space *space, uint64_t ip)
{
    for (size_t i = 0; i < space->sites.count; i++)
        if (space->sites.items[i].call + sizeof call_instruction == ip &&
            !space->sites.items[i].restored)
            return true;
    return false;
}

enum injection_outcome fastpath_on_entry(struct tracer *tracer, struct task *task)
{
    struct event *call = &task->call.event;
    struct fast_space *space = task->space->fast;
    const struct site *through = space ? site_by_trampoline(space, call->ip) : NULL;
    if (through)
        call->ip = site_original_address(through, call->ip);

    if (!tracer->fastpath || tracer->phase != TRACER_TRACING || task->process->sandboxed ||
        (space && space->shut_down) || call->abi != ABI_X86_64 || call->number >= RULE_COUNT ||
        !(tracer->fastpath->offered[call->number].flags & RULE_ENABLED))
        return INJECTION_NONE;
    if (!space)
        space = task->space->fast = allocate(1, sizeof *space);

    struct injection injection;
    injection_begin(&injection, tracer, task);
    if (is_patched(space, call->ip))
        count_miss(&injection);
    else
        count_stop(&injection, call->ip);
    return injection_end(&injection);
}
