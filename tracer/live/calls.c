#include "tracer/live/calls.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "tracer/fastpath/fastpath.h"
#include "tracer/live/attach_filter.h"
#include "tracer/live/capture.h"
#include "tracer/live/decode.h"
#include "tracer/live/descriptors.h"
#include "tracer/live/emit.h"
#include "tracer/live/filter.h"
#include "tracer/live/registers.h"
#include "tracer/live/spawn.h"
#include "tracer/live/waits.h"
#include "tracer/live/watch.h"
#include "tracer/probe/probes.h"

static bool is_wanted(const struct tracer *tracer, const struct event *call)
{
    if (tracer->phase == TRACER_STARTING && syscall_row(call->call)->operation != OP_EXEC)
        return false;
    return call_set_has(&tracer->needs.calls, call->call) || call_is_modelled(tracer, call);
}

/* With no tracer, the program's own SECCOMP_RET_TRACE fails the call. */
static void refuse_call(const struct task *task)
{
    struct registers registers;
    if (!registers_get(task->tid, &registers))
        return;
    registers_leave_call(&registers);
    registers_set_result(&registers, -ENOSYS);
    registers_set(task->tid, &registers);
}

static void begin_wanted_call(struct tracer *tracer, struct task *task, const struct stop *stop)
{
    struct event *call = &task->call.event;
    struct stopped_task source = {tracer, task};
    struct memory_reader memory = capture_reader(&source);
    memory.stack_pointer = stop->stack_pointer;
    task->system_time_on_entry = stop->system_time;
    capture_entry(tracer, task, &memory);
    if (call_is_modelled(tracer, call))
        descriptors_before_call(tracer, task);
    if (call_set_has(&tracer->needs.stacks, call->call))
        call->stack = capture_stack(tracer, task);

    int64_t now = tracer_now(tracer);
    task->awaiting_exit = true;
    stop_resume(tracer, task, 0);
    emit_open_call(tracer, task, now);
}

/* Returns whether the stop is dealt with, short of resuming. */
static bool is_no_new_call(struct tracer *tracer, struct task *task, const struct stop *stop)
{
    if (stop->kind == STOP_FILTER && stop->filter_data != FILTER_TAG)
        refuse_call(task);
    else if (stop->kind == STOP_FILTER)
        task->filtered = true;

    /* A task that stops on every call has had the entry stop of this one already. */
    if (stop->kind == STOP_FILTER && task->awaiting_exit)
        return true;
    waits_on_entry(task, stop);
    if (fastpath_is_stub(task, stop->call.ip)) {
        if (stop->kind == STOP_FILTER)
            fastpath_evict(tracer, task);
        return true;
    }
    return tracer->phase == TRACER_DETACHING;
}

void calls_on_entry(struct tracer *tracer, struct task *task, const struct stop *stop)
{
    if (is_no_new_call(tracer, task, stop)) {
        stop_resume(tracer, task, 0);
        return;
    }
    calls_abandon(tracer, task, 0);
    struct event *call = decode_call(task, &stop->call);

    enum injection_outcome injected = attach_filter_on_entry(tracer, task, stop);
    if (injected == INJECTION_NONE && stop->kind == STOP_FILTER)
        injected = fastpath_on_entry(tracer, task);
    if (injected == INJECTION_REWOUND)
        stop_resume(tracer, task, 0);
    if (injected != INJECTION_NONE)
        return;

    task->awaiting_exit = stop->kind == STOP_ENTRY;
    if (syscall_row(call->call)->operation == OP_SPAWN)
        spawn_on_entry(tracer, task);
    watch_entry(tracer, task);
    probes_on_entry(tracer, task);
    if (is_wanted(tracer, call)) {
        begin_wanted_call(tracer, task, stop);
        return;
    }
    call->time = tracer_now(tracer);
    stop_resume(tracer, task, 0);
}

/* A call that the program's filter traps is not run, and "returns" its own number. */
static bool was_trapped(const struct task *task, int64_t result)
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

static void complete(struct tracer *tracer, struct task *task, int64_t result, int64_t now)
{
    struct stopped_task source = {tracer, task};
    struct memory_reader memory = capture_reader(&source);
    call_set_result(&task->call.event, decode_result(task, result), now);
    capture_exit(tracer, task, &memory, NULL);
    fastpath_catch_up(tracer, &task->call.event);
    if (call_is_modelled(tracer, &task->call.event))
        descriptors_after_call(tracer, task);
}

/* The kernel's figure is the whole process's, so other threads' time can be in it. */
static void attach_cpu_time(struct task *task, const struct stop *stop)
{
    int64_t time = stop->system_time - task->system_time_on_entry;
    time = time < 0 ? 0 : time < task->call.event.duration ? time : task->call.event.duration;
    builder_attach(&task->call, ATTACH_WORDS, SLOT_SUBJECT, &time, sizeof time);
}

void calls_on_exit(struct tracer *tracer, struct task *task, const struct stop *stop)
{
    bool in_stub = fastpath_is_stub(task, stop->call.ip);
    bool wanted = task->call_open && !in_stub;
    bool cut_short = tracer->phase == TRACER_DETACHING &&
                     (result_is_restart(stop->result) || stop->result == -EINTR);
    if (wanted && !cut_short) {
        complete(tracer, task, was_trapped(task, stop->result) ? -ENOSYS : stop->result,
                 stop->time);
        if (tracer->needs.cpu_times)
            attach_cpu_time(task, stop);
    }
    if (task->awaiting_exit) {
        spawn_on_exit(tracer, task);
        watch_exit(task, stop->result);
    }
    waits_on_exit(tracer, task, stop->result);
    task->awaiting_exit = false;

    /* The task runs while the sinks work, unless they share its terminal or a probe needs it. */
    bool resume_first = !tracer->probes && !tracer->needs.in_step;
    if (resume_first)
        stop_resume(tracer, task, 0);
    if (wanted && !cut_short)
        emit_close_call(tracer, task);
    if (tracer->probes)
        probes_on_exit(tracer, task, stop);
    if (!resume_first)
        stop_resume(tracer, task, 0);
}

void calls_finish(struct tracer *tracer, struct task *task, int64_t result)
{
    complete(tracer, task, result, tracer_now(tracer));
    emit_close_call(tracer, task);
}

void calls_abandon(struct tracer *tracer, struct task *task, uint32_t why)
{
    if (!task->call_open)
        return;
    descriptors_end_call(task);
    task->call.event.flags |= why;
    emit_close_call(tracer, task);
}
