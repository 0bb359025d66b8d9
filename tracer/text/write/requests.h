/* How a listing shows a request to io_uring. The calls of AIO show their requests themselves. */
#pragma once

#include "stctrace/event.h"
#include "tracer/abi/printer.h"

static inline bool is_listed_request(const struct event *event)
{
    return event_request(event) && event_request(event)->interface == INTERFACE_IO_URING;
}

/* {opcode=IORING_OP_READ, fd=3, offset=0, length=4096, user_data=0x1}; a completion has a result.
 */
void print_request(struct printer *printer, const struct event *request);
