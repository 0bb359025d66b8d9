/* System calls: those that are probed, and those that change code or the handling of SIGTRAP. */
#include <sys/mman.h>

#include "tracer/probe/state.h"

bool probes_need_call(const struct probes *probes, enum call_id call)
{
    return probes && (call_set_has(&probes->requests.calls, call) ||
                      (probes->follows_code && is_mapping_call(call)) ||
                      (probes->may_break && sigtrap_call_matters(call)));
}

/* Breakpoints must not move with the code. Returns whether there is any code in the range. */
static bool vacate(struct probes *probes, struct tracee *task, uint64_t address, uint64_t length)
{
    const struct probe_space *space = task->space->probes;
    bool holds_code = false;
    for (size_t i = 0; space && i < space->regions.count; i++) {
        const struct proc_mapping *mapping = &space->regions.items[i].mapping;
        holds_code |= mapping->start - address < length ||
                      (mapping->start <= address && address < mapping->end);
    }
    if (holds_code)
        code_restore(probes->tracees, task, address, address + length, CODE_BREAKPOINTS);
    return holds_code;
}

static bool may_change_code(struct probes *probes, struct tracee *task)
{
    const struct event *call = &task->call.event;
    int64_t flags = event_value(call, ROLE_FLAGS, 0);
    switch (syscall_row(call->call)->operation) {
    case OP_MAP:
        return ((flags & MAP_FIXED) && vacate(probes, task, call->args[0], call->args[1])) ||
               ((event_value(call, ROLE_PROTECTION, 0) & PROT_EXEC) && !(flags & MAP_ANONYMOUS));
    case OP_REMAP:
        if ((flags & MREMAP_FIXED) && vacate(probes, task, call->args[4], call->args[2])) {
            vacate(probes, task, call->args[0], call->args[1]);
            return true;
        }
        return vacate(probes, task, call->args[0], call->args[1]);
    case OP_UNMAP:
        return vacate(probes, task, call->args[0], call->args[1]);
    default:
        return false;
    }
}

static void send_hit(struct probes *probes, struct tracee *task, struct probe *probe)
{
    const struct event *call = &task->call.event;
    struct registers shown;
    if (!registers_get(task->tid, &shown))
        return;
    if (!probe->spec.is_return) /* The kernel has put ENOSYS where the program put the number. */
        registers_set_result(&shown, call->number);
    hit_send(probes, task, probe, &shown, tracees_now(probes->tracees));
}

static void send_hits(struct probes *probes, struct tracee *task, bool returned)
{
    for (size_t i = 0; i < probes->list.count && !probes->withdrawn; i++) {
        struct probe *probe = probes->list.items[i];
        if (probe->spec.symbol || probe->spec.call != task->call.event.call)
            continue;
        if (probe->spec.is_return == returned)
            send_hit(probes, task, probe);
        else if (!returned)
            task->awaiting_exit = true;
    }
}

void probes_on_entry(struct probes *probes, struct tracee *task)
{
    if (!probes || probes->tracees->phase == TRACER_STARTING)
        return;
    struct probe_task *state = probe_task_of(task);
    send_hits(probes, task, false);
    state->code_changes = probes->follows_code && may_change_code(probes, task);
    task->awaiting_exit |= state->code_changes;
    if (probes->may_break && sigtrap_call_matters(task->call.event.call))
        sigtrap_on_entry(task);
    state->call_seen = task->awaiting_exit;
}

void probes_on_exit(struct probes *probes, struct tracee *task, const struct stop *stop)
{
    struct probe_task *state = task->probes;
    if (!state || !state->call_seen)
        return;
    state->call_seen = false;
    if (state->code_changes)
        placement_update(probes, task);
    if (probes->may_break && sigtrap_call_matters(task->call.event.call)) {
        sigtrap_on_exit(probes, task, stop->result);
        /* A handler has returned to the instruction that its signal put off. */
        state->retry.next |= stop->call.ip == state->retry.address &&
                             stop->stack_pointer == state->retry.stack_pointer;
    }
    send_hits(probes, task, true);
}
