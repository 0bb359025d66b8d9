/* The stops at a call's entry and exit. Each of the handlers resumes the task. */
#include <errno.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "tracer/arch/registers.h"
#include "tracer/capture/capture.h"
#include "tracer/capture/decode.h"
#include "tracer/capture/descriptors.h"
#include "tracer/capture/emit.h"
#include "tracer/capture/network.h"
#include "tracer/capture/process_names.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"
#include "tracer/stack/stacks.h"

static bool is_wanted(const struct tracer *tracer, const struct event *call)
{
    if (tracer->tracees.phase == TRACER_STARTING && syscall_row(call->call)->operation != OP_EXEC)
        return false;
    return call_set_has(&tracer->capture.needs.calls, call->call) ||
           call_is_modelled(&tracer->capture, call);
}

static bool uses_queue(const struct tracer *tracer, const struct tracee *task)
{
    return tracer->async && tracer->tracees.phase == TRACER_TRACING &&
           is_queue_call(task->call.event.call);
}

/* With no tracer, the program's own SECCOMP_RET_TRACE fails the call. */
static void refuse_call(const struct tracee *task)
{
    struct registers registers;
    if (!registers_get(task->tid, &registers))
        return;
    registers_leave_call(&registers);
    registers_set_result(&registers, -ENOSYS);
    registers_set(task->tid, &registers);
}

uint32_t take_stack(struct tracer *tracer, struct tracee *task)
{
    bool wanted = tracer->stacks_asked_for && tracer->tracees.phase == TRACER_TRACING;
    return wanted ? stacks_take(tracer->stacks, task, NULL) : 0;
}

static void begin_wanted_call(struct tracer *tracer, struct tracee *task, const struct stop *stop)
{
    struct event *call = &task->call.event;
    struct stopped_task source = {&tracer->capture, task};
    struct memory_reader memory = capture_reader(&source);
    memory.stack_pointer = stop->stack_pointer;
    task->system_time_on_entry = stop->system_time;
    capture_entry(&tracer->capture, task, &memory);
    if (tamper_on_entry(tracer, task, &stop->call)) {
        builder_detach_all(&task->call);
        capture_entry(&tracer->capture, task, &memory);
    }
    if (call_set_has(&tracer->capture.needs.registers, call->call))
        builder_attach(&task->call, ATTACH_REGISTERS, SLOT_SUBJECT, stop->call.registers,
                       sizeof stop->call.registers);
    if (call_is_modelled(&tracer->capture, call))
        descriptors_before_call(&tracer->capture, task);
    fastpath_check_table(tracer->fastpath, task);
    if (!call->stack && call_set_has(&tracer->capture.needs.stacks, call->call))
        call->stack = take_stack(tracer, task);

    int64_t now = tracees_now(&tracer->tracees);
    task->awaiting_exit = true;
    tamper_resume(tracer, task, PHASE_ENTRY);
    emit_open_call(&tracer->capture, task, now);
}

/* Returns whether the stop is dealt with, short of resuming. */
static bool is_no_new_call(struct tracer *tracer, struct tracee *task, const struct stop *stop)
{
    bool cancelled = task->call_cancelled && (int)stop->call.number == -1;
    task->call_cancelled = false;
    if (cancelled)
        return true;
    if (stop->kind == STOP_FILTER && stop->filter_data != FILTER_TAG)
        refuse_call(task);
    else if (stop->kind == STOP_FILTER)
        task->filtered = true;

    /* A task that stops on every call has had the entry stop of this one already. */
    if (stop->kind == STOP_FILTER && task->awaiting_exit)
        return true;
    restart_on_entry(task, stop);
    if (fastpath_is_stub(task, stop->call.ip)) {
        if (stop->kind == STOP_FILTER)
            fastpath_evict(tracer->fastpath, task);
        return true;
    }
    return tracer->tracees.phase == TRACER_DETACHING;
}

void calls_on_entry(struct tracer *tracer, struct tracee *task, const struct stop *stop)
{
    if (is_no_new_call(tracer, task, stop)) {
        stop_resume(&tracer->tracees, task, 0);
        return;
    }
    emit_abandon_call(&tracer->capture, task, 0);
    struct raw_call raw = stop->call;
    fastpath_locate_call(task, &raw);
    struct event *call = decode_call(task, &raw);
    call_count_if_wanted(&tracer->capture, call);

    enum remote_outcome outcome = attach_filter_on_entry(tracer, task, stop);
    if (outcome == REMOTE_UNTOUCHED)
        outcome = watch_before_call(tracer, task);
    if (outcome == REMOTE_UNTOUCHED &&
        (stop->kind == STOP_FILTER ? stop->filter_data == FILTER_TAG : task->filtered))
        outcome = fastpath_on_entry(tracer->fastpath, task, stop->kind);
    if (outcome == REMOTE_REWOUND)
        stop_resume(&tracer->tracees, task, 0);
    if (outcome != REMOTE_UNTOUCHED)
        return;

    task->awaiting_exit = stop->kind == STOP_ENTRY;
    if (syscall_row(call->call)->operation == OP_SPAWN)
        spawn_on_entry(tracer, task);
    if (uses_queue(tracer, task)) {
        async_on_entry(tracer->async, task);
        fastpath_publish_queues(tracer->fastpath, task, false);
        task->awaiting_exit = true;
    }
    task->awaiting_exit |= network_asks_for_error(&tracer->capture, call);
    pages_on_entry(task);
    watch_entry(tracer, task);
    probes_on_entry(tracer->probes, task);
    if (is_wanted(tracer, call)) {
        begin_wanted_call(tracer, task, stop);
        return;
    }
    call->time = tracees_now(&tracer->tracees);
    stop_resume(&tracer->tracees, task, 0);
}

