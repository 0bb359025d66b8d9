/* Hands each event to the part of the model that it concerns. */
#include <errno.h>

#include "analysis/model/state.h"

struct model *model_create(void)
{
    return allocate(1, sizeof(struct model));
}

static void release_held(struct model *model)
{
    while (model->held.count)
        open_file_release(model->held.items[--model->held.count]);
}

void model_destroy(struct model *model)
{
    MAP_FOR_EACH (entry, &model->traces)
        trace_destroy(model, entry->value);
    release_held(model);
    for (size_t i = 0; i < model->machines.count; i++)
        machine_free(model->machines.items[i]);
    map_free(&model->traces);
    free(model->machines.items);
    free(model->files.items);
    free(model->processes.items);
    free(model->held.items);
    free(model->accesses.items);
    free(model->page_runs.items);
    free(model->frames.items);
    free(model->functions.items);
    map_free(&model->frames_by_id);
    buffer_free(&model->pooled_name);
    arena_free(&model->arena);
    buffer_free(&model->text);
    free(model);
}

static bool returns_descriptor(const struct event *event)
{
    return event->result >= 0 && event->result <= INT32_MAX;
}

static void apply_descriptor_result(struct model *model, enum operation operation)
{
    const struct event *event = model->event;
    if (operation == OP_OPEN)
        apply_open(model);
    else if (operation == OP_DUP)
        apply_dup(model, event_value(event, ROLE_FLAGS, 0) & OPEN_CLOSE_ON_EXEC);
    else if (operation == OP_NONE ||
             (operation == OP_ACCEPT && !(model->event->flags & CALL_COUNTED)))
        apply_foreign_descriptor(model);
    else
        apply_new_descriptor(model);
}

static void apply_success(struct model *model, const struct syscall *row)
{
    static void (*const handlers[])(struct model *) = {
        [OP_READ] = apply_read_or_write,
        [OP_WRITE] = apply_read_or_write,
        [OP_COPY] = apply_copy,
        [OP_SEEK] = apply_seek,
        [OP_NEW_FD_PAIR] = apply_new_pair,
        [OP_FCNTL] = apply_fcntl,
        [OP_IOCTL] = apply_ioctl,
        [OP_STAT] = apply_stat,
        [OP_MAP] = apply_map,
        [OP_UNMAP] = apply_unmap,
        [OP_REMAP] = apply_remap,
        [OP_SYNC_MAP] = apply_sync_map,
        [OP_TRUNCATE] = apply_truncate,
        [OP_ALLOCATE] = apply_allocate,
        [OP_RENAME] = apply_rename,
        [OP_LINK] = apply_link,
        [OP_SYMLINK] = apply_symlink,
        [OP_UNLINK] = apply_unlink,
        [OP_CHDIR] = apply_chdir,

        [OP_RECEIVE_FDS] = receive_descriptors,
    };
    const struct event *event = model->event;
    const struct open_file *open = model->effect.open[0];
    if (row->operation < COUNT_OF(handlers) && handlers[row->operation])
        handlers[row->operation](model);
    else if (row->result == RESULT_FD && returns_descriptor(event))
        apply_descriptor_result(model, row->operation);
    else if (row->operation == OP_SEND_FDS)
        send_descriptors(model);
    else if (row->operation == OP_UNSHARE)
        apply_unshare(model);
    else if (row->operation == OP_LIST && open)
        file_of(open)->type = FILE_DIRECTORY;
}

static void apply_close(struct model *model, bool applied_early)
{
    model->task->trace->shows_close = true;
    if (model->effect.open[0])
        ARRAY_PUSH(model->held, open_file_hold(model->effect.open[0]));
    open_file_release(map_remove(&model->task->own, (uint32_t)event_fd(model->event, ROLE_FD)));
    if (applied_early)
        return;
    if (syscall_row(model->event->call)->operation == OP_CLOSE_RANGE) {
        if (event_succeeded(model->event))
            apply_close_range(model);
        return;
    }
    /* The number is free even if close fails. */
    int fd = event_fd(model->event, ROLE_FD);
    table_close(table_for(model->task, fd), fd);
}

static void bind_arguments(struct model *model, const struct syscall *row)
{
    const struct event *event = model->event;
    struct effect *effect = &model->effect;
    bool exists = event_succeeded(event);
    /* An anonymous mapping ignores its descriptor, and dup2's second need not be open. */
    if (!effect->open[0] && row->operation != OP_MAP)
        effect->open[0] =
            bind_descriptor(model, event_fd(event, ROLE_FD), row->slot_of_role[ROLE_FD],
                            exists && row->operation != OP_CLOSE);
    if (!effect->open[1] && row->operation == OP_COPY) {
        if (effect->open[0])
            ARRAY_PUSH(model->held, open_file_hold(effect->open[0]));
        effect->open[1] =
            bind_descriptor(model, event_fd(event, ROLE_FD2), row->slot_of_role[ROLE_FD2], exists);
    }
}

