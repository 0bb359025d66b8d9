/* Calls that matter to the tracer itself, whether or not any output wants them. */
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tracer/capture/emit.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/sample/sampler.h"
#include "tracer/stack/stacks.h"
#include "tracer/tracee/memory.h"

static void on_sandbox(struct tracer *tracer, struct tracee *task)
{
    task->process->sandboxed = true;
    fastpath_shut_down(tracer->fastpath, task);
}

/*
 * Most answers of the program's filter outrank ours. Such a call does not run, so the analysis
 * loses nothing, unless a listener lets it go on.
 */
static void on_own_filter(struct tracer *tracer, struct tracee *task, uint64_t program,
                          uint64_t flags)
{
    if (!program) /* Only a test of what the kernel supports. */
        return;
    on_sandbox(tracer, task);
    if (call_set_count(&tracer->capture.needs.calls) || (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER))
        task->process->filter_hidden = true;
}

static void on_strict_mode(struct tracer *tracer, const struct tracee *task)
{
    if (task->filtered)
        emit_warning(&tracer->capture,
                     "process %d asked for seccomp's strict mode, which fails under a filter; use "
                     "--no-seccomp",
                     task->process->pid);
}

/* Without root, the children of such a process are out of reach, and could not be unpatched. */
static void on_hiding(struct tracer *tracer, struct tracee *task)
{
    memory_open(task);
    if (geteuid() != 0)
        fastpath_shut_down(tracer->fastpath, task);
}

static void on_prctl(struct tracer *tracer, struct tracee *task, const uint64_t *args)
{
    if (args[0] == PR_SET_SECCOMP && args[1] == SECCOMP_MODE_FILTER)
        on_own_filter(tracer, task, args[2], 0);
    else if (args[0] == PR_SET_SECCOMP && args[1] == SECCOMP_MODE_STRICT)
        on_strict_mode(tracer, task);
    else if (args[0] == PR_SET_TSC || args[0] == PR_SET_SYSCALL_USER_DISPATCH)
        on_sandbox(tracer, task);
    else if (args[0] == PR_SET_DUMPABLE && args[1] == 0)
        on_hiding(tracer, task);
}

static void on_mapping_call(struct tracer *tracer, struct tracee *task)
{
    const struct event *call = &task->call.event;
    enum operation operation = syscall_row(call->call)->operation;
    int64_t flags = event_value(call, ROLE_FLAGS, 0);
    if (operation != OP_MAP || (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)))
        fastpath_vacate(tracer->fastpath, task, call->args[0], call->args[1]);
    if (operation == OP_REMAP && (flags & MREMAP_FIXED))
        fastpath_vacate(tracer->fastpath, task, call->args[4], call->args[2]);
    if (operation == OP_UNMAP && tracer->sampler)
        sampler_before_unmap(tracer->sampler, task->process->pid, call->args[0], call->args[1],
                             tracees_now(&tracer->tracees));
    task->awaiting_exit |= task->space->stack != NULL;
}

void watch_entry(struct tracer *tracer, struct tracee *task)
{
    const struct event *call = &task->call.event;
    const uint64_t *args = call->args;
    if (tracer->tracees.phase == TRACER_STARTING)
        return;
    if (is_mapping_call(call->call))
        on_mapping_call(tracer, task);
    else if (call->call == CALL_seccomp && args[0] == SECCOMP_SET_MODE_FILTER)
        on_own_filter(tracer, task, args[2], args[1]);
    else if (call->call == CALL_seccomp && args[0] == SECCOMP_SET_MODE_STRICT && args[1] == 0)
        on_strict_mode(tracer, task);
    else if (call->call == CALL_prctl)
        on_prctl(tracer, task, args);
    else if (call->call == CALL_chroot)
        fastpath_shut_down(tracer->fastpath, task);
    else if (call->call == CALL_arch_prctl)
        fastpath_on_arch_prctl(tracer->fastpath, task);
    else if ((call->call == CALL_mprotect || call->call == CALL_pkey_mprotect) &&
             (args[2] & PROT_WRITE))
        fastpath_vacate(tracer->fastpath, task, args[0], args[1]);
}

void watch_exit(struct tracee *task, int64_t result)
{
    const struct event *call = &task->call.event;
    if (!task->space->stack || !is_mapping_call(call->call) || result_is_error(result))
        return;
    enum operation operation = syscall_row(call->call)->operation;
    if (operation != OP_MAP)
        stack_space_changed(task->space->stack, call->args[0], call->args[1]);
    if (operation != OP_UNMAP)
        stack_space_changed(task->space->stack, (uint64_t)result,
                            call->args[operation == OP_MAP ? 1 : 2]);
}
