/* The birth, exec and end of a task. By the time that we hear of them, /proc may know no more. */
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tracer/capture/emit.h"
#include "tracer/capture/image.h"
#include "tracer/ebpf/state.h"
#include "tracer/proc/lookup.h"
#include "tracer/sample/sampler.h"
#include "tracer/sample/usage.h"

enum { AREA_PROTECTION = PROT_READ | PROT_WRITE | PROT_EXEC };

static void give_birth(struct ebpf *ebpf, struct report report, struct tracee *task,
                       struct tracee *creator, uint64_t flags, pid_t parent)
{
    task_inherit(ebpf->tracer, task, creator, flags);
    struct event *event = report_begin_event(ebpf, EVENT_TASK, report);
    event->task.creator_tid = creator->tid;
    event->task.clone_flags = flags;
    event->task.parent_pid = flags & CLONE_THREAD ? 0 : parent;
    emit_send(ebpf->capture);
}

struct tracee *adopt_task(struct ebpf *ebpf, struct report report)
{
    struct tracer *tracer = ebpf->tracer;
    struct tracee *sibling = spawn_find_sibling(tracer, report.head->pid);
    struct tracee *task = task_add(tracer, report.head->tid);
    if (sibling) {
        give_birth(ebpf, report, task, sibling,
                   CLONE_THREAD | CLONE_SIGHAND | CLONE_VM | CLONE_FILES | CLONE_FS, 0);
    } else {
        task_stand_alone(tracer, task, report.head->pid);
        spawn_send_first_task(tracer, task, time_of_report(ebpf, report.head->time));
    }
    if (tracer->sampler)
        usage_skip_past(task, true);
    if (!sibling && ebpf->capture->needs.analysed_calls)
        image_send_mappings(ebpf->capture, task, true);
    return task;
}

static void end_task(struct ebpf *ebpf, struct tracee *task, int64_t time, int64_t status)
{
    struct event *event = emit_begin(ebpf->capture, EVENT_EXIT, task);
    event->time = time;
    event->exit.wait_status = status;
    emit_send(ebpf->capture);
    ebpf->latest = NULL;
    task_free(ebpf->tracer, task);
}

void take_birth(struct ebpf *ebpf, struct report report)
{
    const struct birth_report *birth = (const void *)report.head;
    struct tracer *tracer = ebpf->tracer;
    struct tracee *namesake = task_by_tid(&tracer->tracees, birth->head.tid);
    if (tracer->tracees.phase == TRACER_STARTING)
        return;
    if (namesake) { /* Its end was lost. */
        lifecycle_on_detached(tracer, namesake);
        ebpf->latest = NULL;
    }
    struct tracee *creator = birth->creator ? task_by_tid(&tracer->tracees, birth->creator) : NULL;
    if (creator)
        give_birth(ebpf, report, task_add(tracer, birth->head.tid), creator, birth->clone_flags,
                   birth->parent);
    else
        adopt_task(ebpf, report);
}

/* Until now the child was a copy of the tracer, in the tracer's folder. */
static void start_trace(struct ebpf *ebpf, struct tracee *root, int64_t now)
{
    struct tracer *tracer = ebpf->tracer;
    int64_t began = root->call_open ? root->call.event.time : now;
    lifecycle_send_start(tracer, began);
    struct event *event = emit_begin(ebpf->capture, EVENT_TASK, root);
    event->time = began;
    event->task.parent_pid = getpid();
    event->task.mount_namespace = proc_mount_namespace(getpid());
    image_attach_link(&ebpf->capture->scratch, SLOT_CWD, getpid(), "cwd");
    emit_send(ebpf->capture);
    if (root->call_open)
        emit_open_call(ebpf->capture, root, began);
    if (tracer->sampler)
        sampler_add(tracer->sampler, root->tid, began);
}

static void send_mappings(struct ebpf *ebpf, struct report report)
{
    struct event *event = NULL;
    PART_FOR_EACH (part, report) {
        const struct mapping_part *area = (const void *)(part + 1);
        if (part->kind == PART_FILE) {
            event = report_begin_event(ebpf, EVENT_MAPPING, report);
            attach_file_part(ebpf, part,
                             (struct destination){&ebpf->capture->scratch, SLOT_SUBJECT, 0});
        } else if (part->kind == PART_MAPPING && event) {
            event->mapping.address = area->start;
            event->mapping.length = area->end - area->start;
            event->mapping.offset = area->offset;
            event->mapping.protection = area->flags & AREA_PROTECTION;
            event->mapping.map_flags = MAP_PRIVATE;
            emit_send(ebpf->capture);
        }
    }
}

void take_exec(struct ebpf *ebpf, struct report report)
{
    const struct exec_report *exec = (const void *)report.head;
    struct tracer *tracer = ebpf->tracer;
    struct tracee *leader = task_by_tid(&tracer->tracees, exec->head.tid);
    struct tracee *task = task_by_tid(&tracer->tracees, (pid_t)exec->former_tid);
    ebpf->latest = NULL;
    leader = leader ? leader : adopt_task(ebpf, report);
    task = task && task != leader ? lifecycle_replace_leader(tracer, leader, task) : leader;
    if (tracer->tracees.phase == TRACER_STARTING)
        start_trace(ebpf, task, time_of_report(ebpf, exec->head.time));
    requests_end_process(ebpf, task);
    task_replace_space(tracer, task);

    struct event_builder *builder = &ebpf->capture->scratch;
    const struct report_part *words = find_part(report, PART_COMMAND, 0);
    const struct report_part *program = find_part(report, PART_FILE, 0);
    report_begin_event(ebpf, EVENT_EXEC, report)->exec.former_tid = exec->former_tid;
    if (words && words->size)
        builder_attach(builder, ATTACH_STRING, SLOT_COMMAND, words + 1, words->size - 1);
    if (program)
        builder_attach_string(builder, ATTACH_STRING, SLOT_EXECUTABLE,
                              file_of_part(ebpf, program, &(struct file_identity){0}).name);
    emit_send(ebpf->capture);
    if (ebpf->capture->needs.analysed_calls)
        send_mappings(ebpf, report);
}

/* As for a parent that waits, the leader ends last, and has the status of the whole process. */
void take_task_exit(struct ebpf *ebpf, struct tracee *task, struct report report)
{
    const struct exit_report *ending = (const void *)report.head;
    struct tracer *tracer = ebpf->tracer;
    struct thread_group *process = task->process;
    int64_t time = time_of_report(ebpf, ending->head.time);
    emit_abandon_call(ebpf->capture, task, 0);
    if (process->running_threads == 1)
        requests_end_process(ebpf, task);
    if (tracer->sampler && tracer->tracees.phase != TRACER_STARTING) {
        const uint64_t totals[] = {ending->usage[0], ending->usage[1], ending->usage[2],
                                   ending->usage[3]};
        usage_send_totals(ebpf->capture->consumer, task, totals, time);
    }
    process->running_threads -= !task->exiting;
    task->exiting = true;
    struct tracee *leader = task_by_tid(&tracer->tracees, process->pid);
    bool ends_process = !process->running_threads;
    if (task != leader)
        end_task(ebpf, task, time, ending->status);
    if (leader && ends_process)
        end_task(ebpf, leader, time, ending->status);
}
