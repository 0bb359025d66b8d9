/* The ends of a socket, as -yy shows them. */
#pragma once

#include <stdbool.h>

#include "stctrace/buffer.h"

/* Adds "1.2.3.4:5->6.7.8.9:10" or the like, for a socket of ours. False if it has no address. */
bool describe_socket_ends(struct buffer *out, int fd, uint64_t inode);

/* "127.0.0.1:80", "[::1]:80", "/run/a" or "@abstract"; nothing for any other family. */
void describe_address(struct buffer *out, const void *bytes, size_t size);
