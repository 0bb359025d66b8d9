/*
 * Giving tasks lanes. A trampoline finds a task's slot through a cell: the lone task's, or one in
 * an index of thread pointers. A cell is filled only while no other task would find it.
 */
#include "tracer/capture/descriptors.h"
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"

#include <sched.h>

static bool waits_in_vfork(const struct tracee *task)
{
    return task->awaiting_exit && !task->stopped && task->clone_flags & CLONE_VFORK &&
           syscall_row(task->call.event.call)->operation == OP_SPAWN;
}

static bool is_rival(const struct tracee *other, const struct tracee *task)
{
    return other != task && !other->exiting && !other->departed && !waits_in_vfork(other);
}

bool is_alone(const struct tracee *task)
{
    SPACE_FOR_EACH (other, task->space)
        if (is_rival(other, task))
            return false;
    return true;
}

static bool fill_cell(struct tracee *writer, uint64_t cell, uint64_t slot)
{
    uint32_t narrow = (uint32_t)slot;
    return memory_write_data(writer, cell, &narrow, sizeof narrow);
}

/* Safe while the task runs: a call that is under way still ends in the lane. */
static void unbind_cell(struct lane *lane, struct tracee *writer)
{
    if (lane->cell && writer && has_stub(writer->space->fast))
        fill_cell(writer, lane->cell, 0);
    lane->cell = 0;
}

/* 0 if the task cannot be told from another. */
static uint64_t cell_for(const struct tracee *task)
{
    uint64_t cell = stub_index_address(task->thread_pointer);
    bool alone = true;
    SPACE_FOR_EACH (other, task->space) {
        if (!is_rival(other, task))
            continue;
        if (other->thread_pointer == task->thread_pointer ||
            (other->lane && other->lane->cell == cell))
            return 0;
        alone = false;
    }
    return alone ? STUB_LONE_SLOT : cell;
}

struct slot_settings lane_settings(const struct lane *lane)
{
    uint64_t arena = lane->arena->address;
    return (struct slot_settings){arena, arena + block_offset(lane->arena, lane->shared),
                                  lane->task->thread_pointer,
                                  lane->task->tid == lane->task->process->pid};
}

static bool bind_cell(struct lane *lane, uint64_t cell)
{
    struct slot_settings settings = lane_settings(lane);
    if (memory_write_data(lane->task, lane->slot + offsetof(struct stub_slot, settings), &settings,
                          sizeof settings) &&
        fill_cell(lane->task, cell, lane->slot))
        lane->cell = cell;
    return lane->cell;
}

void lanes_make_way(struct tracee *task)
{
    SPACE_FOR_EACH (other, task->space) {
        struct lane *lane = other->lane;
        if (other == task || !lane || !lane->cell ||
            (lane->cell != STUB_LONE_SLOT && other->thread_pointer != task->thread_pointer))
            continue;
        unbind_cell(lane, task);
        if (is_rival(other, task) && other->thread_pointer != task->thread_pointer &&
            other->process == task->process && cell_for(other))
            bind_cell(lane, cell_for(other));
    }
}

static uint64_t take_slot(struct fast_space *space)
{
    for (unsigned number = 1; number < SLOT_COUNT; number++) {
        if (space->slots_taken[number / 64] >> number % 64 & 1)
            continue;
        space->slots_taken[number / 64] |= UINT64_C(1) << number % 64;
        return STUB_SLOTS + (uint64_t)number * SLOT_SIZE;
    }
    return 0;
}

static void free_lane(struct fast_space *space, struct lane *lane)
{
    uint64_t number = (lane->slot - STUB_SLOTS) / SLOT_SIZE;
    if (lane->slot)
        space->slots_taken[number / 64] &= ~(UINT64_C(1) << number % 64);
    if (lane->table && --lane->table->gate_users == 0)
        block_give_back(lane->arena, BLOCK_GATE, descriptors_remove_gate(lane->table));
    /* A task that overwrote its lane may be writing there still. */
    if (lane->ring_size == LARGE_RING && !lane->damaged)
        block_give_back(lane->arena, BLOCK_LARGE, lane->arena->memory + lane->ring);
    if (!lane->damaged)
        block_give_back(lane->arena, BLOCK_LANE, lane->shared);
    free(lane);
}

static void set_ring(struct lane *lane, const void *ring, uint32_t size)
{
    lane->shared->ring = lane->ring = block_offset(lane->arena, ring);
    lane->shared->ring_size = lane->ring_size = size;
}