/* A call that the program's filter traps is not run, and "returns" its own number. */
static bool was_trapped(const struct tracee *task, int64_t result)
{
    siginfo_t pending[8];
    struct __ptrace_peeksiginfo_args range = {.nr = COUNT_OF(pending)};
    if (result != task->call.event.number || (task->filtered && !task->process->filter_hidden))
        return false;
    long count = ptrace(PTRACE_PEEKSIGINFO, task->tid, &range, pending);
    for (long i = 0; i < count; i++)
        if (pending[i].si_signo == SIGSYS && pending[i].si_code > 0)
            return true;
    return false;
}

static void complete(struct tracer *tracer, struct tracee *task, int64_t result, int64_t now)
{
    struct stopped_task source = {&tracer->capture, task};
    struct memory_reader memory = capture_reader(&source);
    struct event *call = &task->call.event;
    call_set_result(
        call, call_unpack_result(task->tid, call->abi, call->number, call->call, result), now);
    capture_exit(&tracer->capture, task, &memory, NULL);
    tamper_hide_success(&task->call);
    fastpath_catch_up(tracer->fastpath, &task->call.event);
    if (call_is_modelled(&tracer->capture, &task->call.event))
        descriptors_after_call(task);
    pages_note_call(tracer->pages, task);
    fastpath_check_table(tracer->fastpath, task);
}

/* The kernel's figure is the whole process's, so other threads' time can be in it. */
static void attach_cpu_time(struct tracee *task, const struct stop *stop)
{
    int64_t time = stop->system_time - task->system_time_on_entry;
    time = time < 0 ? 0 : time < task->call.event.duration ? time : task->call.event.duration;
    builder_attach(&task->call, ATTACH_WORDS, SLOT_SUBJECT, &time, sizeof time);
}

static bool renames_task(const struct event *call)
{
    return syscall_row(call->call)->operation == OP_EXEC ||
           (call->call == CALL_prctl && call->args[0] == PR_SET_NAME);
}

void calls_on_exit(struct tracer *tracer, struct tracee *task, const struct stop *stop)
{
    bool in_stub = fastpath_is_stub(task, stop->call.ip);
    bool wanted = task->call_open && !in_stub;
    bool left_queue = task->awaiting_exit && !in_stub && uses_queue(tracer, task);
    bool cut_short = tracer->tracees.phase == TRACER_DETACHING &&
                     (result_is_restart(stop->result) || stop->result == -EINTR);
    bool skipped = wanted && (task->call.event.flags & CALL_INJECTED);
    int64_t result = tamper_on_exit(tracer, task, stop->result);
    int64_t true_result = skipped ? -ENOSYS : result;
    if (wanted && !cut_short) {
        complete(tracer, task, !skipped && was_trapped(task, result) ? -ENOSYS : result,
                 stop->time);
        if (tracer->capture.needs.cpu_times)
            attach_cpu_time(task, stop);
    }
    if (task->awaiting_exit) {
        spawn_on_exit(tracer, task);
        fastpath_on_exit(tracer->fastpath, task, true_result);
        if (!true_result && network_asks_for_error(&tracer->capture, &task->call.event))
            network_send_error(&tracer->capture, task);
        if (task->mapping.follows)
            pages_on_exit(tracer->pages, task, true_result);
    }
    restart_on_exit(tracer, task, stop->result);
    task->awaiting_exit = false;

    /* The task runs while the sinks work, unless they share its terminal or it is still needed. */
    bool resume_first = !tracer->probes && !left_queue && !tracer->capture.needs.in_step;
    if (resume_first)
        tamper_resume(tracer, task, PHASE_EXIT);
    if (wanted && !cut_short)
        emit_close_call(&tracer->capture, task);
    if (wanted && tracer->capture.needs.process_ids && renames_task(&task->call.event))
        send_task_name(&tracer->capture, task);
    if (left_queue) {
        async_on_exit(tracer->async, task, true_result);
        fastpath_publish_queues(tracer->fastpath, task, false);
    }
    if (tracer->probes)
        probes_on_exit(tracer->probes, task, stop);
    if (!resume_first)
        tamper_resume(tracer, task, PHASE_EXIT);
}

void calls_finish(struct tracer *tracer, struct tracee *task, int64_t result)
{
    task->awaiting_exit = false;
    if (!task->call_open)
        return;
    complete(tracer, task, result, tracees_now(&tracer->tracees));
    emit_close_call(&tracer->capture, task);
}

bool calls_can_finish_early(const struct tracer *tracer, const struct tracee *task)
{
    return !tracer->probes && task->filtered &&
           !call_set_has(&tracer->capture.needs.calls, task->call.event.call);
}
