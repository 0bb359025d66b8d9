/* Sending events, with an EVENT_ENTER only for a call that something else falls inside. */
#pragma once

#include "tracer/capture/state.h"

/* Starts an event other than a call in the tracer's scratch builder. `task` may be NULL. */
struct event *emit_begin(struct capture *capture, enum event_kind kind, const struct tracee *task);
void emit_send(struct capture *capture);

/* The same for an event that was made elsewhere. */
void emit_event(struct capture *capture, const struct event *event);

void emit_start(struct capture *capture, enum source_kind source, const struct buffer *command,
                int64_t time);
void emit_end(struct capture *capture);

/* Gives each warning once, whatever its arguments. */
void emit_warning(struct capture *capture, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The task's call begins, or ends. */
void emit_open_call(struct capture *capture, struct tracee *task, int64_t time);
void emit_close_call(struct capture *capture, struct tracee *task);

/* Sends the open call, if there is one, with no result. `why` is an event_flag or 0. */
void emit_abandon_call(struct capture *capture, struct tracee *task, uint32_t why);

/* Sends the EVENT_ENTER that is being held back, if there is one. */
void emit_announce(struct capture *capture);
