/*
 * Following a call to its return, with a breakpoint where it will come back. The call is known by
 * the stack slot that holds its return address, which tells recursive calls apart and is the same
 * after a tail call.
 */
#include "tracer/capture/emit.h"
#include "tracer/probe/state.h"
#include "tracer/tracee/memory.h"

enum { MOST_OPEN_CALLS = 1 << 20, MOST_POPPED_ARGUMENTS = 64, RECENT_CALLS = 64 };

static uint64_t stack_word(struct tracee *task, const struct registers *registers, uint64_t address)
{
    uint64_t word = 0;
    memory_read(task, address, &word, registers_word_size(registers));
    return word;
}

static bool watch_return_address(struct probes *probes, struct tracee *task, uint64_t address)
{
    struct breakpoint *breakpoint = breakpoint_at(task->space->probes, address);
    if (!breakpoint) {
        emit_warning(probes->capture,
                     "a function with a %%return probe was not called from the code of a file, in "
                     "process %d; such returns are not seen",
                     task->process->pid);
        return false;
    }
    if (breakpoint_insert(probes, task, breakpoint))
        breakpoint->duties |= DUTY_RETURN;
    else if (breakpoint->original != BREAKPOINT_BYTE) /* That follows calls that never return. */
        emit_warning(probes->capture,
                     "a probed function returns to an instruction that cannot hold a breakpoint, "
                     "in process %d; such returns are not seen",
                     task->process->pid);
    return breakpoint_is_in(task->space, address);
}

static void remove_calls(struct probe_task *state, size_t first, size_t count)
{
    struct open_call *calls = state->open_calls.items;
    state->open_calls.count -= count;
    memmove(calls + first, calls + first + count,
            (state->open_calls.count - first) * sizeof *calls);
}

void returns_expect(struct probes *probes, struct tracee *task, const struct registers *registers,
                    uint64_t probe_id)
{
    struct probe_task *state = probe_task_of(task);
    struct open_call call = {probe_id, registers_ip(registers), registers_stack_pointer(registers),
                             0};
    call.return_address = stack_word(task, registers, call.slot);
    if (!watch_return_address(probes, task, call.return_address))
        return;
    /* A call whose slot holds another address now has ended in some way that was not seen. */
    while (state->open_calls.count) {
        const struct open_call *last = &state->open_calls.items[state->open_calls.count - 1];
        if (last->slot != call.slot || last->return_address == call.return_address)
            break;
        state->open_calls.count--;
    }
    if (state->open_calls.count == MOST_OPEN_CALLS) {
        remove_calls(state, 0, MOST_OPEN_CALLS / 2);
        emit_warning(probes->capture,
                     "thread %d has over %d probed calls open; the returns of the oldest "
                     "are not seen",
                     task->tid, MOST_OPEN_CALLS);
    }
    ARRAY_PUSH(state->open_calls, call);
}

/* Code after a call can be reached by a jump too. The slot has then most often been used again. */
static bool has_returned(struct tracee *task, const struct registers *registers,
                         const struct open_call *call)
{
    uint64_t popped =
        registers_stack_pointer(registers) - call->slot - registers_word_size(registers);
    if (call->return_address != registers_ip(registers))
        return false;
    if (registers_abi(registers) == ABI_I386) /* It has no red zone, and callees may pop. */
        return popped <= MOST_POPPED_ARGUMENTS;
    return popped == 0 && stack_word(task, registers, call->slot) == call->return_address;
}

static void finish(struct probes *probes, struct tracee *task, const struct registers *registers,
                   struct open_call call, int64_t now)
{
    struct probe *probe = probe_by_id(probes, call.probe_id);
    if (probe) {
        hit_send(probes, task, probe, registers, now);
    } else if (!call.probe_id) {
        ARRAY_PUSH(task->space->probes->choices,
                   (struct choice){call.function, (uint64_t)registers_result(registers)});
        placement_update(probes, task);
    }
}

/* The call need not be the last one opened: a thread may switch between stacks. */
void returns_arrive(struct probes *probes, struct tracee *task, const struct registers *registers,
                    int64_t now)
{
    struct probe_task *state = probe_task_of(task);
    size_t end = state->open_calls.count;
    while (end > 0 && !has_returned(task, registers, &state->open_calls.items[end - 1]))
        end--;
    size_t first = end;
    while (first > 0 &&
           state->open_calls.items[first - 1].slot == state->open_calls.items[end - 1].slot &&
           state->open_calls.items[first - 1].return_address == registers_ip(registers))
        finish(probes, task, registers, state->open_calls.items[--first], now);
    if (end)
        remove_calls(state, first, end - first);
}

/* A handler on a stack of its own may have a slot anywhere, so look past a few that stay. */
void returns_abandon(struct tracee *task, uint64_t stack_pointer)
{
    struct probe_task *state = probe_task_of(task);
    size_t kept = 0;
    for (size_t i = state->open_calls.count; i-- > 0 && kept < RECENT_CALLS;) {
        if (state->open_calls.items[i].slot < stack_pointer)
            remove_calls(state, i, 1);
        else
            kept++;
    }
}
