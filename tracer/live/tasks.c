/* The beginning and the end of a task, and of what each room keeps about it. */
#include <sched.h>
#include <unistd.h>

#include "tracer/capture/descriptors.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"
#include "tracer/proc/lookup.h"
#include "tracer/sample/sampler.h"
#include "tracer/sample/usage.h"
#include "tracer/stack/stacks.h"
#include "tracer/tracee/code.h"
#include "tracer/tracee/memory.h"

static struct thread_group *process_create(struct tracer *tracer, pid_t pid)
{
    struct thread_group *process = allocate(1, sizeof *process);
    process->pid = pid;
    if (tracer->sampler && tracer->tracees.phase != TRACER_STARTING)
        sampler_add(tracer->sampler, pid, tracees_now(&tracer->tracees));
    return process;
}

static void join_process(struct tracee *task, struct thread_group *process)
{
    task->process = process;
    process->users++;
    process->running_threads++;
}

static void leave_process(struct tracer *tracer, struct tracee *task)
{
    struct thread_group *process = task->process;
    process->running_threads -= !task->exiting;
    if (--process->users > 0)
        return;
    if (tracer->sampler && tracer->tracees.phase != TRACER_STARTING)
        sampler_remove(tracer->sampler, process->pid);
    usage_forget_workers(process);
    free(process);
}

static struct space *space_create(void)
{
    struct space *space = allocate(1, sizeof *space);
    space->memory_fd = -1;
    return space;
}

static void join_space(struct tracee *task, struct space *space)
{
    task->space = space;
    task->departed = false;
    space->users++;
    LIST_INSERT_HEAD(&space->tasks, task, in_space);
}

static void leave_space(struct tracer *tracer, struct tracee *task)
{
    struct space *space = task->space;
    fastpath_after_leaving(tracer->fastpath, task);
    LIST_REMOVE(task, in_space);
    if (--space->users > 0)
        return;
    memory_close(space);
    stack_space_destroy(space->stack);
    async_free_space(tracer->async, space->async);
    pages_free_space(space->touches);
    free(space->changes.items);
    fastpath_free_space(tracer->fastpath, space->fast);
    probes_free_space(tracer->probes, space);
    free(space);
}

struct tracee *task_add(struct tracer *tracer, pid_t tid)
{
    struct tracee *task = allocate(1, sizeof *task);
    task->tid = tid;
    task->held = true;
    tracer->tracees.held_tasks++;
    map_put(&tracer->tracees.tasks, (uint64_t)tid, task);
    return task;
}

static void end_hold(struct tracer *tracer, struct tracee *task)
{
    tracer->tracees.held_tasks -= task->held;
    task->held = false;
}

void task_inherit(struct tracer *tracer, struct tracee *task, struct tracee *creator,
                  uint64_t flags)
{
    end_hold(tracer, task);
    task->filtered = creator->filtered;

    join_process(task, flags & CLONE_THREAD ? creator->process : process_create(tracer, task->tid));
    task->process->is_one_task = true;
    creator->process->is_one_task = false;
    task->process->sandboxed = creator->process->sandboxed;
    task->process->forbidden = creator->process->forbidden;
    task->process->forbids_setup = creator->process->forbids_setup;
    task->process->filter_reads_ip = creator->process->filter_reads_ip;
    task->process->changed_root = creator->process->changed_root;
    task->process->filter_hidden = creator->process->filter_hidden;
    task->process->filter_tried = creator->process->filter_tried;

    if (flags & CLONE_VM) {
        join_space(task, creator->space);
        task->vfork_parent = flags & CLONE_VFORK ? creator->tid : 0;
        task->thread_pointer = flags & CLONE_SETTLS ? 0 : creator->thread_pointer;
    } else {
        join_space(task, space_create());
        code_inherit(task->space, creator->space);
        fastpath_on_fork(tracer->fastpath, task, creator);
        pages_on_fork(tracer->pages, task, creator);
    }
    task->descriptors = flags & CLONE_FILES ? descriptors_share(creator->descriptors)
                                            : descriptors_copy(creator->descriptors);
    probes_on_spawn(tracer->probes, task, creator, flags);
}

void task_stand_alone(struct tracer *tracer, struct tracee *task, pid_t pid)
{
    end_hold(tracer, task);
    join_process(task, process_create(tracer, pid));
    task->process->changed_root = proc_has_changed_root(task->tid);
    join_space(task, space_create());
    task->descriptors = descriptors_create();
}

void task_replace_space(struct tracer *tracer, struct tracee *task)
{
    leave_space(tracer, task);
    join_space(task, space_create());
    pages_on_exec(tracer->pages, task);
}

void task_free(struct tracer *tracer, struct tracee *task)
{
    if (!task->held) {
        leave_space(tracer, task);
        descriptors_release(task->descriptors);
        leave_process(tracer, task);
    }
    end_hold(tracer, task);
    tracer->tracees.spawns_in_progress -= task->spawning;
    map_remove(&tracer->tracees.tasks, (uint64_t)task->tid);
    probes_free_task(task);
    tamper_free_task(task);
    builder_free(&task->call);
    free(task);
}
