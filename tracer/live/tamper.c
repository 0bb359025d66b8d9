/* Fault injection: a call's result, its memory, its timing and a signal, as the user chose them. */
#include <errno.h>

#include "tracer/arch/numbers.h"
#include "tracer/arch/registers.h"
#include "tracer/capture/emit.h"
#include "tracer/live/tracer.h"
#include "tracer/tracee/memory.h"

struct call_count {
    enum abi abi;
    uint32_t number; /* A call through socketcall is counted apart from the direct one. */
    enum call_id call;
    uint64_t count;
};

struct tampered_task {
    ARRAY(struct call_count) counts;
    const struct tampering_rule *rule; /* For the call in progress; may be NULL. */
    uint64_t registers[MAX_ARGUMENTS];
    int64_t resume_at; /* 0 unless it is being kept waiting. */
    int signal;        /* To resume it with. */
};

void tamper_add_needs(const struct tampering *tampering, struct needs *needs)
{
    for (size_t i = 0; i < tampering->rules.count; i++) {
        for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
            for (enum call_id call = 0; call < CALL_COUNT; call++) {
                if (call_set_has(&tampering->rules.items[i].calls[abi], call) &&
                    !call_set_has(&tampering->selection->hidden_calls[abi], call)) {
                    call_set_add(&needs->calls, call);
                    call_set_add(&needs->stopped, call);
                }
            }
        }
    }
}

bool tamper_sends_signals(const struct tampering *tampering)
{
    for (size_t i = 0; i < tampering->rules.count; i++)
        if (tampering->rules.items[i].signal)
            return true;
    return false;
}

static const struct tampering_rule *find_rule(const struct tampering *tampering,
                                              const struct event *call)
{
    for (size_t i = tampering->rules.count; i-- > 0;)
        if (call_set_has(&tampering->rules.items[i].calls[call->abi], call->call))
            return call_is_selected(tampering->selection, call, NULL) ? &tampering->rules.items[i]
                                                                      : NULL;
    return NULL;
}

static uint64_t count_call(struct tampered_task *state, const struct event *call)
{
    for (size_t i = 0; i < state->counts.count; i++)
        if (state->counts.items[i].call == call->call && state->counts.items[i].abi == call->abi &&
            state->counts.items[i].number == call->number)
            return ++state->counts.items[i].count;
    ARRAY_PUSH(state->counts, (struct call_count){call->abi, call->number, call->call, 1});
    return 1;
}

static bool is_due(const struct tampering_rule *rule, uint64_t count)
{
    return count >= rule->first && (!rule->last || count <= rule->last) &&
           (count - rule->first) % rule->step == 0;
}

/* A task that only the filter makes us follow is not the user's to tamper with. */
static bool is_users_task(const struct tracer *tracer, const struct tracee *task)
{
    const struct live_options *options = tracer->options;
    if (!options->first_tasks_only || !tracer->filter.size || task->tid == tracer->tracees.root)
        return true;
    for (size_t i = 0; i < options->pids.count; i++)
        if (options->pids.items[i] == task->tid)
            return true;
    return false;
}

static bool poke(struct tracer *tracer, struct tracee *task, enum call_phase phase)
{
    const struct tampered_task *state = task->tampering;
    bool poked = false;
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        const struct buffer *data = &state->rule->pokes[phase][i];
        if (data->size && memory_write_data(task, state->registers[i], data->bytes, data->size))
            poked = true;
        else if (data->size)
            emit_warning(&tracer->capture,
                         "cannot poke process %d: argument %d of %s points to no memory", task->tid,
                         i + 1, syscall_row(task->call.event.call)->name);
    }
    task->call.event.flags |= poked ? CALL_POKED : 0;
    return poked;
}

