/* The exec and the end of a task. */
#include <errno.h>
#include <sys/ptrace.h>

#include "tracer/arch/registers.h"
#include "tracer/capture/capture.h"
#include "tracer/capture/descriptors.h"
#include "tracer/capture/emit.h"
#include "tracer/capture/image.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"
#include "tracer/sample/sampler.h"
#include "tracer/sample/usage.h"

void lifecycle_send_start(struct tracer *tracer, int64_t began)
{
    struct buffer command = {0};
    for (char *const *word = tracer->options->command; *word; word++)
        buffer_add(&command, *word, strlen(*word) + (word[1] != NULL));
    tracer->tracees.phase = TRACER_TRACING;
    emit_start(&tracer->capture, SOURCE_LAUNCH, &command, began);
    buffer_free(&command);
}

/* Nothing was sent while the child was still stctrace, so a command that fails leaves no output. */
static void start_trace(struct tracer *tracer, struct tracee *root)
{
    int64_t began = root->call_open ? root->call.event.time : tracees_now(&tracer->tracees);
    lifecycle_send_start(tracer, began);
    spawn_send_first_task(tracer, root, began);
    pages_add_root(tracer->pages, root);
    if (root->call_open)
        emit_open_call(&tracer->capture, root, began);
    if (tracer->sampler)
        sampler_add(tracer->sampler, root->tid, began);
    if (tracer->options->pids.count)
        attach_all(tracer, &(struct failure){0});
}

/* The old leader gets no wait status: the thread that called exec takes over its id. */
struct tracee *lifecycle_replace_leader(struct tracer *tracer, struct tracee *leader,
                                        struct tracee *thread)
{
    pid_t pid = leader->tid;
    emit_abandon_call(&tracer->capture, leader, 0);
    emit_announce(&tracer->capture);
    task_free(tracer, leader);
    map_remove(&tracer->tracees.tasks, (uint64_t)thread->tid);
    map_put(&tracer->tracees.tasks, (uint64_t)pid, thread);
    thread->tid = thread->call.event.tid = pid;
    thread->stopped = true;
    return thread;
}

static bool is_last_in_space(const struct tracee *task)
{
    SPACE_FOR_EACH (other, task->space)
        if (other != task && !other->exiting && !other->departed)
            return false;
    return true;
}

static void end_space(struct tracer *tracer, struct tracee *task)
{
    async_end_space(tracer->async, task, true);
    if (!task->space->is_ending)
        pages_end_space(tracer->pages, task);
    task->space->is_ending = true;
}

struct tracee *lifecycle_on_exec(struct tracer *tracer, struct tracee *leader, pid_t former_tid)
{
    struct tracee *task = task_by_tid(&tracer->tracees, former_tid);
    if (task && task != leader)
        task = lifecycle_replace_leader(tracer, leader, task);
    else
        task = leader;
    if (tracer->tracees.phase == TRACER_STARTING)
        start_trace(tracer, task);

    if (is_last_in_space(task))
        async_end_space(tracer->async, task, false);
    task_replace_space(tracer, task);
    /* The new program can do nothing that matters here before its next stop. */
    bool runs_meanwhile = calls_can_finish_early(tracer, task) && !tracer->stacks_asked_for &&
                          tracer->capture.needs.analysed_calls;
    descriptors_after_exec(task);
    if (runs_meanwhile) {
        task->awaiting_exit = false;
        stop_resume(&tracer->tracees, task, 0);
    }

    emit_begin(&tracer->capture, EVENT_EXEC, task)->exec.former_tid = former_tid;
    image_attach_command(&tracer->capture.scratch, task->tid);
    image_attach_link(&tracer->capture.scratch, SLOT_EXECUTABLE, task->tid, "exe");
    emit_send(&tracer->capture);
    if (tracer->capture.needs.analysed_calls)
        image_send_mappings(&tracer->capture, task, false);
    image_check_privileges(&tracer->capture, task);
    probes_on_exec(tracer->probes, task);
    /* The command's own exec has no caller to show, so show where the program starts. */
    if (!task->call.event.stack &&
        call_set_has(&tracer->capture.needs.stacks, task->call.event.call))
        task->call.event.stack = take_stack(tracer, task);
    if (calls_can_finish_early(tracer, task))
        calls_finish(tracer, task, 0);
    if (!runs_meanwhile)
        stop_resume(&tracer->tracees, task, 0);
    return task;
}

