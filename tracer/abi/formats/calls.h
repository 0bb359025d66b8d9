/* The walk over one argument of a call, or over its result. */
#pragma once

#include "tracer/abi/formats/formats.h"

void show_argument(struct decoder *decoder, const struct format *format, int slot);
void show_result(struct decoder *decoder, const struct format *format);

/* It takes no arguments, and a listing shows the mask that it restores instead. */
static inline bool returns_from_signal(const struct event *call)
{
    return call->call == CALL_rt_sigreturn || call->call == CALL_sigreturn;
}
