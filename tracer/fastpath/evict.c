/* Taking a stopped task out of the stub or a trampoline, so that the program never sees either. */
#include <sys/ptrace.h>

#include "tracer/capture/emit.h"
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"

bool fastpath_is_stub(const struct tracee *task, uint64_t ip)
{
    const struct fast_space *space = task->space->fast;
    return space && space->stub_ready && ip >= STUB_BASE && ip < stub_address(stub_end);
}

static struct lane *lane_at(const struct fast_space *space, uint64_t address)
{
    uint64_t number = (address - space->shared_address - GATE_SIZE) / LANE_SIZE + 1;
    return number <= LANE_COUNT ? space->lanes[number] : NULL;
}

static void evict_from_stub(struct fastpath *fastpath, struct tracee *task,
                            struct registers *registers)
{
    struct lane *lane = lane_at(task->space->fast, stub_lane_address(registers));
    if (!lane)
        return;
    const struct site *site =
        site_by_trampoline(task->space->fast, stub_trampoline(registers, lane->shared));
    if (!site)
        return;

    bool called = stub_unwind(registers, lane->shared, site->call);
    registers_set(task->tid, registers);
    lane->shared->busy = lane->skipping = false;

    if (!called)
        emit_abandon_call(fastpath->capture, lane->task, CALL_WITHDRAWN);
    else if (lane->task->call_open)
        drain_finish_evicted(fastpath, lane, registers_result(registers));
}

static uint64_t original_address(const struct fast_space *space, uint64_t ip)
{
    const struct site *site = site_by_trampoline(space, ip);
    if (site)
        return site_original_address(site, ip);
    for (size_t i = 0; i < space->sites.count; i++) {
        site = &space->sites.items[i];
        if (site->pad.size && site->pad.address == ip)
            return site->call;
    }
    return ip;
}

void fastpath_evict(struct fastpath *fastpath, struct tracee *task)
{
    const struct fast_space *space = task->space->fast;
    struct registers registers;
    if (!space || !space->sites.count || !registers_get(task->tid, &registers))
        return;
    if (fastpath_is_stub(task, registers_ip(&registers))) {
        evict_from_stub(fastpath, task, &registers);
        return;
    }
    uint64_t original = original_address(space, registers_ip(&registers));
    if (original == registers_ip(&registers))
        return;
    registers_set_ip(&registers, original);
    registers_set(task->tid, &registers);
    if (task->lane) /* It may just have claimed it. */
        task->lane->shared->busy = false;
}

bool fastpath_absorb_trap(struct fastpath *fastpath, struct tracee *task, const siginfo_t *info)
{
    const struct fast_space *space = task->space->fast;
    struct registers registers;
    if (!space || info->si_signo != SIGTRAP || !registers_get(task->tid, &registers))
        return false;

    /* A program that single-steps itself has stepped over our jump, and over nothing of its own. */
    if (info->si_code != TRAP_TRACE ||
        original_address(space, registers_ip(&registers)) == registers_ip(&registers))
        return false;
    fastpath_evict(fastpath, task);
    fastpath_shut_down(fastpath, task);
    return true;
}
