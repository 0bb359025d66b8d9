/*
 * Giving tasks lanes. The stub finds a lane by the thread pointer, so a lane is in the index only
 * while no other task of the address space has the same one.
 */

#include "tracer/arch/calls.h"
#include "tracer/capture/descriptors.h"
#include "tracer/capture/identity.h"
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"

/* Safe while the task runs: a call that is under way still ends in the lane. */
static void unindex(struct lane *lane)
{
    static const uint8_t none = 0;
    if (lane && lane->indexed)
        memory_write(lane->task, STUB_INDEX + lane->index_slot, &none, sizeof none);
    if (lane)
        lane->indexed = false;
}

static void set_thread_pointer(struct tracee *task, uint64_t pointer)
{
    struct fast_space *space = task->space->fast;
    task->thread_pointer = pointer;
    unindex(task->lane);
    for (int number = 1; space && space->shared && number <= LANE_COUNT; number++)
        if (space->lanes[number] && space->lanes[number]->task->thread_pointer == pointer)
            unindex(space->lanes[number]);
}

static bool read_thread_pointer(struct tracee *task)
{
    struct registers registers;
    if (!registers_get(task->tid, &registers))
        return false;
    set_thread_pointer(task, registers_thread_pointer(&registers));
    return true;
}

void fastpath_on_new_task(struct fastpath *fastpath, struct tracee *task)
{
    if (fastpath)
        read_thread_pointer(task);
}

void fastpath_on_arch_prctl(struct fastpath *fastpath, struct tracee *task)
{
    if (fastpath && task->call.event.args[0] == set_thread_pointer_request)
        set_thread_pointer(task, task->call.event.args[1]);
}

static uint8_t free_number(const struct fast_space *space)
{
    for (int number = 1; number <= LANE_COUNT; number++)
        if (!space->lanes[number] && !space->spoilt[number])
            return (uint8_t)number;
    return 0;
}

/* A space has one gate, so only the tasks of one descriptor table can have lanes in it. */
bool lane_possible(const struct tracee *task)
{
    const struct fast_space *space = task->space->fast;
    return !task->descriptors->spans_spaces && (task->descriptors->gate || !space->gate_taken) &&
           (task->lane ? !task->lane->indexed && !task->lane->damaged : free_number(space) != 0);
}

static bool can_be_told_apart(const struct fastpath *fastpath, const struct tracee *task)
{
    MAP_FOR_EACH (entry, &fastpath->tracees->tasks) {
        const struct tracee *other = entry->value;
        if (other == task || other->space != task->space || other->exiting)
            continue;
        if (other->thread_pointer == task->thread_pointer ||
            (other->lane && other->lane->indexed &&
             other->lane->index_slot == stub_index_slot(task->thread_pointer)))
            return false;
    }
    return true;
}

static struct lane *create_lane(struct fastpath *fastpath, struct tracee *task)
{
    struct fast_space *space = task->space->fast;
    struct lane *lane = allocate(1, sizeof *lane);
    lane->task = task;
    lane->table = task->descriptors;
    lane->number = free_number(space);
    size_t offset = GATE_SIZE + (size_t)(lane->number - 1) * LANE_SIZE;
    lane->shared = (struct shared_lane *)(space->shared + offset);
    lane->address = space->shared_address + offset;

    memset(lane->shared, 0, sizeof *lane->shared);
    memcpy(lane->shared->fd_link, FD_LINK_PREFIX, sizeof FD_LINK_PREFIX);
    lane->shared->gate = space->shared_address;
    lane->shared->handle_flags = (uint64_t)identity_handle_flags();
    lane->shared->enabled = true;

    space->gate_taken = true;
    task->descriptors->gate = (uint8_t *)space->shared;
    task->descriptors->gate_files_only = fastpath->gate_files_only;
    space->lanes[lane->number] = lane;
    ARRAY_PUSH(fastpath->lanes, lane);
    return lane;
}

void lane_grant(struct fastpath *fastpath, struct tracee *task)
{
    if (!lane_possible(task) || !read_thread_pointer(task) || !can_be_told_apart(fastpath, task))
        return;
    if (!task->lane)
        task->lane = create_lane(fastpath, task);
    struct lane *lane = task->lane;
    uint64_t negated_key = -task->thread_pointer, offset = lane->number * sizeof(uint64_t);
    lane->index_slot = stub_index_slot(task->thread_pointer);
    lane->indexed =
        memory_write(task, STUB_NEGATED_KEYS + offset, &negated_key, sizeof negated_key) &&
        memory_write(task, STUB_LANES + offset, &lane->address, sizeof lane->address) &&
        memory_write(task, STUB_INDEX + lane->index_slot, &lane->number, sizeof lane->number);
}

void fastpath_revoke_lane(struct fastpath *fastpath, struct tracee *task)
{
    struct lane *lane = task->lane;
    if (!lane)
        return;
    unindex(lane);
    task->space->fast->lanes[lane->number] = NULL;
    task->space->fast->spoilt[lane->number] = lane->shared->busy;
    struct lane **all = fastpath->lanes.items;
    while (*all != lane)
        all++;
    *all = fastpath->lanes.items[--fastpath->lanes.count];
    free(lane);
    task->lane = NULL;
}

void fastpath_check_table(struct fastpath *fastpath, struct tracee *task)
{
    if (task->lane && task->lane->table != task->descriptors)
        fastpath_revoke_lane(fastpath, task);
}
