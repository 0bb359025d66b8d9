/* What a request asks for, as the call that does the same, for a source that sees it in the kernel.
 */
#pragma once

#include "stctrace/source.h"
#include "tracer/arch/queue.h"

/* Each sets the call and its arguments, and adds to the flags. Slots are put in the first range. */
void uring_decode(const struct needs *needs, const struct uring_entry *entry, struct event *event);
void aio_decode(const struct aio_entry *entry, struct event *event);
