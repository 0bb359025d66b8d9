/*
 * The front: the process that the user's shell waits for. The tracer is its child.
 *
 * A tracer cannot do both jobs. It must not stop with the job on Ctrl-Z, or the program could not
 * even be continued; and it cannot exit with the command, or a daemon left behind would be killed.
 * So the front relays signals, stops when the tracer stops it, and ends as the command did.
 */
#pragma once

#include "tracer/live/live.h"

/* Returns only in the tracer, with options->front set, or if there can be no second process. */
bool front_split(struct live_options *options, struct failure *failure);

/* Lets the front end while the tracer stays. */
void front_release(const struct live_front *front, const struct live_outcome *outcome);

/* Dies of the outcome's signal, or returns its exit status. */
int end_like(const struct live_outcome *outcome);

/*
 * For -D. It returns twice: in the tracer, and with `*is_caller` set in the process that is to
 * become the command.
 */
bool front_daemonize(struct live_options *options, bool *is_caller, struct failure *failure);
