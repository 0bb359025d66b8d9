/* Deciding when a site is patched, and when a task gets a lane. */
#include "tracer/fastpath/state.h"
#include "tracer/live/memory.h"

/* Each is about where the stops so far have cost as much as the step would. */
enum {
    STOPS_BEFORE_FIRST_PATCH = 128,
    STOPS_BEFORE_NEXT_PATCH = 32,
    STOPS_BEFORE_SHARED_MEMORY = 64,
    STOPS_BEFORE_LANE = 8,
};

#define NEVER_AGAIN UINTPTR_MAX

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

enum verdict { PATCHED, PUT_OFF, UNFIT };

static enum verdict patch(struct injection *injection, uint64_t call)
{
    struct task *task = injection->task;
    struct site site;
    uint8_t code[TRAMPOLINE_SIZE];
    if (is_being_copied(injection->tracer, task->space))
        return PUT_OFF;
    if (task->space->fast->sites.count >= MAX_SITES || !install_possible(task) ||
        !patch_plan(injection->tracer, task, call, &site))
        return UNFIT;
    if (!equip(injection) || !install_trampoline_room(injection, call, &site.trampoline))
        return injection->outcome == INJECTION_INTERRUPTED ? PUT_OFF : UNFIT;
    if (!site_link(&site, site.trampoline, code) ||
        !memory_write(task, site.trampoline, code, sizeof code))
        return UNFIT;
    if (!patch_shield_threads(injection->tracer, task, false))
        return PUT_OFF;
    return patch_apply(task, &site) ? PATCHED : UNFIT;
}

/* A site that is put off is tried again each time that its stops have doubled. */
static void count_stop(struct injection *injection, uint64_t ip)
{
    struct fast_space *space = injection->task->space->fast;
    uintptr_t stops = (uintptr_t)map_get(&space->hits, ip);
    if (stops == NEVER_AGAIN)
        return;
    uintptr_t threshold = space->stub_ready ? STOPS_BEFORE_NEXT_PATCH : STOPS_BEFORE_FIRST_PATCH;
    if (++stops >= threshold && (stops & (stops - 1)) == 0) {
        enum verdict verdict = patch(injection, ip - sizeof call_instruction);
        stops = verdict == PATCHED ? 1 : verdict == UNFIT ? NEVER_AGAIN : stops;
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

    enum injection_outcome retreated = retreat_before_limit(tracer, task);
    if (retreated != INJECTION_NONE)
        return retreated;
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
