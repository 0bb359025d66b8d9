/* A task at a breakpoint. */
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/capture/emit.h"
#include "tracer/probe/displaced_step.h"

/* Sets the registers to those before the trap. */
static struct breakpoint *find_cause(struct tracee *task, const siginfo_t *info,
                                     struct registers *registers)
{
    if (info->si_signo != SIGTRAP || (info->si_code > 0 && info->si_code != SI_KERNEL) ||
        !task->space->probes || !registers_get(task->tid, registers))
        return NULL;
    uint64_t address = registers_ip(registers) - 1;
    struct breakpoint *breakpoint = map_get(&task->space->probes->breakpoints, address);
    if (!breakpoint || breakpoint->original == BREAKPOINT_BYTE)
        return NULL;
    /* The trap merges with a SIGTRAP that was pending. Nothing else can lead to where it is. */
    if (info->si_code != SI_KERNEL && breakpoint->instruction_size <= 1 &&
        !probe_task_of(task)->wishes.blocked)
        return NULL;
    registers_set_ip(registers, address);
    return breakpoint;
}

static void send_hits(struct probes *probes, struct tracee *task,
                      const struct breakpoint *breakpoint, const struct registers *registers,
                      int64_t now)
{
    for (size_t i = 0; i < breakpoint->probe_ids.count; i++) {
        struct probe *probe = probe_by_id(probes, breakpoint->probe_ids.items[i]);
        if (probe && probe->spec.is_return)
            returns_expect(probes, task, registers, probe->id);
        else if (probe)
            hit_send(probes, task, probe, registers, now);
    }
}

/* A duty can change the breakpoints, so the record is looked up again after it. */
static void do_duties(struct probes *probes, struct tracee *task, const struct registers *registers,
                      int64_t now)
{
    const struct map *breakpoints = &task->space->probes->breakpoints;
    const struct breakpoint *breakpoint = map_get(breakpoints, registers_ip(registers));
    unsigned duties = breakpoint->duties;
    if ((duties & DUTY_START) && !probes->started) {
        verdict_at_start(probes);
        placement_update_all(probes);
    }
    if (duties & DUTY_RETURN)
        returns_arrive(probes, task, registers, now);
    if (duties & DUTY_CHOOSER)
        returns_expect(probes, task, registers, 0);
    if (duties & DUTY_CATCH)
        returns_abandon(task, registers_stack_pointer(registers) + 1);
    breakpoint = map_get(breakpoints, registers_ip(registers));
    if (breakpoint)
        send_hits(probes, task, breakpoint, registers, now);
    if (duties & DUTY_LONGJMP)
        returns_abandon(task, registers_longjmp_stack(task->tid, registers));
}

static bool is_retry(struct probe_task *state, const struct registers *registers)
{
    if (state->retry.address != registers_ip(registers) ||
        state->retry.stack_pointer != registers_stack_pointer(registers))
        return false;
    state->retry.address = 0;
    return state->retry.next;
}

/* Rather than have the task trap there for ever. */
static void give_way(struct probes *probes, struct tracee *task, uint64_t address)
{
    breakpoint_lift(probes, task, address);
    emit_warning(probes->capture,
                 "process %d could not be taken past a probe, which was removed; hits are missing",
                 task->process->pid);
}

/* Returns whether the instruction is behind the task. */
static bool pass(struct probes *probes, struct tracee *task, struct registers *registers)
{
    uint64_t address = registers_ip(registers);
    struct instruction instruction;
    enum passage passage = NOT_PASSED;
    if (breakpoint_decode(task, registers_abi(registers), address, &instruction)) {
        if (instruction_emulate(&instruction, task->tid, registers))
            return registers_set(task->tid, registers);
        /* There is no later chance: the task goes on into its call. */
        if (instruction.flow == FLOW_SYSTEM_CALL && !sigtrap_restore_action(probes, task))
            return false;
        passage = displaced_step(probes, task, &instruction, registers);
    }
    struct registers still_there;
    if (passage == NOT_PASSED && registers_get(task->tid, &still_there))
        give_way(probes, task, address);
    return passage == PASSED || passage == PASSED_ON;
}

static void on_breakpoint(struct probes *probes, struct tracee *task, struct registers *registers,
                          int64_t now)
{
    struct probe_task *state = probe_task_of(task);
    uint64_t address = registers_ip(registers), stack_pointer = registers_stack_pointer(registers);
    registers_set(task->tid, registers);
    sigtrap_restore_mask(task);
    if (!is_retry(state, registers))
        do_duties(probes, task, registers, now);
    if (breakpoint_is_in(task->space, address) && !pass(probes, task, registers)) {
        state->retry.address = address;
        state->retry.stack_pointer = stack_pointer;
        state->retry.next = true;
    }
    if (task->stopped)
        sigtrap_restore_action(probes, task);
}

bool probes_on_signal(struct probes *probes, struct tracee *task, const siginfo_t *info,
                      int64_t now)
{
    if (!probes || !probes->may_break)
        return false;
    struct registers registers;
    if (!find_cause(task, info, &registers)) {
        /* This stops it again at the start of the handler, if there is one. */
        probe_task_of(task)->entering_handler = true;
        if (!probes->withdrawn)
            stop_request(task);
        return false;
    }
    on_breakpoint(probes, task, &registers, now);
    if (info->si_code != SI_KERNEL)
        syscall(SYS_tgkill, task->process->pid, task->tid, SIGTRAP);
    if (task->stopped)
        stop_resume(probes->tracees, task, 0);
    return true;
}

/* A handler has a signal mask of its own, and may never return to the instruction. */
void probes_on_interrupt(struct probes *probes, struct tracee *task)
{
    struct probe_task *state = task->probes;
    struct registers registers;
    if (!state || !state->entering_handler || probes->withdrawn)
        return;
    state->entering_handler = false;
    sigtrap_read_mask(task);
    if (state->retry.address && registers_get(task->tid, &registers))
        state->retry.next &= registers_ip(&registers) == state->retry.address;
}
