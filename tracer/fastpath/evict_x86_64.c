/* Taking a stopped task out of the stub or a trampoline, so that the program never sees either. */
#include <sys/ptrace.h>

#include "tracer/fastpath/state.h"
#include "tracer/live/calls.h"
#include "tracer/live/memory.h"

enum { LAHF_FLAGS = 0xd5, OVERFLOW_FLAG = 0x800 };

bool fastpath_is_stub(const struct task *task, uint64_t ip)
{
    const struct fast_space *space = task->space->fast;
    return space && space->stub_ready && ip >= STUB_BASE && ip < stub_address(stub_end);
}

static struct lane *lane_at(const struct fast_space *space, uint64_t address)
{
    uint64_t number = (address - space->shared_address - GATE_SIZE) / LANE_SIZE + 1;
    return number <= LANE_COUNT ? space->lanes[number] : NULL;
}

static void restore_registers(struct registers *registers, const struct shared_lane *saved)
{
    struct user_regs_struct *raw = &registers->raw;
    if (raw->rip != stub_address(stub_returned)) {
        /* Only the program's own call may be restarted. */
        registers_leave_call(registers);
        raw->rax = saved->rax;
    }
    raw->rbx = saved->rbx;
    raw->rbp = saved->rbp;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        registers_set_argument(registers, ABI_X86_64, i, saved->arguments[i]);
    if (raw->rip >= stub_address(stub_flags_saved)) {
        raw->eflags &= ~(uint64_t)(LAHF_FLAGS | OVERFLOW_FLAG);
        raw->eflags |= (saved->flags >> 8 & LAHF_FLAGS) | (saved->flags & 1 ? OVERFLOW_FLAG : 0);
    }
}

static void evict_from_stub(struct tracer *tracer, struct task *task, struct registers *registers)
{
    struct user_regs_struct *raw = &registers->raw;
    bool saved = raw->rip >= stub_address(stub_registers_saved);
    bool leaving = raw->rip >= stub_address(stub_leave);
    bool in_rbx = saved && raw->rip < stub_address(stub_lane_in_r11);
    struct lane *lane = lane_at(task->space->fast, in_rbx ? raw->rbx : raw->r11);
    if (!lane)
        return;
    const struct site *site =
        site_by_trampoline(task->space->fast, saved ? lane->shared->site : raw->rcx);
    if (!site)
        return;

    uint64_t resume = site->call + sizeof call_instruction;
    bool called = leaving ? raw->rcx == resume : raw->rip >= stub_address(stub_returned);
    if (saved)
        restore_registers(registers, lane->shared);
    raw->rip = called ? resume : site->call;
    raw->rcx = resume;
    raw->r11 = raw->eflags;
    registers_set(task->tid, registers);
    lane->shared->busy = lane->skipping = false;

    if (!called)
        calls_abandon(tracer, lane->task, CALL_WITHDRAWN);
    else if (lane->task->call_open)
        drain_finish_evicted(tracer, lane, registers_result(registers));
}

static uint64_t original_address(const struct fast_space *space, uint64_t ip)
{
    const struct site *site = site_by_trampoline(space, ip);
    if (site)
        return site_original_address(site, ip);
    for (size_t i = 0; i < space->sites.count; i++) {
        site = &space->sites.items[i];
        if (site->pad.size && site->pad.address == ip && !site->restored)
            return site->call;
    }
    return ip;
}

void fastpath_evict(struct tracer *tracer, struct task *task)
{
    const struct fast_space *space = task->space->fast;
    struct registers registers;
    if (!space || !space->sites.count || !registers_get(task->tid, &registers))
        return;
    if (fastpath_is_stub(task, registers.raw.rip)) {
        evict_from_stub(tracer, task, &registers);
        return;
    }
    uint64_t original = original_address(space, registers.raw.rip);
    if (original == registers.raw.rip)
        return;
    registers.raw.rip = original;
    registers_set(task->tid, &registers);
    if (task->lane) /* It may just have claimed it. */
        task->lane->shared->busy = false;
}

static bool retry_rewritten_site(struct task *task, struct registers *registers)
{
    const struct fast_space *space = task->space->fast;
    uint64_t trap = --registers->raw.rip, mask;
    size_t i = 0;
    uint8_t byte;
    while (i < space->sites.count && space->sites.items[i].entry.address != trap)
        i++;
    if (i == space->sites.count || memory_read(task, trap, &byte, 1) != 1 || byte == 0xcc)
        return false;
    if (task->blocks_trap && ptrace(PTRACE_GETSIGMASK, task->tid, sizeof mask, &mask) == 0) {
        mask |= UINT64_C(1) << (SIGTRAP - 1);
        ptrace(PTRACE_SETSIGMASK, task->tid, sizeof mask, &mask);
    }
    return registers_set(task->tid, registers);
}

bool fastpath_absorb_trap(struct tracer *tracer, struct task *task, const siginfo_t *info)
{
    const struct fast_space *space = task->space->fast;
    struct registers registers;
    if (!space || info->si_signo != SIGTRAP || !registers_get(task->tid, &registers))
        return false;
    if (info->si_code == SI_KERNEL)
        return retry_rewritten_site(task, &registers);

    /* A program that single-steps itself has stepped over our jump, and over nothing of its own. */
    if (info->si_code != TRAP_TRACE ||
        original_address(space, registers.raw.rip) == registers.raw.rip)
        return false;
    fastpath_evict(tracer, task);
    fastpath_shut_down(tracer, task);
    return true;
}
