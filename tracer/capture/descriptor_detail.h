/* What -yy adds to a descriptor's name. */
#pragma once

#include "tracer/capture/identity.h"

/* Attaches ATTACH_DETAIL if this kind of file has any. The task is stopped. */
void attach_descriptor_detail(const struct tracee *task, int fd, struct destination place);

/* Negative unless the descriptor is a netlink socket. */
int descriptor_netlink_protocol(const struct tracee *task, int fd);

/* A copy of the task's socket, for the caller to close; or -1. */
int borrow_socket(const struct tracee *task, int fd, uint64_t inode);
