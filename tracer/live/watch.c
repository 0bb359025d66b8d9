/* Calls that matter to the tracer itself, whether or not any output wants them. */
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/capture/emit.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/sample/sampler.h"
#include "tracer/sample/usage.h"
#include "tracer/stack/stacks.h"
#include "tracer/tracee/memory.h"

/*
 * Most answers of the program's filter outrank ours. Such a call does not run, so the analysis
 * loses nothing, unless a listener lets it go on.
 */
static void on_own_filter(struct tracer *tracer, struct tracee *task, uint64_t program,
                          uint64_t flags)
{
    if (!program) /* Only a test of what the kernel supports. */
        return;
    task->process->sandboxed = true;
    fastpath_on_filter(tracer->fastpath, task, program);
    if (call_set_count(&tracer->capture.needs.calls) ||
        (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER)) {
        task->process->filter_hidden = true;
        fastpath_shut_down(tracer->fastpath, task);
    }
}

static void on_strict_mode(struct tracer *tracer, const struct tracee *task)
{
    if (task->filtered)
        emit_warning(&tracer->capture,
                     "process %d asked for seccomp's strict mode, which fails under a filter; use "
                     "--no-seccomp",
                     task->process->pid);
}

/* The children of such a process would be out of reach, and could not be taken out of the stub. */
static void on_hiding(struct tracer *tracer, struct tracee *task)
{
    if (tracer->may_trace_any)
        return;
    memory_keep_open(task);
    fastpath_shut_down(tracer->fastpath, task);
}

/* A process that takes another id stops being dumpable. */
static bool takes_another_id(const struct event *call)
{
    const struct syscall *row = syscall_row(call->call);
    uint32_t own = strstr(row->name, "uid") ? geteuid() : getegid();
    for (int slot = 0; slot < row->argument_count; slot++)
        if ((uint32_t)call->args[slot] != own && (uint32_t)call->args[slot] != UINT32_MAX)
            return true;
    return false;
}

bool sets_ids(enum call_id call)
{
    const struct syscall *row = syscall_row(call);
    return row->classes & CLASS_CREDS && strncmp(row->name, "set", 3) == 0 &&
           strstr(row->name, "id");
}

/* Each of these would break the stub, and lasts until the next exec or beyond. */
static void on_restriction(struct tracer *tracer, struct tracee *task, bool outlasts_exec)
{
    task->process->sandboxed = true;
    task->process->forbids_setup |= outlasts_exec;
    fastpath_shut_down(tracer->fastpath, task);
}

static void on_prctl(struct tracer *tracer, struct tracee *task, const uint64_t *args)
{
    if (args[0] == PR_SET_SECCOMP && args[1] == SECCOMP_MODE_FILTER)
        on_own_filter(tracer, task, args[2], 0);
    else if (args[0] == PR_SET_SECCOMP && args[1] == SECCOMP_MODE_STRICT)
        on_strict_mode(tracer, task);
    else if (args[0] == PR_SET_TSC || args[0] == PR_SET_SYSCALL_USER_DISPATCH)
        on_restriction(tracer, task, args[0] == PR_SET_TSC);
    else if (args[0] == PR_SET_DUMPABLE && args[1] == 0)
        on_hiding(tracer, task);
}

static void on_mapping_call(struct tracee *task)
{
    const struct event *call = &task->call.event;
    enum operation operation = syscall_row(call->call)->operation;

    task->awaiting_exit |=
        task->space->stack ||
        (task->space->fast && operation != OP_UNMAP &&
         !(operation == OP_MAP && event_value(call, ROLE_FLAGS, 0) & MAP_ANONYMOUS));
}

enum remote_outcome watch_before_call(struct tracer *tracer, struct tracee *task)
{
    const struct event *call = &task->call.event;
    bool queue_ends = task->space->async && async_before_call(tracer->async, task);
    fastpath_publish_queues(tracer->fastpath, task, queue_ends);
    if (queue_ends && tracer->sampler) /* Its workers may go with it. */
        usage_send(tracer->capture.consumer, task, usage_open_storage(task),
                   tracees_now(&tracer->tracees));
    if (syscall_row(call->call)->operation == OP_UNMAP && tracer->sampler &&
        tracer->tracees.phase == TRACER_TRACING)
        sampler_before_unmap(tracer->sampler, task->process->pid, call->args[0], call->args[1],
                             tracees_now(&tracer->tracees));
    return pages_before_call(tracer->pages, task);
}

void watch_entry(struct tracer *tracer, struct tracee *task)
{
    const struct event *call = &task->call.event;
    const uint64_t *args = call->args;
    if (tracer->tracees.phase == TRACER_STARTING)
        return;
    if (is_mapping_call(call->call))
        on_mapping_call(task);
    else if (call->call == CALL_seccomp && args[0] == SECCOMP_SET_MODE_FILTER)
        on_own_filter(tracer, task, args[2], args[1]);
    else if (call->call == CALL_seccomp && args[0] == SECCOMP_SET_MODE_STRICT && args[1] == 0)
        on_strict_mode(tracer, task);
    else if (call->call == CALL_prctl)
        on_prctl(tracer, task, args);
    else if (call->call == CALL_chroot)
        fastpath_on_chroot(tracer->fastpath, task);
    else if (call->call == CALL_arch_prctl && args[0] == REQUEST_SHADOW_STACK)
        fastpath_shut_down(tracer->fastpath, task);
    else if (sets_ids(call->call) && takes_another_id(call))
        on_hiding(tracer, task);
}
