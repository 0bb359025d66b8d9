/* The fast path's beginning and end, and what is done at a stop so that the next call has none. */
#include "tracer/capture/descriptors.h"
#include "tracer/fastpath/state.h"

#include <sched.h>
#include <sys/mman.h>

/* About as dear as the first stub. A listing of a tiny command is done sooner without one. */
enum { STOPS_OF_A_TINY_COMMAND = 400 };

static void catch_up(void *fastpath)
{
    drain_all(fastpath);
}

struct fastpath *fastpath_create(struct tracees *tracees, struct capture *capture,
                                 struct stacks *stacks, struct pages *pages, struct async *async)
{
    struct fastpath *fastpath = allocate(1, sizeof *fastpath);
    *fastpath = (struct fastpath){.tracees = tracees,
                                  .capture = capture,
                                  .stacks = stacks,
                                  .watches_mappings = pages,
                                  .pages = pages,
                                  .async = async};
    fastpath->stops_before_stubs =
        capture->needs.analysed_calls || stacks ? 0 : STOPS_OF_A_TINY_COMMAND;
    install_describe_setup(&fastpath->tables);
    if (capture->needs.in_step || !rules_build(fastpath) || !stamps_usable() ||
        !sandbox_try_inherited(fastpath)) {
        fastpath_destroy(fastpath);
        return NULL;
    }
    tracees->detain = lanes_detain;
    async_set_catch_up(async, catch_up, fastpath);
    stamp_clock_update(&fastpath->clock);
    return fastpath;
}

void fastpath_destroy(struct fastpath *fastpath)
{
    if (!fastpath)
        return;
    plans_free(fastpath);
    arenas_free_retired(fastpath);
    free(fastpath->retired.items);
    free(fastpath->calls.items);
    free(fastpath->watched.items);
    free(fastpath->ready.items);
    free(fastpath);
}

struct exempt_addresses fastpath_exempt_addresses(void)
{
    return (struct exempt_addresses){STUB_BASE, (uint32_t)stub_labels()->exempt_end};
}

struct fast_space *fast_space_of(struct tracee *task)
{
    if (!task->space->fast)
        task->space->fast = allocate(1, sizeof(struct fast_space));
    return task->space->fast;
}

void fastpath_on_fork(struct fastpath *fastpath, struct tracee *child, const struct tracee *parent)
{
    const struct fast_space *from = parent->space->fast;
    if (!from)
        return;
    struct fast_space *space = fast_space_of(child);
    space->state = from->state;
    space->must_leave = from->must_leave;
    space->waited = from->waited;
    child->code_changed_in_spawn = parent->code_changed_in_spawn;
    for (size_t i = 0; i < from->sites.count; i++)
        ARRAY_PUSH(space->sites, from->sites.items[i]);
    if (!has_stub(from))
        return;
    for (size_t i = 0; i < from->texts.count; i++)
        ARRAY_PUSH(space->texts, from->texts.items[i]);
    for (size_t i = 0; i < from->areas.count; i++)
        ARRAY_PUSH(space->areas, from->areas.items[i]);
    space->arena = from->arena;
    space->arena->users++;
    bounds_begin(fastpath, child, from);
}

void fastpath_free_space(struct fastpath *fastpath, struct fast_space *space)
{
    if (!space)
        return;
    if (space->arena) {
        block_give_back(space->arena, BLOCK_SPACE, space->shared);
        if (space->stack_table)
            block_give_back(space->arena, BLOCK_LARGE, space->arena->memory + space->stack_table);
        shared_arena_release(fastpath, space->arena);
    }
    map_free(&space->late_stops);
    free(space->sites.items);
    free(space->texts.items);
    free(space->areas.items);
    free(space->stack_nodes.items);
    free(space);
}

/* For a task that has not run in its space, or not since another had the use of it. */
static void take_place(struct fastpath *fastpath, struct tracee *task, bool wants_lane)
{
    struct registers registers;
    if (!registers_get(task->tid, &registers))
        return;
    uint64_t thread_pointer = registers_thread_pointer(&registers);
    if (!task->lane)
        task->thread_pointer = thread_pointer;
    if (!has_stub(task->space->fast))
        return;
    lanes_make_way(task);
    if (wants_lane && task->space->fast->state == SPACE_READY)
        lane_provide(fastpath, task, thread_pointer);
}

void fastpath_on_first_stop(struct fastpath *fastpath, struct tracee *task)
{
    if (!fastpath)
        return;
    if (task->code_changed_in_spawn)
        patch_undo_strays(task);
    task->code_changed_in_spawn = false;
    /* The child of a vfork seldom does more than exec. */
    bool is_guest = task->space->users > 1 && task->process->users == 1;
    take_place(fastpath, task, !is_guest);
}

