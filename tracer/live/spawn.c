/*
 * New tasks. A child often stops before its creator's event comes. It is then held until that
 * event, since only the event says what it shares, or until no clone is left that could send one.
 */
#include <errno.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/arch/registers.h"
#include "tracer/capture/descriptors.h"
#include "tracer/capture/emit.h"
#include "tracer/capture/image.h"
#include "tracer/capture/process_names.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"
#include "tracer/proc/lookup.h"
#include "tracer/proc/procfs.h"
#include "tracer/sample/usage.h"
#include "tracer/tracee/memory.h"

static void write_clone_flags(struct tracee *task, const struct edited_clone *edit, uint64_t flags)
{
    struct registers registers;
    if (edit->address) {
        memory_write(task, edit->address, &flags, sizeof flags);
    } else if (registers_get(task->tid, &registers)) {
        registers_set_argument(&registers, edit->abi, 0, flags);
        registers_set(task->tid, &registers);
    }
}

static void restore_clone_flags(struct tracee *task)
{
    if (task->edited_clone.edited)
        write_clone_flags(task, &task->edited_clone, task->edited_clone.original);
    task->edited_clone.edited = false;
}

void spawn_on_entry(struct tracer *tracer, struct tracee *task)
{
    const struct event *call = &task->call.event;
    uint64_t address = (uint64_t)event_value(call, ROLE_FLAGS_POINTER, 0);
    uint64_t flags = (uint64_t)event_value(call, ROLE_FLAGS, 0);
    if (address)
        memory_read(task, address, &flags, sizeof flags);
    task->clone_flags = call->call == CALL_vfork ? CLONE_VM | CLONE_VFORK : flags;
    /* Otherwise each of its children would stop for these. */
    for (int fd = 0;
         fd <= STDERR_FILENO && !(flags & CLONE_FILES) && tracer->capture.needs.analysed_calls;
         fd++)
        descriptors_require(&tracer->capture, task, fd);
    fastpath_before_spawn(tracer->fastpath, task);
    task->awaiting_exit = task->spawning = true;
    tracer->tracees.spawns_in_progress++;

    /* An untraced child would keep the filter, and its calls would fail for want of a tracer. */
    if ((flags & CLONE_UNTRACED) && tracer->filter.size) {
        task->edited_clone = (struct edited_clone){true, call->abi, flags, address};
        write_clone_flags(task, &task->edited_clone, flags & ~(uint64_t)CLONE_UNTRACED);
    }
}

static void end_spawn(struct tracer *tracer, struct tracee *task)
{
    tracer->tracees.spawns_in_progress -= task->spawning;
    task->spawning = false;
    restore_clone_flags(task);
}

void spawn_on_exit(struct tracer *tracer, struct tracee *task)
{
    end_spawn(tracer, task);
    SPACE_FOR_EACH (other, task->space)
        other->departed |= other->vfork_parent == task->tid;
}

static bool shares(pid_t first, pid_t second, enum kcmp_type what, bool otherwise)
{
    long order = syscall(SYS_kcmp, first, second, what, 0, 0);
    return order < 0 ? otherwise : order == 0;
}

/* For a clone whose flags were not seen. */
static uint64_t flags_from_kernel(const struct tracee *creator, pid_t child)
{
    bool thread = (pid_t)proc_status(child, "Tgid", 10) == creator->process->pid;
    uint64_t flags = thread ? CLONE_THREAD | CLONE_SIGHAND : 0;
    flags |= shares(creator->tid, child, KCMP_VM, thread) ? CLONE_VM : 0;
    flags |= shares(creator->tid, child, KCMP_FILES, thread) ? CLONE_FILES : 0;
    flags |= shares(creator->tid, child, KCMP_FS, thread) ? CLONE_FS : 0;
    return flags;
}

static void give_birth(struct tracer *tracer, struct tracee *child, struct tracee *creator,
                       uint64_t flags)
{
    task_inherit(tracer, child, creator, flags);
    if ((flags & CLONE_FILES) && !(flags & CLONE_VM)) {
        child->descriptors->spans_spaces = true;
        fastpath_shut_down(tracer->fastpath, creator);
        fastpath_revoke_lane(tracer->fastpath, creator);
    }
    struct event *event = emit_begin(&tracer->capture, EVENT_TASK, child);
    event->task.creator_tid = creator->tid;
    event->task.clone_flags = flags;
    if (!(flags & CLONE_THREAD))
        event->task.parent_pid = flags & CLONE_PARENT ? (int64_t)proc_status(child->tid, "PPid", 10)
                                                      : creator->process->pid;
    emit_send(&tracer->capture);
    send_task_name(&tracer->capture, child);
}

