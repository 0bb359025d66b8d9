#include "tracer/capture/process_names.h"

#include "tracer/capture/emit.h"
#include "tracer/proc/pid_namespace.h"
#include "tracer/proc/procfs.h"

static struct named_process look_up(pid_t tid)
{
    struct named_process process = {.tracers_id = tid};
    struct buffer text = {0};
    if (procfs_read(proc_path(tid, "comm").text, &text) && text.size)
        memcpy(process.name, text.bytes, MIN(text.size - 1, sizeof process.name - 1));
    buffer_free(&text);
    return process;
}

void attach_process(const struct tracee *task, struct event_builder *event, int id)
{
    if (event_attachment_at(&event->event, ATTACH_PROCESS, SLOT_SUBJECT, (uint32_t)id))
        return;
    pid_t ours = proc_translate_id(task->tid, id);
    if (!ours)
        return;
    struct named_process process = look_up(ours);
    builder_attach(event, ATTACH_PROCESS, SLOT_SUBJECT, &process, sizeof process)->index =
        (uint32_t)id;
}

void send_task_name(struct capture *capture, const struct tracee *task)
{
    if (!capture->needs.process_ids)
        return;
    struct named_process process = look_up(task->tid);
    emit_begin(capture, EVENT_THREAD_NAME, task);
    builder_attach_string(&capture->scratch, ATTACH_STRING, SLOT_SUBJECT, process.name);
    emit_send(capture);
}