static void skip_call(struct tracee *task, enum call_id substitute)
{
    struct event *call = &task->call.event;
    struct registers registers;
    if (!registers_get(task->tid, &registers))
        return;
    int number = substitute == CALL_UNKNOWN ? -1 : syscall_number(call->abi, substitute);
    if (number < 0)
        registers_leave_call(&registers);
    else
        registers_replace_call(&registers, number);
    call->flags |= registers_set(task->tid, &registers) ? CALL_INJECTED : 0;
}

bool tamper_on_entry(struct tracer *tracer, struct tracee *task, const struct raw_call *raw)
{
    const struct tampering *tampering = &tracer->options->tampering;
    struct event *call = &task->call.event;
    const struct tampering_rule *rule = find_rule(tampering, call);
    if (!rule || tracer->tracees.phase != TRACER_TRACING || !is_users_task(tracer, task))
        return false;
    if (!task->tampering)
        task->tampering = allocate(1, sizeof *task->tampering);
    struct tampered_task *state = task->tampering;
    if (!is_due(rule, count_call(state, call)))
        return false;

    if (tampering->warns)
        emit_warning(&tracer->capture,
                     "calls were tampered with, as --inject or --fault asked; those with "
                     "an injected result moved no data");
    state->rule = rule;
    state->signal = rule->signal;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        state->registers[i] =
            abi_is_32_bit(raw->abi) ? (uint32_t)raw->registers[i] : raw->registers[i];
    if (rule->replaces_result)
        skip_call(task, rule->substitute);
    call->flags |= rule->delays[PHASE_ENTRY] || rule->delays[PHASE_EXIT] ? CALL_DELAYED : 0;
    return poke(tracer, task, PHASE_ENTRY);
}

int64_t tamper_on_exit(struct tracer *tracer, struct tracee *task, int64_t result)
{
    struct registers registers;
    if (!task->tampering || !task->tampering->rule)
        return result;
    poke(tracer, task, PHASE_EXIT);
    if (!(task->call.event.flags & CALL_INJECTED) || !registers_get(task->tid, &registers))
        return result;
    registers_set_result(&registers, task->tampering->rule->result);
    registers_set(task->tid, &registers);
    return abi_widen_result(task->call.event.abi, task->tampering->rule->result);
}

void tamper_hide_success(struct event_builder *call)
{
    struct event *event = &call->event;
    if (!(event->flags & CALL_INJECTED) || !event_succeeded(event))
        return;
    builder_attach(call, ATTACH_WORDS, SLOT_RESULT, &event->result, sizeof event->result);
    event->result = 0;
    event->flags = (event->flags & ~(uint32_t)KNOWN_RESULT) | CALL_FRUITLESS;
}

static void release(struct tracer *tracer, struct tracee *task)
{
    int signal = task->tampering->signal;
    task->tampering->resume_at = task->tampering->signal = 0;
    stop_resume(&tracer->tracees, task, signal);
}

void tamper_resume(struct tracer *tracer, struct tracee *task, enum call_phase phase)
{
    struct tampered_task *state = task->tampering;
    if (!state || !state->rule) {
        stop_resume(&tracer->tracees, task, 0);
        return;
    }
    int64_t delay = state->rule->delays[phase];
    if (phase == PHASE_EXIT)
        state->rule = NULL;
    if (!delay || tracer->tracees.phase != TRACER_TRACING) {
        release(tracer, task);
        return;
    }
    state->resume_at = tracees_now(&tracer->tracees) + delay;
    tracer->next_timeout = MIN(tracer->next_timeout, state->resume_at);
}

void tamper_expire(struct tracer *tracer, int64_t now)
{
    MAP_FOR_EACH (entry, &tracer->tracees.tasks) {
        struct tracee *task = entry->value;
        int64_t resume_at = task->tampering ? task->tampering->resume_at : 0;
        if (resume_at && resume_at <= now)
            release(tracer, task);
        else if (resume_at)
            tracer->next_timeout = MIN(tracer->next_timeout, resume_at);
    }
}

void tamper_free_task(struct tracee *task)
{
    if (task->tampering)
        free(task->tampering->counts.items);
    free(task->tampering);
    task->tampering = NULL;
}
