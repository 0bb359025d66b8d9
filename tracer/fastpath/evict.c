/* Taking a stopped task out of the stub or a trampoline, so that the program never sees either. */
#include "tracer/capture/emit.h"
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"
#include <sys/ptrace.h>

bool fastpath_is_stub(const struct tracee *task, uint64_t ip)
{
    return has_stub(task->space->fast) && is_in_stub(ip);
}

static uint64_t original_address(const struct fast_space *space, uint64_t ip)
{
    const struct placed_site *placed = site_by_trampoline(space, ip);
    return placed ? site_original_address(placed, ip) : ip;
}

void fastpath_locate_call(const struct tracee *task, struct raw_call *call)
{
    struct registers registers;
    uint64_t ip =
        has_stub(task->space->fast) ? original_address(task->space->fast, call->ip) : call->ip;
    if (ip == call->ip || !registers_get(task->tid, &registers))
        return;
    registers_move_call(&registers, call->ip = ip);
    registers_set(task->tid, &registers);
}

static void give_up_slot(struct tracee *task, uint64_t slot)
{
    static const uint64_t idle = 0;
    if (slot)
        memory_write_data(task, slot + SLOT_BUSY, &idle, sizeof idle);
}

/* It is the task's own, unless the task has taken over another's thread pointer. */
static struct lane *lane_of_slot(const struct tracee *task, uint64_t slot)
{
    if (task->lane && task->lane->slot == slot)
        return task->lane;
    SPACE_FOR_EACH (other, task->space)
        if (other->lane && other->lane->slot == slot)
            return other->lane;
    return NULL;
}

static void evict_from_stub(struct fastpath *fastpath, struct tracee *task,
                            struct registers *registers)
{
    const struct fast_space *space = task->space->fast;
    uint64_t slot = stub_slot_in_use(registers);
    union slot_image image = {0};
    bool asking = registers_ip(registers) == stub_labels()->asked;
    if (slot && memory_read(task, slot, &image, sizeof image) != sizeof image) {
        /* It has to find its own way out, but must not make its call twice. */
        if (asking)
            registers_leave_call(registers);
        registers_set(task->tid, registers);
        return;
    }
    uint64_t through = stub_site_in_use(registers, &image);
    const struct placed_site *placed = site_by_trampoline(space, through);
    bool called = stub_unwind(registers, &image, placed ? placed->site->call + placed->bias : 0);
    registers_set(task->tid, registers);
    give_up_slot(task, slot);
    task->call_cancelled = asking && !task->stopped;

    struct lane *lane = lane_of_slot(task, slot);
    if (!lane || !lane->task->call_open || !(lane->task->call.event.flags & CALL_UNSTOPPED))
        return;
    if (called)
        drain_finish_evicted(fastpath, lane, registers_result(registers));
    else
        emit_abandon_call(fastpath->capture, lane->task, CALL_WITHDRAWN);
}

/* Returns whether the task was in our code. */
static bool evict(struct fastpath *fastpath, struct tracee *task)
{
    const struct fast_space *space = task->space->fast;
    struct registers registers;
    if (!has_stub(space) || !registers_get(task->tid, &registers))
        return false;
    bool in_stub = is_in_stub(registers_ip(&registers));
    if (in_stub)
        evict_from_stub(fastpath, task, &registers);
    uint64_t ip = registers_ip(&registers);
    for (size_t i = 0; i < space->sites.count; i++) {
        const struct placed_site *placed = &space->sites.items[i];
        bool in_pad = placed->site->pad.size && ip == placed->site->pad.address + placed->bias;
        if (!in_pad && ip - placed->trampoline >= TRAMPOLINE_SIZE)
            continue;
        give_up_slot(task, site_claimed_slot(placed, &registers));
        site_evict(placed, &registers);
        return registers_set(task->tid, &registers);
    }
    return in_stub;
}

void fastpath_evict(struct fastpath *fastpath, struct tracee *task)
{
    evict(fastpath, task);
}

/* A sandbox's handler compares this address with the one that it will return to. */
static void correct_call_address(const struct tracee *task, siginfo_t *info)
{
    uint64_t address = original_address(task->space->fast, (uintptr_t)info->si_call_addr);
    if (address == (uintptr_t)info->si_call_addr)
        return;
    info->si_call_addr = (void *)address;
    ptrace(PTRACE_SETSIGINFO, task->tid, NULL, info);
}

bool fastpath_absorb_signal(struct fastpath *fastpath, struct tracee *task, siginfo_t *info)
{
    if (info->si_signo == SIGSYS && info->si_code > 0 && has_stub(task->space->fast))
        correct_call_address(task, info);
    struct registers registers;
    bool faulted = (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0;
    if (faulted && registers_get(task->tid, &registers) &&
        fastpath_is_stub(task, registers_ip(&registers))) {
        /* The stub's own precautions have failed. They may again, so it is not given the chance. */
        fastpath_evict(fastpath, task);
        fastpath_shut_down(fastpath, task);
        return true;
    }
    /* A program that single-steps itself has stepped over our jump, and over nothing of its own. */
    if (info->si_signo != SIGTRAP || info->si_code != TRAP_TRACE || !evict(fastpath, task))
        return false;
    fastpath_shut_down(fastpath, task);
    return true;
}
