/* What a listing needs to show process ids with their names, and in the tracer's namespace. */
#pragma once

#include "tracer/capture/state.h"

/* Adds ATTACH_PROCESS for an id that the task used, unless nothing has that id. */
void attach_process(const struct tracee *task, struct event_builder *event, int id);

/* Sends EVENT_THREAD_NAME, if names are needed. */
void send_task_name(struct capture *capture, const struct tracee *task);
