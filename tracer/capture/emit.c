#include "tracer/capture/emit.h"

#include <sys/utsname.h>

#include "tracer/capture/descriptors.h"

static void deliver(struct capture *capture, const struct event *event)
{
    capture->sent_since_flush = true;
    capture->latest_time = MAX(capture->latest_time, event->time + event->duration);
    capture->consumer->event(capture->consumer, event);
}

void emit_announce(struct capture *capture)
{
    if (!capture->unannounced)
        return;
    struct event *call = &capture->unannounced->call.event;
    capture->unannounced = NULL;
    call->kind = EVENT_ENTER;
    deliver(capture, call);
    call->kind = EVENT_CALL;
    call->flags |= CALL_WAS_ENTERED;
}

struct event *emit_begin(struct capture *capture, enum event_kind kind, const struct tracee *task)
{
    struct event *event = builder_begin(&capture->scratch, kind);
    event->flags = KNOWN_TIME;
    event->time = tracees_now(capture->tracees);
    if (task) {
        event->tid = task->tid;
        event->pid = task->process->pid;
    }
    return event;
}

void emit_event(struct capture *capture, const struct event *event)
{
    if (capture->tracees->phase == TRACER_STARTING)
        return;
    emit_announce(capture);
    deliver(capture, event);
}

void emit_send(struct capture *capture)
{
    emit_event(capture, &capture->scratch.event);
}

void emit_start(struct capture *capture, enum source_kind source, const struct buffer *command,
                int64_t time)
{
    struct event *event = emit_begin(capture, EVENT_START, NULL);
    time_t seconds = time / SECOND;
    struct tm local;
    struct utsname machine;
    event->time = time;
    event->start.source = source;
    event->start.promises =
        PROMISES_OF_A_TRACER | capture->promises | (capture->needs.network ? PROMISE_NETWORK : 0);
    event->start.time_base = TIME_EPOCH;
    event->start.utc_offset = localtime_r(&seconds, &local) ? local.tm_gmtoff : 0;
    builder_attach(&capture->scratch, ATTACH_STRING, SLOT_COMMAND, command->bytes, command->size);
    if (uname(&machine) == 0)
        builder_attach_string(&capture->scratch, ATTACH_STRING, SLOT_HOST, machine.nodename);
    emit_send(capture);
}

void emit_end(struct capture *capture)
{
    overhead_report(&capture->overhead, capture->tracees->stops,
                    emit_begin(capture, EVENT_END, NULL));
    emit_send(capture);
}

void emit_warning(struct capture *capture, const char *format, ...)
{
    if (map_get(&capture->warnings_given, (uintptr_t)format))
        return;
    map_put(&capture->warnings_given, (uintptr_t)format, capture);
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    emit_begin(capture, EVENT_NOTE, NULL);
    builder_attach_string(&capture->scratch, ATTACH_STRING, SLOT_MESSAGE, message);
    emit_send(capture);
}

void emit_open_call(struct capture *capture, struct tracee *task, int64_t time)
{
    emit_announce(capture);
    task->call.event.time = time;
    task->call.event.flags |= KNOWN_TIME;
    task->call_open = true;
    if (capture->tracees->phase != TRACER_STARTING)
        capture->unannounced = task;
}

void emit_close_call(struct capture *capture, struct tracee *task)
{
    const struct event *call = &task->call.event;
    task->call_open = false;
    if (capture->unannounced == task)
        capture->unannounced = NULL;
    if (capture->tracees->phase == TRACER_STARTING)
        return;
    if ((call->flags & (CALL_WITHDRAWN | CALL_WAS_ENTERED)) == CALL_WITHDRAWN)
        return;
    emit_announce(capture);
    deliver(capture, call);
    if (call->flags & CALL_WITHDRAWN)
        return;
    if (call->flags & CALL_UNSTOPPED)
        capture->overhead.unstopped_calls++;
    else
        overhead_count_stopped_call(&capture->overhead, call);
}

void emit_abandon_call(struct capture *capture, struct tracee *task, uint32_t why)
{
    if (!task->call_open)
        return;
    descriptors_end_call(task);
    task->call.event.flags |= why;
    emit_close_call(capture, task);
}
