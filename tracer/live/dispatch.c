#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tracer/arch/registers.h"
#include "tracer/capture/capture.h"
#include "tracer/capture/emit.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"

static void on_signal(struct tracer *tracer, struct tracee *task, int signal, int64_t now)
{
    siginfo_t info;
    struct registers registers;
    /* A task that was killed in this stop has moved on to its exit stop, which is reported next. */
    if (ptrace(PTRACE_GETSIGINFO, task->tid, NULL, &info) != 0 ||
        info.si_code == (PTRACE_EVENT_EXIT << 8 | SIGTRAP)) {
        task->stopped = false;
        return;
    }
    if (probes_on_signal(tracer->probes, task, &info, now))
        return;
    if (fastpath_absorb_signal(tracer->fastpath, task, &info)) {
        stop_resume(&tracer->tracees, task, 0);
        return;
    }
    fastpath_evict(tracer->fastpath, task);
    restart_on_wake(tracer, task, signal);
    uint32_t stack = take_stack(tracer, task);
    bool located = registers_get(task->tid, &registers);
    if (!tracer->capture.needs.process_ids) /* Otherwise it could reap the sender too soon. */
        stop_resume(&tracer->tracees, task, signal);

    struct event *event = emit_begin(&tracer->capture, EVENT_SIGNAL, task);
    event->signal.number = signal;
    event->stack = stack;
    event->ip = located ? registers_ip(&registers) : 0;
    event->flags |= located ? KNOWN_IP : 0;
    builder_attach(&tracer->capture.scratch, ATTACH_MEMORY_IN, SLOT_SUBJECT, &info, sizeof info);
    if (tracer->capture.needs.process_ids) {
        struct stopped_task source = {&tracer->capture, task};
        struct memory_reader memory = capture_reader(&source);
        contents_capture_signal(&tracer->capture.scratch, &memory, &tracer->capture.needs);
        stop_resume(&tracer->tracees, task, signal);
    }
    emit_send(&tracer->capture);
}

static void on_group_stop(struct tracer *tracer, struct tracee *task, int signal)
{
    fastpath_evict(tracer->fastpath, task);
    restart_on_group_stop(task);
    if (!task->listening) {
        struct event *event = emit_begin(&tracer->capture, EVENT_SIGNAL, task);
        event->signal.number = signal;
        event->signal.group_stop = true;
        emit_send(&tracer->capture);
    }
    stop_listen(&tracer->tracees, task);
    if (task->process->pid == tracer->tracees.root)
        signals_mirror_stop(&tracer->signals, true);
}

static void on_trap(struct tracer *tracer, struct tracee *task)
{
    if (task->listening && task->process->pid == tracer->tracees.root)
        signals_mirror_stop(&tracer->signals, false);
    fastpath_evict(tracer->fastpath, task);
    restart_on_wake(tracer, task, 0);
    probes_on_interrupt(tracer->probes, task);
    stop_resume(&tracer->tracees, task, 0);
}

static void handle(struct tracer *tracer, struct tracee *task, struct wait_report report,
                   int64_t now)
{
    struct stop stop;
    stop_classify(task->tid, report.status, &stop);
    stop.time = now;
    stop.system_time = report.system_time;
    task->stopped = true;
    task->usage.stops++;
    task->usage.stopped_at =
        MIN(now, MAX(report.not_before + tracer->tracees.clock_origin, task->usage.resumed_at));
    if (task->newborn)
        spawn_on_first_stop(tracer, task);

    switch (stop.kind) {
    case STOP_GONE:
        lifecycle_on_gone(tracer, task, report);
        return;
    case STOP_DYING:
        task->stopped = false; /* Its exit stop or its death is reported next. */
        return;
    case STOP_ENTRY:
    case STOP_FILTER:
        calls_on_entry(tracer, task, &stop);
        break;
    case STOP_EXIT:
        calls_on_exit(tracer, task, &stop);
        break;
    case STOP_SPAWN:
        spawn_on_event(tracer, task, stop.other_tid);
        stop_resume(&tracer->tracees, task, 0);
        break;
    case STOP_EXEC:
        if (tracer->options->detach_on_exec && tracer->tracees.phase == TRACER_TRACING) {
            lifecycle_leave_at_exec(tracer, task, stop.other_tid);
            return;
        }
        task = lifecycle_on_exec(tracer, task, stop.other_tid);
        break;
    case STOP_EXITING:
        lifecycle_on_exiting(tracer, task);
        break;
    case STOP_SIGNAL:
        on_signal(tracer, task, stop.signal, now);
        break;
    case STOP_GROUP:
        on_group_stop(tracer, task, stop.signal);
        break;
    case STOP_TRAP:
        on_trap(tracer, task);
        break;
    }
    if (task->stopped && tracer->tracees.phase == TRACER_DETACHING)
        lifecycle_on_detached(tracer, task);
}

int64_t dispatch_stop(struct tracer *tracer, struct wait_report report)
{
    int64_t now = tracees_now(&tracer->tracees);
    struct tracee *task = task_by_tid(&tracer->tracees, report.tid);
    tracer->tracees.stops += WIFSTOPPED(report.status);
    fastpath_drain(tracer->fastpath, task);
    pages_drain(tracer->pages);
    if (task && (!task->held || !WIFSTOPPED(report.status)))
        handle(tracer, task, report, now);
    else if (WIFSTOPPED(report.status))
        spawn_hold(tracer, report.tid, report.status);

    spawn_adopt_orphans(tracer);
    return now;
}