void fastpath_on_exit(struct fastpath *fastpath, struct tracee *task, int64_t result)
{
    if (is_mapping_call(task->call.event.call))
        known_stacks_follow_mapping(task, result);
    if (!has_stub(task->space->fast))
        return;
    if (syscall_row(task->call.event.call)->operation == OP_UNMAP && !result &&
        task->space->fast->shared)
        bounds_stop_watching(task->space->fast,
                             range_of(task->call.event.args[0], task->call.event.args[1]));
    bounds_note_mapping(fastpath, task, result);
    if (syscall_row(task->call.event.call)->operation == OP_SPAWN &&
        task->clone_flags & CLONE_VFORK)
        take_place(fastpath, task, true);
}

/* Its pages have had their last look at this stop. The tracer follows a move itself. */
static bool stop_watching(struct tracee *task)
{
    const struct event *call = &task->call.event;
    return syscall_row(call->call)->operation == OP_UNMAP && !task->space->touches &&
           bounds_stop_watching(task->space->fast, range_of(call->args[0], call->args[1]));
}

/* Returns whether anything has changed that may have made the call stop. */
static bool remove_obstacles(struct fastpath *fastpath, struct tracee *task, struct lane *lane)
{
    const struct event *call = &task->call.event;
    bool helped = lane->turned_away || lane->was_full;
    if (lane->was_full)
        lane_grow(lane);
    lane->turned_away = lane->was_full = false;
    helped |= stop_watching(task);
    helped |= call_is_modelled(fastpath->capture, call) &&
              descriptors_require_used(fastpath->capture, task);
    helped |= rule_by_number(fastpath, call->number)->flags & RULE_STACK &&
              known_stacks_learn(fastpath, task);
    return helped;
}

/* A call that is made again through the stub needs no exit stop. It gets one such chance. */
static enum remote_outcome help_call(struct fastpath *fastpath, struct tracee *task)
{
    struct remote remote;
    struct registers registers;
    bool helped = !patch_of_call(task);
    remote_begin(&remote, fastpath->tracees, task);
    if (helped)
        patch_call_site(fastpath, task, &remote);
    const struct placed_site *site = patch_of_call(task);
    if (remote.outcome != REMOTE_UNTOUCHED || !site || !registers_get(task->tid, &registers))
        return remote_end(&remote);
    helped |= lane_provide(fastpath, task, registers_thread_pointer(&registers));
    struct lane *lane = task->lane;
    if (!lane || !lane->cell || lane->damaged)
        return REMOTE_UNTOUCHED;
    if (lane->retried_at == lane->tail + 1 || !(remove_obstacles(fastpath, task, lane) || helped)) {
        lane->retried_at = 0;
        return REMOTE_UNTOUCHED;
    }
    lane->retried_at = lane->tail + 1;
    registers_aim_call(&registers, site->trampoline + MOVED_ROOM, task->call.event.number);
    registers_set(task->tid, &registers);
    return REMOTE_REWOUND;
}

enum remote_outcome fastpath_on_entry(struct fastpath *fastpath, struct tracee *task,
                                      enum stop_kind kind)
{
    if (!fastpath || fastpath->tracees->phase == TRACER_STARTING)
        return REMOTE_UNTOUCHED;
    enum remote_outcome outcome = removal_on_entry(fastpath, task);
    const struct event *call = &task->call.event;
    if (outcome != REMOTE_UNTOUCHED || fastpath->tracees->phase != TRACER_TRACING ||
        kind != STOP_FILTER || call->abi != native_abis[0].abi)
        return outcome;
    struct fast_space *space = fast_space_of(task);
    if (fastpath->stops_before_stubs) {
        fastpath->stops_before_stubs--;
        space->waited = true;
        return REMOTE_UNTOUCHED;
    }
    if (space->state == SPACE_NEW && has_rule(fastpath, call->number))
        return install_stub(fastpath, task);
    return space->state == SPACE_READY && is_enabled(space, call->number)
               ? help_call(fastpath, task)
               : REMOTE_UNTOUCHED;
}

void fastpath_before_spawn(struct fastpath *fastpath, struct tracee *task)
{
    struct registers registers;
    task->code_changed_in_spawn = false;
    if (!fastpath || fast_space_of(task)->state != SPACE_READY)
        return;
    if (task->clone_flags & CLONE_VM && registers_get(task->tid, &registers))
        lane_provide(fastpath, task, registers_thread_pointer(&registers));
    patch_before_spawn(fastpath, task);
}
