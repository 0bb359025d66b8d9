/* What a process is running, from /proc. */
#pragma once

#include "tracer/capture/state.h"

/* Replaces the buffer's content with the command line, as SLOT_COMMAND holds it. */
void image_read_command(pid_t tid, struct buffer *command);

void image_attach_command(struct event_builder *builder, pid_t tid);
void image_attach_link(struct event_builder *builder, int slot, pid_t tid, const char *link);

/* Sends an EVENT_MAPPING for each mapping of a file, and for anonymous ones if asked. */
void image_send_mappings(struct capture *capture, struct tracee *task, bool anonymous_too);

/* Warns if the task's program was meant to gain privileges, and tracing kept it from them. */
void image_check_privileges(struct capture *capture, struct tracee *task);
