/* What --network adds to the socket calls: their peers, and the bytes of a batch of messages. */
#pragma once

#include "tracer/abi/contents.h"
#include "tracer/capture/state.h"

/* From the address that the call gives, if it gives one. */
void network_capture_entry(struct event_builder *call, const struct memory_reader *memory);

/* The call has succeeded. */
void network_capture_exit(const struct tracee *task, struct event_builder *call,
                          const struct memory_reader *memory);

/* Attaches the peer of a socket that is connected. */
void attach_peer(const struct tracee *task, int fd, const struct file_identity *identity,
                 struct event_builder *builder);

/* Whether the call asks how a connect has ended. The second sends the failure, if it was one. */
bool network_asks_for_error(const struct capture *capture, const struct event *call);
void network_send_error(struct capture *capture, struct tracee *task);