void apply_call(struct model *model)
{
    const struct event *event = model->event;
    const struct syscall *row = syscall_row(event->call);
    struct pending_call *pending = &model->task->pending;
    bool applied_early = false;
    if (pending->active) {
        if (event->flags & CALL_WAS_ENTERED && pending->call == event->call) {
            call_resume(model);
            applied_early = pending->applied_early;
        }
        pending_end(model, pending);
    }
    model->effect.awaits_storage =
        row->operation == OP_QUEUE && model->task->process->stored_requests;
    model->task->trace->shows_spawn |= row->operation == OP_SPAWN;
    bool never_ran = event->flags & CALL_WITHDRAWN || result_is_restart(event->result);
    if (row->operation == OP_SEND_FDS && (never_ran || !event_succeeded(event)))
        recall_descriptors(model);
    if (never_ran)
        return;
    if (row->operation != OP_NONE && !applied_early)
        bind_arguments(model, row);

    if (row->operation == OP_CLOSE || row->operation == OP_CLOSE_RANGE)
        apply_close(model, applied_early);
    else if ((applied_early && !(event->flags & CALL_COUNTED)) || event->flags & CALL_FRUITLESS)
        return;
    else if (!(event->flags & KNOWN_RESULT))
        apply_unfinished(model);
    else if (!result_is_error(event->result) && !applied_early)
        apply_success(model, row);
    else if ((event->result == -ENOENT || event->result == -ENOTDIR) &&
             row->slot_of_role[ROLE_PATH] >= 0)
        apply_not_found(model);
    if (event->flags & CALL_COUNTED)
        apply_socket_call(model);
}

/* A live trace gives the same result whatever other calls a listing has asked for. */
static bool concerns_model(const struct model *model, const struct event *event)
{
    const struct syscall *row = syscall_row(event->call);
    if (row->classes & CLASS_ANALYSED)
        return row->operation != OP_IOCTL || event_is_analysed(event);
    bool passes_files = row->operation == OP_SEND_FDS || row->operation == OP_RECEIVE_FDS;
    return row->result == RESULT_FD || event->flags & CALL_COUNTED ||
           (row->operation != OP_NONE && (passes_files || !is_socket_call(event->call)) &&
            !promised(model->task, PROMISE_DESCRIPTORS));
}

static void enter_task(struct model *model, const struct event *event, bool create)
{
    struct task *task = model->task;
    if (!task || task->tid != event->tid || model->task_host != event->host) {
        task = task_find(model, event->host, event->tid);
        model->task = task || !create ? task : task_create(model, event);
        model->task_host = event->host;
    }
}

/* A sample may come after its process has ended, or under the id of a leader that has. */
static void apply_sample(struct model *model, const struct event *event)
{
    struct trace *trace = trace_of(model, event);
    struct process *process =
        map_get(&trace->processes, (uint32_t)(event->pid ? event->pid : event->tid));
    model->effect.process = process;
    const struct attachment *name = event_attachment(event, ATTACH_NAME, SLOT_SUBJECT);
    if (event->kind != EVENT_RESIDENCY || !name || !name->size)
        return;
    /* The name may be out of date by now, so it must not displace what the calls have shown. */
    struct sighting sighting = {.identity = event_identity(event, SLOT_SUBJECT, 0),
                                .deleted = name->flags & ATTACHMENT_DELETED};
    struct file *file = files_by_inode(trace->machine, &sighting);
    sighting.path = path_intern(&trace->machine->paths, name->data);
    model->effect.subject = file ? file->name : sighting.path->link;
    if (!model->effect.subject)
        model->effect.subject = files_identify(trace->machine, &sighting);
}

static void apply_disk_request(struct model *model, const struct event *event)
{
    struct sighting sighting = {.identity = event_identity(event, SLOT_SUBJECT, 0)};
    const struct file *file = files_by_inode(trace_of(model, event)->machine, &sighting);
    model->effect.subject = file ? file->name : NULL;
}

static void attribute(struct model *model, const struct event *event)
{
    struct process *process = model->task->process;
    model->effect.task = model->task;
    model->effect.process = process;
    if (event->time > process->end_time)
        process->end_time = event->time;
}

