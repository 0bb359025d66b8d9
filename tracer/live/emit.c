#include "tracer/live/emit.h"

#include <sys/utsname.h>

static void deliver(struct tracer *tracer, const struct event *event)
{
    tracer->sent_since_flush = true;
    tracer->consumer->event(tracer->consumer, event);
}

void emit_announce(struct tracer *tracer)
{
    if (!tracer->unannounced)
        return;
    struct event *call = &tracer->unannounced->call.event;
    tracer->unannounced = NULL;
    call->kind = EVENT_ENTER;
    deliver(tracer, call);
    call->kind = EVENT_CALL;
    call->flags |= CALL_WAS_ENTERED;
}

struct event *emit_begin(struct tracer *tracer, enum event_kind kind, const struct task *task)
{
    struct event *event = builder_begin(&tracer->scratch, kind);
    event->flags = KNOWN_TIME;
    event->time = tracer_now(tracer);
    if (task) {
        event->tid = task->tid;
        event->pid = task->process->pid;
    }
    return event;
}

void emit_send(struct tracer *tracer)
{
    if (tracer->phase == TRACER_STARTING)
        return;
    emit_announce(tracer);
    deliver(tracer, &tracer->scratch.event);
}

void emit_start(struct tracer *tracer, enum source_kind source, const struct buffer *command,
                int64_t time)
{
    struct event *event = emit_begin(tracer, EVENT_START, NULL);
    time_t seconds = time / SECOND;
    struct tm local;
    struct utsname machine;
    event->time = time;
    event->start.source = source;
    event->start.promises = PROMISES_OF_A_TRACER;
    event->start.time_base = TIME_EPOCH;
    event->start.utc_offset = localtime_r(&seconds, &local) ? local.tm_gmtoff : 0;
    builder_attach(&tracer->scratch, ATTACH_STRING, SLOT_COMMAND, command->bytes, command->size);
    if (uname(&machine) == 0)
        builder_attach_string(&tracer->scratch, ATTACH_STRING, SLOT_HOST, machine.nodename);
    tracer->phase = TRACER_TRACING;
    emit_send(tracer);
}

void emit_end(struct tracer *tracer)
{
    overhead_report(&tracer->overhead, emit_begin(tracer, EVENT_END, NULL));
    emit_send(tracer);
}

void emit_warning(struct tracer *tracer, const char *format, ...)
{
    if (map_get(&tracer->warnings_given, (uintptr_t)format))
        return;
    map_put(&tracer->warnings_given, (uintptr_t)format, tracer);
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    emit_begin(tracer, EVENT_NOTE, NULL);
    builder_attach_string(&tracer->scratch, ATTACH_STRING, SLOT_MESSAGE, message);
    emit_send(tracer);
}

void emit_open_call(struct tracer *tracer, struct task *task, int64_t time)
{
    emit_announce(tracer);
    task->call.event.time = time;
    task->call.event.flags |= KNOWN_TIME;
    task->call_open = true;
    if (tracer->phase != TRACER_STARTING)
        tracer->unannounced = task;
}

void emit_close_call(struct tracer *tracer, struct task *task)
{
    const struct event *call = &task->call.event;
    task->call_open = false;
    if (tracer->unannounced == task)
        tracer->unannounced = NULL;
    if (tracer->phase == TRACER_STARTING)
        return;
    if ((call->flags & (CALL_WITHDRAWN | CALL_WAS_ENTERED)) == CALL_WITHDRAWN)
        return;
    emit_announce(tracer);
    deliver(tracer, call);
    if (call->flags & CALL_WITHDRAWN)
        return;
    if (call->flags & CALL_UNSTOPPED)
        tracer->overhead.unstopped_calls++;
    else
        overhead_count_stopped_call(&tracer->overhead, call);
}
