/* Sending events, with an EVENT_ENTER only for a call that something else falls inside. */
#pragma once

#include "tracer/live/tracer.h"

/* Starts an event other than a call in the tracer's scratch builder. `task` may be NULL. */
struct event *emit_begin(struct tracer *tracer, enum event_kind kind, const struct task *task);
void emit_send(struct tracer *tracer);

void emit_start(struct tracer *tracer, enum source_kind source, const struct buffer *command,
                int64_t time);
void emit_end(struct tracer *tracer);

/* Gives each warning once, whatever its arguments. */
void emit_warning(struct tracer *tracer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The task's call begins, or ends. */
void emit_open_call(struct tracer *tracer, struct task *task, int64_t time);
void emit_close_call(struct tracer *tracer, struct task *task);

/* Sends the EVENT_ENTER that is being held back, if there is one. */
void emit_announce(struct tracer *tracer);
