/*
 * If SIGTRAP is blocked or ignored when a breakpoint is hit, the kernel unblocks it and resets its
 * action before the tracer hears of it. So the program's wishes are followed, to be put back.
 */
#include <sys/ptrace.h>

#include "tracer/live/emit.h"
#include "tracer/live/memory.h"
#include "tracer/probe/excursion.h"
#include "tracer/proc/procfs.h"

#define TRAP_BIT (UINT64_C(1) << (SIGTRAP - 1))

bool sigtrap_call_matters(enum call_id call)
{
    return call == CALL_rt_sigaction || call == CALL_rt_sigprocmask || call == CALL_sigprocmask ||
           call == CALL_rt_sigreturn || call == CALL_sigreturn;
}

void sigtrap_read_mask(struct task *task)
{
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, task->tid, sizeof mask, &mask) == 0)
        probe_task_of(task)->wishes.blocked = mask & TRAP_BIT;
}

void sigtrap_read_all(struct task *task)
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

void sigtrap_on_entry(struct task *task)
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

void sigtrap_on_exit(struct tracer *tracer, struct task *task, int64_t result)
{
    if (task->call.event.call != CALL_rt_sigaction)
        sigtrap_read_mask(task);
    if (!sets_trap_action(&task->call.event) || result != 0)
        return;
    MAP_FOR_EACH (entry, &tracer->tasks) {
        struct task *thread = entry->value;
        if (thread->process != task->process)
            continue;
        struct trap_wishes *wishes = &probe_task_of(thread)->wishes;
        bool blocked = wishes->blocked;
        *wishes = task->probes->asked;
        wishes->blocked = blocked;
    }
}

/* Any will do: that of a breakpoint merges with one that the program had pending. */
bool sigtrap_is_queued(pid_t tid)
{
    siginfo_t queue[16];
    struct __ptrace_peeksiginfo_args range = {.nr = COUNT_OF(queue)};
    uint64_t mask = 0;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) != 0 || (mask & TRAP_BIT))
        return false;
    for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, queue)) > 0;
         range.off += (uint64_t)count)
        for (long i = 0; i < count; i++)
            if (queue[i].si_signo == SIGTRAP)
                return true;
    return false;
}

void sigtrap_restore_mask(struct task *task)
{
    uint64_t mask;
    if (!probe_task_of(task)->wishes.blocked ||
        ptrace(PTRACE_GETSIGMASK, task->tid, sizeof mask, &mask) != 0)
        return;
    mask |= TRAP_BIT;
    ptrace(PTRACE_SETSIGMASK, task->tid, sizeof mask, &mask);
}

static bool may_add_calls(const struct tracer *tracer, const struct task *task)
{
    return !task->process->sandboxed &&
           (tracer->options->command || task->filtered || !proc_status(task->tid, "Seccomp", 10));
}

bool sigtrap_restore_action(struct tracer *tracer, struct task *task)
{
    const struct trap_wishes *wishes = &probe_task_of(task)->wishes;
    if (!wishes->ignored && !(wishes->caught && wishes->blocked))
        return true;
    if (wishes->action_known && may_add_calls(tracer, task)) {
        excursion_set_trap_action(tracer, task, wishes->action);
        return task->stopped;
    }
    emit_warning(tracer,
                 "process %d hit a probe with SIGTRAP blocked or ignored, so the kernel reset its "
                 "action for that signal; it cannot be put back, since %s",
                 task->process->pid,
                 wishes->action_known ? "the process is in a sandbox"
                                      : "it was set before the trace began");
    return true;
}