static void apply_to_task(struct model *model, const struct event *event)
{
    if (event->kind == EVENT_TASK || event->kind == EVENT_EXEC) {
        model->task =
            event->kind == EVENT_TASK ? task_create(model, event) : task_exec(model, event);
        model->task_host = event->host;
    }
    enter_task(model, event, event->kind != EVENT_EXIT);
    if (!model->task)
        return;
    attribute(model, event);

    if (event->kind == EVENT_CALL) {
        if (concerns_model(model, event))
            apply_call(model);
    } else if (event->kind == EVENT_ENTER) {
        if (concerns_model(model, event) && syscall_row(event->call)->operation != OP_NONE)
            call_enter(model);
    } else if (event->kind == EVENT_SUBMIT || event->kind == EVENT_REQUEST) {
        if (concerns_model(model, event))
            apply_request(model);
    } else if (event->kind == EVENT_DESCRIPTOR) {
        describe_descriptor(model);
    } else if (event->kind == EVENT_FAULT) {
        locate_fault(model);
    } else if (event->kind == EVENT_MAPPING) {
        describe_mapping(model);
    } else if (event->kind == EVENT_PAGES) {
        apply_pages(model);
    } else if (event->kind == EVENT_TOUCH) {
        apply_touch(model);
    } else if (event->kind == EVENT_PROBE) {
        pair_probe(model);
    } else if (event->kind == EVENT_EXIT) {
        task_exit(model, model->task, event);
        model->effect.task = NULL;
    }
}

/* Most of any trace is one task's reads and writes on descriptors that it is known to have. */
static bool apply_quickly(struct model *model, const struct event *event)
{
    struct task *task = model->task;
    if (event->kind != EVENT_CALL || !task || task->tid != event->tid ||
        model->task_host != event->host || task->pending.active || event->attachment_count ||
        event->result < 0 || (event->flags & (KNOWN_RESULT | CALL_WITHDRAWN)) != KNOWN_RESULT)
        return false;
    enum operation operation = syscall_row(event->call)->operation;
    if (operation != OP_READ && operation != OP_WRITE)
        return false;
    model->effect.open[0] = table_get(task->table, event_fd(event, ROLE_FD));
    if (!model->effect.open[0])
        return false;
    attribute(model, event);
    apply_read_or_write(model);
    return true;
}

static __attribute__((noinline)) void apply_any(struct model *model, const struct event *event)
{
    release_held(model);
    model->displaced = NULL;
    switch (event->kind) {
    case EVENT_START:
        trace_of(model, event);
        break;
    case EVENT_SAMPLE:
    case EVENT_USAGE:
    case EVENT_RESIDENCY:
        apply_sample(model, event);
        break;
    case EVENT_DISK:
        apply_disk_request(model, event);
        break;
    case EVENT_FRAME:
        add_frame(model);
        break;
    case EVENT_END:
        end_all_mappings(model);
        break;
    case EVENT_LOST:
        recover_from_loss(model);
        break;
    case EVENT_PROBE:
    case EVENT_CALL:
    case EVENT_ENTER:
    case EVENT_PAGES:
    case EVENT_TOUCH:
    case EVENT_SUBMIT:
    case EVENT_REQUEST:
    case EVENT_TASK:
    case EVENT_EXEC:
    case EVENT_EXIT:
    case EVENT_DESCRIPTOR:
    case EVENT_MAPPING:
    case EVENT_WAIT:
    case EVENT_FAULT:
        apply_to_task(model, event);
        break;
    default:
        break;
    }
}

const struct effect *model_apply(struct model *model, const struct event *event)
{
    model->effect = (struct effect){.model = model, .describe = describe_bound};
    model->directory[0] = model->directory[1] = NULL;
    if (event->stack)
        model->effect.stack = map_get(&model->frames_by_id, host_key(event->host, event->stack));
    model->event = event;
    model->entered_at = ++model->clock;
    if (!apply_quickly(model, event))
        apply_any(model, event);
    return &model->effect;
}

void model_enlist(struct model *model, struct file *file)
{
    if (file->id)
        return;
    ARRAY_PUSH(model->files, file);
    file->id = (uint32_t)model->files.count;
}

size_t model_file_count(const struct model *model)
{
    return model->files.count;
}

const struct file *model_file(const struct model *model, size_t id)
{
    return model->files.items[id - 1];
}

size_t model_process_count(const struct model *model)
{
    return model->processes.count;
}

const struct process *model_process(const struct model *model, size_t id)
{
    return model->processes.items[id - 1];
}

size_t model_machine_count(const struct model *model)
{
    return model->machines.count;
}

const struct doubts *model_doubts(const struct model *model)
{
    return &model->doubts;
}
