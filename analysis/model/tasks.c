/* Traces, processes and tasks, and what a clone or an exec shares, copies and drops. */
#include <sched.h>

#include "analysis/model/state.h"

/* Traces that name the same host see the same files. */
static struct machine *machine_named(struct model *model, const char *name)
{
    for (size_t i = 0; i < model->machines.count; i++)
        if (strcmp(model->machines.items[i]->name, name) == 0)
            return model->machines.items[i];
    struct machine *machine = allocate(1, sizeof *machine);
    machine->name = copy_string(name);
    ARRAY_PUSH(model->machines, machine);
    return machine;
}

struct trace *trace_of(struct model *model, const struct event *event)
{
    struct trace *trace = map_get(&model->traces, event->host);
    if (trace)
        return trace;
    trace = allocate(1, sizeof *trace);
    const char *host = event_string(event, ATTACH_STRING, SLOT_HOST);
    trace->machine = machine_named(model, host ? host : "");
    trace->promises = event->kind == EVENT_START ? event->start.promises : 0;
    trace->fixed_files = table_create(0);
    trace->first_cwd = directory_link(trace->machine, path_intern(&trace->machine->paths, "."));
    map_put(&model->traces, event->host, trace);
    return trace;
}

struct task *task_find(const struct model *model, uint32_t host, int32_t tid)
{
    const struct trace *trace = map_get(&model->traces, host);
    return trace ? map_get(&trace->tasks, (uint32_t)tid) : NULL;
}

static struct working_directory *cwd_create(struct link *link)
{
    struct working_directory *cwd = allocate(1, sizeof *cwd);
    *cwd = (struct working_directory){1, link};
    return cwd;
}

static void release_all(struct map *open_files)
{
    MAP_FOR_EACH (entry, open_files)
        open_file_release(entry->value);
    map_free(open_files);
}

static void leave_space(struct model *model, struct task *task)
{
    if (task->space->references == 1)
        end_mappings(model, task->space, 0, UINT64_MAX, false);
    space_release(task->space);
}

static void task_destroy(struct model *model, struct task *task)
{
    release_all(&task->own);
    pending_end(model, &task->pending);
    free(task->pending.closed.items);
    for (size_t i = 0; i < task->inside.capacity; i++)
        free(task->inside.items[i].ring.items);
    free(task->inside.items);
    table_release(task->table);
    leave_space(model, task);
    if (--task->cwd->references == 0)
        free(task->cwd);
    if (task->next)
        task->next->back = task->back;
    *task->back = task->next;
    task->process->live_threads--;
    if (model->task == task)
        model->task = NULL;
    free(task);
}

static void task_remove(struct model *model, struct trace *trace, int32_t tid)
{
    struct task *task = map_remove(&trace->tasks, (uint32_t)tid);
    if (task)
        task_destroy(model, task);
}

void trace_destroy(struct model *model, struct trace *trace)
{
    MAP_FOR_EACH (entry, &trace->tasks)
        task_destroy(model, entry->value);
    requests_destroy(model, trace);
    table_release(trace->fixed_files);
    map_free(&trace->tasks);
    map_free(&trace->processes);
    release_all(&trace->inherited);
    release_all(&trace->latest);
    for (size_t i = 0; i < trace->passed.count; i++)
        open_file_release(trace->passed.items[i].open);
    free(trace->passed.items);
    free(trace);
}

static void name_program(struct model *model, struct process *process, const struct event *event)
{
    const char *executable = event_string(event, ATTACH_STRING, SLOT_EXECUTABLE);
    const struct attachment *words = event_attachment(event, ATTACH_STRING, SLOT_COMMAND);
    if (executable)
        process->command = process->executable = arena_string(&model->arena, executable);
    if (!words)
        return;
    /* A log cuts long words short, but never the executable's path. */
    const char *first = words->data;
    size_t length = strlen(first);
    bool cut = executable && strncmp(executable, first, length) == 0;
    model->text.size = 0;
    buffer_add_string(&model->text, cut ? executable : first);
    buffer_add(&model->text, first + length, words->size - length);
    while (model->text.size && !model->text.bytes[model->text.size - 1])
        model->text.size--;
    process->command = arena_command(&model->arena, buffer_string(&model->text), model->text.size);
}

static struct process *process_create(struct model *model, struct trace *trace,
                                      const struct event *event, const struct task *creator)
{
    struct process *process = arena_take(&model->arena, sizeof *process);
    ARRAY_PUSH(model->processes, process);
    process->id = (uint32_t)model->processes.count;
    process->pid = event->pid ? event->pid : event->tid;
    process->machine = trace->machine;
    process->command = creator ? creator->process->command : "";
    process->executable = creator ? creator->process->executable : "";
    process->start_time = process->end_time = event->time;
    if (event->kind == EVENT_TASK) {
        process->parent_pid = (int32_t)event->task.parent_pid;
        if (process->parent_pid)
            process->parent = map_get(&trace->processes, (uint32_t)process->parent_pid);
        else if (creator)
            process->parent = creator->process;
        if (process->parent)
            process->parent_pid = process->parent->pid;
        name_program(model, process, event);
    }
    map_put(&trace->processes, (uint32_t)process->pid, process);
    return process;
}

/* One that a call makes has no known inode, and gets a number of its own. */
static void enter_mount_namespace(struct task *task, uint64_t inode)
{
    struct map *known = &task->trace->machine->namespaces;
    if (!inode && !known->count)
        map_index(known, 0);
    if (known->count < SEVERAL_NAMESPACES - 1)
        task->mount_namespace = (uint16_t)map_index(known, inode ? inode : ~(uint64_t)known->count);
}

