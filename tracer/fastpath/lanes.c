/*
 * Giving tasks lanes. The stub finds a lane by the thread pointer, so a lane is in the index only
 * while no other task of the address space has the same one.
 */
#include <asm/prctl.h>

#include "tracer/fastpath/state.h"
#include "tracer/live/descriptors.h"
#include "tracer/live/identity.h"
#include "tracer/live/memory.h"

/* As the trampoline computes it. */
__attribute__((target("sse4.2"))) static uint16_t index_slot(uint64_t thread_pointer)
{
    return (uint16_t)__builtin_ia32_crc32di(thread_pointer, 0);
}

/* Safe while the task runs: a call that is under way still ends in the lane. */
static void unindex(struct lane *lane)
{
    static const uint8_t none = 0;
    if (lane && lane->indexed)
        memory_write(lane->task, STUB_INDEX + lane->index_slot, &none, sizeof none);
    if (lane)
        lane->indexed = false;
}

static void set_thread_pointer(struct task *task, uint64_t pointer)
{
    struct fast_space *space = task->space->fast;
    task->thread_pointer = pointer;
    unindex(task->lane);
    for (int number = 1; space && space->shared && number <= LANE_COUNT; number++)
        if (space->lanes[number] && space->lanes[number]->task->thread_pointer == pointer)
            unindex(space->lanes[number]);
}

static bool read_thread_pointer(struct task *task)
{
    struct registers registers;
    if (!registers_get(task->tid, &registers))
        return false;
    set_thread_pointer(task, registers_thread_pointer(&registers));
    return true;
}

void fastpath_on_new_task(struct tracer *tracer, struct task *task)
{
    if (tracer->fastpath)
        read_thread_pointer(task);
}

void fastpath_on_arch_prctl(struct tracer *tracer, struct task *task)
{
    if (tracer->fastpath && task->call.event.args[0] == ARCH_SET_FS)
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
bool lane_possible(const struct task *task)
{
    const struct fast_space *space = task->space->fast;
    return !task->descriptors->spans_spaces && (task->descriptors->gate || !space->gate_taken) &&
           (task->lane ? !task->lane->indexed && !task->lane->damaged : free_number(space) != 0);
}

static bool can_be_told_apart(const struct tracer *tracer, const struct task *task)
{
    MAP_FOR_EACH (entry, &tracer->tasks) {
        const struct task *other = entry->value;
        if (other == task || other->space != task->space || other->exiting)
            continue;
        if (other->thread_pointer == task->thread_pointer ||
            (other->lane && other->lane->indexed &&
             other->lane->index_slot == index_slot(task->thread_pointer)))
            return false;
    }
    return true;
}

static struct lane *create_lane(struct tracer *tracer, struct task *task)
{
    struct fast_space *space = task->space->fast;
    struct lane *lane = allocate(1, sizeof *lane);
    lane->task = task;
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
    task->descriptors->gate_files_only = tracer->fastpath->gate_files_only;
    space->lanes[lane->number] = lane;
    ARRAY_PUSH(tracer->fastpath->lanes, lane);
    return lane;
}

void lane_grant(struct tracer *tracer, struct task *task)
{
    if (!lane_possible(task) || !read_thread_pointer(task) || !can_be_told_apart(tracer, task))
        return;
    if (!task->lane)
        task->lane = create_lane(tracer, task);
    struct lane *lane = task->lane;
    uint64_t negated_key = -task->thread_pointer, offset = lane->number * sizeof(uint64_t);
    lane->index_slot = index_slot(task->thread_pointer);
    lane->indexed =
        memory_write(task, STUB_NEGATED_KEYS + offset, &negated_key, sizeof negated_key) &&
        memory_write(task, STUB_LANES + offset, &lane->address, sizeof lane->address) &&
        memory_write(task, STUB_INDEX + lane->index_slot, &lane->number, sizeof lane->number);
}

void fastpath_revoke_lane(struct tracer *tracer, struct task *task)
{
    struct lane *lane = task->lane;
    if (!lane)
        return;
    unindex(lane);
    task->space->fast->lanes[lane->number] = NULL;
    task->space->fast->spoilt[lane->number] = lane->shared->busy;
    struct lane **all = tracer->fastpath->lanes.items;
    while (*all != lane)
        all++;
    *all = tracer->fastpath->lanes.items[--tracer->fastpath->lanes.count];
    free(lane);
    task->lane = NULL;
}
