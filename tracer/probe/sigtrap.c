/*
 * If SIGTRAP is blocked or ignored when a breakpoint is hit, the kernel unblocks it and resets its
 * action before the tracer hears of it. So the program's wishes are followed, to be put back.
 */
#include <sys/ptrace.h>

#include "tracer/capture/emit.h"
#include "tracer/probe/displaced_step.h"
#include "tracer/proc/procfs.h"
#include "tracer/tracee/memory.h"

#define TRAP_BIT (UINT64_C(1) << (SIGTRAP - 1))

bool sigtrap_call_matters(enum call_id call)
{
    return call == CALL_rt_sigaction || call == CALL_rt_sigprocmask || call == CALL_sigprocmask ||
           call == CALL_rt_sigreturn || call == CALL_sigreturn;
}

void sigtrap_read_mask(struct tracee *task)
{
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, task->tid, sizeof mask, &mask) == 0)
        probe_task_of(task)->wishes.blocked = mask & TRAP_BIT;
}

void sigtrap_read_all(struct tracee *task)
{
    struct trap_wishes *wishes = &probe_task_of(task)->wishes;
    *wishes = (struct trap_wishes){.ignored = proc_status(task->tid, "SigIgn", 16) & TRAP_BIT,
                                   .caught = proc_status(task->tid, "SigCgt", 16) & TRAP_BIT};
    wishes->action_known = !wishes->caught;
    wishes->action[0] = wishes->ignored ? (uint8_t)(uintptr_t)SIG_IGN : 0;
    sigtrap_read_mask(task);
}

static bool sets_trap_action(const struct event *call)
{
    return call->call == CALL_rt_sigaction && call->args[0] == SIGTRAP && call->args[1];
}

void sigtrap_on_entry(struct tracee *task)
{
    const struct event *call = &task->call.event;
    task->awaiting_exit |= call->call != CALL_rt_sigaction || sets_trap_action(call);
    if (!sets_trap_action(call))
        return;
    struct trap_wishes *asked = &probe_task_of(task)->asked;
    uint64_t handler = 0;
    *asked = (struct trap_wishes){0};
    asked->action_known = memory_read(task, call->args[1], asked->action, sizeof asked->action) > 0;
    memcpy(&handler, asked->action, abi_is_32_bit(call->abi) ? 4 : 8);
    asked->ignored = handler == (uintptr_t)SIG_IGN;
    asked->caught = handler > (uintptr_t)SIG_IGN;
}

void sigtrap_on_exit(struct probes *probes, struct tracee *task, int64_t result)
{
    if (task->call.event.call != CALL_rt_sigaction)
        sigtrap_read_mask(task);
    if (!sets_trap_action(&task->call.event) || result != 0)
        return;
    MAP_FOR_EACH (entry, &probes->tracees->tasks) {
        struct tracee *thread = entry->value;
        if (thread->process != task->process)
            continue;
        struct trap_wishes *wishes = &probe_task_of(thread)->wishes;
        bool blocked = wishes->blocked;
        *wishes = task->probes->asked;
        wishes->blocked = blocked;
    }
}

void sigtrap_restore_mask(struct tracee *task)
{
    uint64_t mask;
    if (!probe_task_of(task)->wishes.blocked ||
        ptrace(PTRACE_GETSIGMASK, task->tid, sizeof mask, &mask) != 0)
        return;
    mask |= TRAP_BIT;
    ptrace(PTRACE_SETSIGMASK, task->tid, sizeof mask, &mask);
}

static bool may_add_calls(const struct probes *probes, const struct tracee *task)
{
    return !task->process->sandboxed &&
           (probes->tracees->launched || task->filtered || !proc_status(task->tid, "Seccomp", 10));
}

bool sigtrap_restore_action(struct probes *probes, struct tracee *task)
{
    const struct trap_wishes *wishes = &probe_task_of(task)->wishes;
    if (!wishes->ignored && !(wishes->caught && wishes->blocked))
        return true;
    if (wishes->action_known && may_add_calls(probes, task)) {
        displaced_set_trap_action(probes, task, wishes->action);
        return task->stopped;
    }
    emit_warning(probes->capture,
                 "process %d hit a probe with SIGTRAP blocked or ignored, so the kernel reset its "
                 "action for that signal; it cannot be put back, since %s",
                 task->process->pid,
                 wishes->action_known ? "the process is in a sandbox"
                                      : "it was set before the trace began");
    return true;
}