static void release(struct tracer *tracer, struct tracee *task)
{
    if (task->held_status)
        waiter_put_back(&tracer->tracees.waiter, task->tid, task->held_status);
    task->held_status = 0;
}

/* It can be killed and reaped before its creator's event is handled. */
static bool is_still_traced(const struct tracer *tracer, pid_t tid)
{
    siginfo_t info;
    return waitid(P_PID, (id_t)tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 ||
           waiter_has(&tracer->tracees.waiter, tid);
}

static bool sees_our_ids(struct tracee *task)
{
    struct stat ours, its;
    if (!task->process->sees_our_ids)
        task->process->sees_our_ids = stat("/proc/self/ns/pid", &ours) == 0 &&
                                      stat(proc_path(task->tid, "ns/pid").text, &its) == 0 &&
                                      its.st_ino == ours.st_ino;
    return task->process->sees_our_ids;
}

void spawn_on_event(struct tracer *tracer, struct tracee *creator, pid_t child_tid)
{
    struct tracee *child = task_by_tid(&tracer->tracees, child_tid);
    if (!child && is_still_traced(tracer, child_tid))
        child = task_add(tracer, child_tid);
    if (child && child->held) {
        /* A process that hides its memory hides the flags of clone3 as well. */
        bool seen =
            creator->spawning && (creator->clone_flags || creator->call.event.call != CALL_clone3);
        give_birth(tracer, child, creator,
                   seen ? creator->clone_flags : flags_from_kernel(creator, child_tid));
        child->edited_clone = creator->edited_clone;
        child->newborn = true;
        release(tracer, child);
    }
    end_spawn(tracer, creator);
    /* The exit stop of a vfork says that the child has left. */
    if (!(creator->clone_flags & CLONE_VFORK) && calls_can_finish_early(tracer, creator) &&
        sees_our_ids(creator))
        calls_finish(tracer, creator, child_tid);
}

void spawn_hold(struct tracer *tracer, pid_t tid, int status)
{
    struct tracee *task = task_by_tid(&tracer->tracees, tid);
    (task ? task : task_add(tracer, tid))->held_status = status;
}

void spawn_on_first_stop(struct tracer *tracer, struct tracee *task)
{
    task->newborn = false;
    /* Flags in shared memory were restored by the creator, and may have been reused since. */
    if (task->edited_clone.address && task->space->users > 1)
        task->edited_clone.edited = false;
    restore_clone_flags(task);
    fastpath_on_first_stop(tracer->fastpath, task);
    probes_on_first_stop(tracer->probes, task);
}

void spawn_send_first_task(struct tracer *tracer, struct tracee *task, int64_t time)
{
    struct event *event = emit_begin(&tracer->capture, EVENT_TASK, task);
    event->time = time;
    event->task.parent_pid = (int64_t)proc_status(task->tid, "PPid", 10);
    image_attach_command(&tracer->capture.scratch, task->tid);
    tracer->capture.scratch.event.task.mount_namespace = proc_mount_namespace(task->tid);
    image_attach_link(&tracer->capture.scratch, SLOT_CWD, task->tid, "cwd");
    emit_send(&tracer->capture);

    if (tracer->sampler && tracer->tracees.launched)
        usage_skip_past(task, false);
    send_task_name(&tracer->capture, task);
}

struct tracee *spawn_find_sibling(const struct tracer *tracer, pid_t pid)
{
    struct tracee *leader = task_by_tid(&tracer->tracees, pid);
    if (leader && !leader->held)
        return leader;
    MAP_FOR_EACH (entry, &tracer->tracees.tasks) {
        struct tracee *task = entry->value;
        if (!task->held && task->process->pid == pid)
            return task;
    }
    return NULL;
}

void spawn_adopt(struct tracer *tracer, struct tracee *task)
{
    pid_t pid = (pid_t)proc_status(task->tid, "Tgid", 10);
    struct tracee *sibling = pid == task->tid ? NULL : spawn_find_sibling(tracer, pid);
    if (sibling) {
        give_birth(tracer, task, sibling, flags_from_kernel(sibling, task->tid) | CLONE_VM);
    } else {
        task_stand_alone(tracer, task, pid ? pid : task->tid);
        spawn_send_first_task(tracer, task, tracees_now(&tracer->tracees));
    }
    task->newborn = true;
    release(tracer, task);
}

void spawn_adopt_orphans(struct tracer *tracer)
{
    if (!tracer->tracees.held_tasks || tracer->tracees.spawns_in_progress)
        return;
    MAP_FOR_EACH (entry, &tracer->tracees.tasks) {
        struct tracee *task = entry->value;
        if (task->held) {
            spawn_adopt(tracer, task);
            /* What it inherited is not known: it may have a sandbox, or patches. */
            task->process->sandboxed = task->process->forbids_setup = true;
        }
    }
}
