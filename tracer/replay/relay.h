/* Lets a source and a sink work at the same time, on two threads. */
#pragma once

#include "stctrace/sink.h"

/*
 * Calls `produce` on a second thread, and passes the events that it sends to `sink` on this one.
 * Where there is one processor, or no thread to be had, it hands `produce` the sink itself.
 */
void relay_run(void (*produce)(void *context, struct sink *sink), void *context, struct sink *sink);