static struct lane *create_lane(struct fastpath *fastpath, struct tracee *task)
{
    struct fast_space *space = task->space->fast;
    struct known_descriptors *table = task->descriptors;
    struct lane *lane = allocate(1, sizeof *lane);
    *lane = (struct lane){
        .task = task, .arena = space->arena, .slot = take_slot(space), .parked = true};
    lane->shared = lane->slot ? block_take(space->arena, BLOCK_LANE) : NULL;
    if (lane->shared && !table->gate)
        descriptors_set_gate(table, block_take(space->arena, BLOCK_GATE),
                             fastpath->capture->needs.descriptor_names == NAMES_DETAILS);
    if (!lane->shared || !table->gate) {
        free_lane(space, lane);
        return NULL;
    }
    lane->table = table;
    table->gate_users++;
    *lane->shared = (struct shared_lane){.space = block_offset(space->arena, space->shared),
                                         .gate = block_offset(space->arena, table->gate)};
    set_ring(lane, lane->shared + 1, SMALL_RING);
    lane_unpark(fastpath, lane);
    return lane;
}

bool lane_provide(struct fastpath *fastpath, struct tracee *task, uint64_t thread_pointer)
{
    struct lane *lane = task->lane;
    if (lane && lane->cell != STUB_LONE_SLOT && thread_pointer != task->thread_pointer)
        unbind_cell(lane, task);
    task->thread_pointer = thread_pointer;
    if ((lane && (lane->cell || lane->damaged)) || !task->space->fast->shared ||
        task->descriptors->spans_spaces)
        return false;
    lanes_make_way(task);
    uint64_t cell = cell_for(task);
    if (cell && !lane)
        lane = task->lane = create_lane(fastpath, task);
    return cell && lane && bind_cell(lane, cell);
}

/* The ring is empty, and its task is stopped. */
void lane_grow(struct lane *lane)
{
    void *ring = lane->ring_size == LARGE_RING ? NULL : block_take(lane->arena, BLOCK_LARGE);
    if (ring)
        set_ring(lane, ring, LARGE_RING);
}

static void park(struct fastpath *fastpath, struct lane *lane)
{
    struct lane *last = fastpath->watched.items[--fastpath->watched.count];
    fastpath->watched.items[lane->watch_index] = last;
    last->watch_index = lane->watch_index;
    lane->parked = true;
}

void lane_unpark(struct fastpath *fastpath, struct lane *lane)
{
    lane->idle_visits = 0;
    if (!lane->parked)
        return;
    lane->parked = false;
    lane->watch_index = fastpath->watched.count;
    ARRAY_PUSH(fastpath->watched, lane);
}

bool lane_is_busy(const struct lane *lane)
{
    uint64_t busy = 1;
    memory_read(lane->task, lane->slot + SLOT_BUSY, &busy, sizeof busy);
    return busy;
}

/* Whether the task is in a call of the stub's, and is now sure to stop when that ends. */
static bool hold_in_call(struct lane *lane)
{
    const struct tracee *task = lane->task;
    if (!task->call_open || !(task->call.event.flags & CALL_UNSTOPPED) ||
        !is_enabled(task->space->fast, task->call.event.number))
        return false;
    lane->shared->attention = true;
    return lane->shared->head == lane->tail;
}

/* A task claims its slot before it looks for our attention, and we do the reverse. */
void lane_try_to_park(struct fastpath *fastpath, struct lane *lane)
{
    lane->idle_visits = 0;
    lane->shared->attention = true;
    if (hold_in_call(lane) || (!lane_is_busy(lane) && lane->shared->head == lane->tail))
        park(fastpath, lane);
}

void lanes_detain(struct space *space)
{
    SPACE_FOR_EACH (task, space)
        task->detained |= task->lane && !task->stopped && hold_in_call(task->lane);
}

void fastpath_revoke_lane(struct fastpath *fastpath, struct tracee *task)
{
    struct lane *lane = task->lane;
    if (!lane)
        return;
    unbind_cell(lane, task->space->users > 1 || !task->exiting ? task : NULL);
    if (!lane->parked)
        park(fastpath, lane);
    free_lane(task->space->fast, lane);
    task->lane = NULL;
}

/* Its threads have left with it. Only another process can still reach the memory. */
void fastpath_after_leaving(struct fastpath *fastpath, struct tracee *task)
{
    if (!task->lane)
        return;
    struct tracee *writer = NULL;
    SPACE_FOR_EACH (other, task->space)
        writer =
            other->process != task->process && !other->exiting && !other->departed ? other : writer;
    unbind_cell(task->lane, writer);
    fastpath_revoke_lane(fastpath, task);
}

void fastpath_check_table(struct fastpath *fastpath, struct tracee *task)
{
    if (task->lane && task->lane->table != task->descriptors)
        fastpath_revoke_lane(fastpath, task);
}
