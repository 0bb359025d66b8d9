/* Lets a source and a consumer work at the same time, on two threads. */
#pragma once

#include "stctrace/source.h"

/*
 * Calls `produce` on a second thread, and passes the events that it sends to `consumer` on this
 * one. With one processor, or no thread to be had, it hands `produce` the consumer itself.
 */
void relay_run(void (*produce)(void *context, struct consumer *consumer), void *context,
               struct consumer *consumer);
