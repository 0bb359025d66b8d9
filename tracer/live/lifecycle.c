#include "tracer/live/lifecycle.h"

#include <errno.h>

#include "tracer/fastpath/fastpath.h"
#include "tracer/live/calls.h"
#include "tracer/live/capture.h"
#include "tracer/live/descriptors.h"
#include "tracer/live/emit.h"
#include "tracer/live/image.h"
#include "tracer/live/memory.h"
#include "tracer/live/registers.h"
#include "tracer/live/spawn.h"
#include "tracer/probe/probes.h"
#include "tracer/sample/sampler.h"

/* Nothing was sent while the child was still stctrace, so a command that fails leaves no output. */
static void start_trace(struct tracer *tracer, struct task *root)
{
    int64_t began = root->call_open ? root->call.event.time : tracer_now(tracer);
    struct buffer command = {0};
    for (char *const *word = tracer->options->command; *word; word++)
        buffer_add(&command, *word, strlen(*word) + (word[1] != NULL));
    emit_start(tracer, SOURCE_LAUNCH, &command, began);
    buffer_free(&command);
    spawn_send_first_task(tracer, root, began);
    if (root->call_open)
        emit_open_call(tracer, root, began);
    if (tracer->sampler)
        sampler_add(tracer->sampler, root->tid, began);
}

/* The old leader gets no wait status: the thread that called exec takes over its id. */
static struct task *replace_leader(struct tracer *tracer, struct task *leader, struct task *thread)
{
    pid_t pid = leader->tid;
    calls_abandon(tracer, leader, 0);
    emit_announce(tracer);
    task_free(tracer, leader);
    map_remove(&tracer->tasks, (uint64_t)thread->tid);
    map_put(&tracer->tasks, (uint64_t)pid, thread);
    thread->tid = thread->call.event.tid = pid;
    thread->stopped = true;
    return thread;
}

struct task *lifecycle_on_exec(struct tracer *tracer, struct task *leader, pid_t former_tid)
{
    struct task *task = task_by_tid(tracer, former_tid);
    if (task && task != leader)
        task = replace_leader(tracer, leader, task);
    else
        task = leader;
    if (tracer->phase == TRACER_STARTING)
        start_trace(tracer, task);

    task_replace_space(tracer, task);
    memory_open(task);
    descriptors_after_exec(tracer, task);

    emit_begin(tracer, EVENT_EXEC, task)->exec.former_tid = former_tid;
    image_attach_command(&tracer->scratch, task->tid);
    image_attach_link(&tracer->scratch, SLOT_EXECUTABLE, task->tid, "exe");
    emit_send(tracer);
    if (tracer->needs.analysed_calls)
        image_send_mappings(tracer, task, false);
    image_check_privileges(tracer, task);
    probes_on_exec(tracer, task);
    /* The command's own exec has no caller to show, so show where the program starts. */
    if (!task->call.event.stack && call_set_has(&tracer->needs.stacks, task->call.event.call))
        task->call.event.stack = capture_stack(tracer, task);
    return task;
}

/* A killed task skips the exit stop of its last call, but its registers still tell the result. */
static void settle_last_call(struct tracer *tracer, struct task *task)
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
        calls_abandon(tracer, task, CALL_FRUITLESS);
}

static void take_last_sample(struct tracer *tracer, struct task *task)
{
    if (!tracer->sampler || tracer->phase == TRACER_STARTING || task->exiting)
        return;
    if (task->process->running_threads == 1)
        sampler_sample_now(tracer->sampler, task->process->pid, task->tid, tracer_now(tracer));
    else
        sampler_thread_ends(tracer->sampler, task->process->pid, task->tid);
}

void lifecycle_on_exiting(struct tracer *tracer, struct task *task)
{
    take_last_sample(tracer, task);
    task->process->running_threads -= !task->exiting;
    task->exiting = true;
    fastpath_evict(tracer, task);
    settle_last_call(tracer, task);
    calls_abandon(tracer, task, 0);
    fastpath_revoke_lane(tracer, task);
}

void lifecycle_on_gone(struct tracer *tracer, struct task *task, int status)
{
    if (!task->held) {
        calls_abandon(tracer, task, 0);
        emit_begin(tracer, EVENT_EXIT, task)->exit.wait_status = status;
        emit_send(tracer);
    }
    if (task->tid == tracer->root) {
        tracer->root = 0;
        tracer->root_status = status;
        signals_mirror_stop(&tracer->signals, false);
    }
    task_free(tracer, task);
}

void lifecycle_send_detached(struct tracer *tracer, struct task *task)
{
    if (task->held)
        return;
    if (tracer->sampler && task->tid == task->process->pid)
        sampler_sample_now(tracer->sampler, task->tid, task->tid, tracer_now(tracer));
    calls_abandon(tracer, task, CALL_DETACHED);
    emit_begin(tracer, EVENT_EXIT, task)->exit.detached = true;
    emit_send(tracer);
}

void lifecycle_on_detached(struct tracer *tracer, struct task *task)
{
    lifecycle_send_detached(tracer, task);
    task_free(tracer, task);
}