void lifecycle_leave_at_exec(struct tracer *tracer, struct tracee *leader, pid_t former_tid)
{
    struct tracee *task = task_by_tid(&tracer->tracees, former_tid);
    if (task && task != leader) {
        leader = lifecycle_replace_leader(tracer, leader, task);
        emit_begin(&tracer->capture, EVENT_EXEC, leader)->exec.former_tid = former_tid;
        emit_send(&tracer->capture);
    }
    pid_t tid = leader->tid;
    lifecycle_on_detached(tracer, leader);
    ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

/* A killed task skips the exit stop of its last call, but its registers still tell the result. */
static void settle_last_call(struct tracer *tracer, struct tracee *task)
{
    const struct event *call = &task->call.event;
    struct registers registers;
    if (!task->call_open || syscall_row(call->call)->result == RESULT_NEVER ||
        !registers_get(task->tid, &registers))
        return;
    int64_t result = abi_widen_result(call->abi, registers_result(&registers));
    if (result != -ENOSYS && result != -EINTR && !result_is_restart(result))
        calls_finish(tracer, task, result);
    else
        emit_abandon_call(&tracer->capture, task, CALL_FRUITLESS);
}

static void take_last_sample(struct tracer *tracer, struct tracee *task)
{
    if (!tracer->sampler || tracer->tracees.phase == TRACER_STARTING || task->exiting)
        return;
    if (task->process->running_threads == 1)
        sampler_sample_now(tracer->sampler, task->process->pid, task->tid,
                           tracees_now(&tracer->tracees));
    else
        sampler_thread_ends(tracer->sampler, task->process->pid, task->tid);
}

void lifecycle_on_exiting(struct tracer *tracer, struct tracee *task)
{
    bool measured = tracer->sampler && tracer->tracees.phase != TRACER_STARTING;
    int io_fd = measured ? usage_open_storage(task) : -1;
    take_last_sample(tracer, task);
    tamper_free_task(task);
    task->process->running_threads -= !task->exiting;
    task->exiting = true;
    fastpath_evict(tracer->fastpath, task);
    settle_last_call(tracer, task);
    emit_abandon_call(&tracer->capture, task, 0);
    if (is_last_in_space(task))
        end_space(tracer, task);
    fastpath_revoke_lane(tracer->fastpath, task);
    stop_resume(&tracer->tracees, task, 0);
    if (measured)
        usage_send(tracer->capture.consumer, task, io_fd, tracees_now(&tracer->tracees));
}

void lifecycle_on_root_gone(struct tracer *tracer, int status)
{
    tracer->tracees.root = 0;
    tracer->tracees.root_status = status;
    signals_mirror_stop(&tracer->signals, false);
}

void lifecycle_on_gone(struct tracer *tracer, struct tracee *task, struct wait_report report)
{
    int status = report.status;
    if (!task->held) {
        emit_abandon_call(&tracer->capture, task, 0);
        struct event *event = emit_begin(&tracer->capture, EVENT_EXIT, task);
        event->exit.wait_status = status;
        event->time =
            MAX(report.asked_at + tracer->tracees.clock_origin, tracer->capture.latest_time);
        emit_send(&tracer->capture);
    }
    if (task->tid == tracer->tracees.root)
        lifecycle_on_root_gone(tracer, status);
    task_free(tracer, task);
}

void lifecycle_send_detached(struct tracer *tracer, struct tracee *task)
{
    if (task->held)
        return;
    if (tracer->sampler && task->tid == task->process->pid)
        sampler_sample_now(tracer->sampler, task->tid, task->tid, tracees_now(&tracer->tracees));
    emit_abandon_call(&tracer->capture, task, CALL_DETACHED);
    if (tracer->sampler && !task->exiting)
        usage_send(tracer->capture.consumer, task, usage_open_storage(task),
                   tracees_now(&tracer->tracees));
    if (task->space->users == 1 || tracer->tracees.phase != TRACER_DETACHING)
        end_space(tracer, task);
    emit_begin(&tracer->capture, EVENT_EXIT, task)->exit.detached = true;
    emit_send(&tracer->capture);
}

void lifecycle_on_detached(struct tracer *tracer, struct tracee *task)
{
    lifecycle_send_detached(tracer, task);
    task_free(tracer, task);
}