static void inherit(struct task *task, struct task *creator, uint64_t flags)
{
    task->family = creator->family;
    task->mount_namespace = creator->mount_namespace;
    if (flags & CLONE_NEWNS)
        enter_mount_namespace(task, 0);
    task->table = creator->table;
    task->table->references++;
    task->cwd = creator->cwd;
    task->cwd->references++;
    task->space = flags & CLONE_VM ? creator->space : space_copy(creator->space);
    task->space->references += !!(flags & CLONE_VM);
    task_unshare(task, ~flags & (CLONE_FILES | CLONE_FS));
}

static void start_afresh(struct task *task, const char *cwd)
{
    struct trace *trace = task->trace;
    struct link *link = trace->first_cwd;
    if (cwd && cwd[0] == '/')
        link = directory_link(trace->machine, path_intern(&trace->machine->paths, cwd));
    task->table = table_create(trace->origins++);
    task->cwd = cwd_create(link);
    task->space = space_copy(NULL);
}

/* The event is the task's EVENT_TASK or, in a damaged trace, whichever shows it first. */
struct task *task_create(struct model *model, const struct event *event)
{
    struct trace *trace = trace_of(model, event);
    task_remove(model, trace, event->tid);
    struct task *creator = NULL;
    if (event->kind == EVENT_TASK && (event->task.creator_tid || event->task.clone_flags))
        creator = map_get(&trace->tasks, (uint32_t)event->task.creator_tid);
    uint64_t flags = creator ? event->task.clone_flags : CLONE_FILES | CLONE_FS | CLONE_VM;

    struct process *process = NULL;
    if (creator && flags & CLONE_THREAD)
        process = creator->process;
    else if (event->pid)
        process = map_get(&trace->processes, (uint32_t)event->pid);
    if (!process || !process->tasks || (creator && event->pid == event->tid))
        process = process_create(model, trace, event, creator);

    struct task *task = allocate(1, sizeof *task);
    *task = (struct task){.tid = event->tid, .trace = trace, .process = process};
    if (creator || process->tasks)
        inherit(task, creator ? creator : process->tasks, flags);
    else
        start_afresh(task, event_string(event, ATTACH_STRING, SLOT_CWD));
    if (event->kind == EVENT_TASK && event->task.mount_namespace)
        enter_mount_namespace(task, event->task.mount_namespace);
    if (event->kind == EVENT_TASK && event->task.is_stranger)
        task->family = trace->origins;
    task->next = process->tasks;
    task->back = &process->tasks;
    if (task->next)
        task->next->back = &task->next;
    process->tasks = task;
    process->threads++;
    process->live_threads++;
    map_put(&trace->tasks, (uint32_t)task->tid, task);
    return task;
}

void task_unshare(struct task *task, uint64_t flags)
{
    if (flags & CLONE_FILES)
        table_unshare(&task->table);
    if (flags & (CLONE_FS | CLONE_NEWNS | CLONE_NEWUSER) && task->cwd->references > 1) {
        task->cwd->references--;
        task->cwd = cwd_create(task->cwd->link);
    }
}

void apply_unshare(struct model *model)
{
    uint64_t flags = (uint64_t)event_value(model->event, ROLE_FLAGS, 0), inode = 0;
    const struct open_file *joined = model->effect.open[0];
    const char *name = joined ? joined->link->path->name : "";
    if (strncmp(name, "mnt:[", strlen("mnt:[")) == 0)
        inode = strtoull(name + strlen("mnt:["), NULL, 10);
    task_unshare(model->task, flags);
    if (inode || flags & CLONE_NEWNS)
        enter_mount_namespace(model->task, inode);
}

struct task *task_exec(struct model *model, const struct event *event)
{
    struct trace *trace = trace_of(model, event);
    int32_t former = event->exec.former_tid ? (int32_t)event->exec.former_tid : event->tid;
    struct task *task = map_remove(&trace->tasks, (uint32_t)former);
    if (task) {
        task_remove(model, trace, event->tid);
        task->tid = event->tid;
        map_put(&trace->tasks, (uint32_t)task->tid, task);
    } else if (!(task = map_get(&trace->tasks, (uint32_t)event->tid))) {
        task = task_create(model, event);
    }
    table_unshare(&task->table);
    table_exec(task->table);
    release_all(&task->own);
    leave_space(model, task);
    task->space = space_copy(NULL);
    name_program(model, task->process, event);
    return task;
}

void task_exit(struct model *model, struct task *task, const struct event *event)
{
    struct process *process = task->process;
    if (!event->exit.detached && (task->tid == process->pid || !process->exited))
        process->wait_status = (int)event->exit.wait_status;
    process->exited |= !event->exit.detached && task->tid == process->pid;
    task_remove(model, task->trace, task->tid);
}

/* The calls that were missed may have moved any position, and changed any size. */
void recover_from_loss(struct model *model)
{
    const struct event *event = model->event;
    struct trace *trace = trace_of(model, event);
    model->doubts.lost_events = add_capped(model->doubts.lost_events, capped(event->lost.count));
    MAP_FOR_EACH (entry, &trace->tasks) {
        const struct task *task = entry->value;
        if (event->tid && task->tid != event->tid)
            continue;
        MAP_FOR_EACH (descriptor, &task->table->open_files) {
            struct open_file *open = descriptor->value;
            open->position_known = file_of(open)->size_known = false;
        }
    }
}

size_t task_descriptor_count(const struct task *task)
{
    return task->table->open_files.count;
}
