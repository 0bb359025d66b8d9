/* --explain: what a call did, in one line of plain English. */
#pragma once

#include "stctrace/buffer.h"
#include "stctrace/effect.h"

void explain_call(struct buffer *out, const struct event *call, const struct effect *effect);

/*
 * An action starts with a bare verb, so that it can follow "tried to" as well as be conjugated.
 * The remark is added when the call succeeded. In both, %0 to %5 stand for an argument as a reader
 * would name it, %r for the result, %b for the result in bytes, and %B0 to %B5 for an argument in
 * bytes. %f and %g are the files in the call's first and second roles, %L is its length in bytes,
 * %S the size that it reported, %d the number of its descriptor, and %o and %O say where in those
 * files it read and wrote, if that is known.
 */
struct phrase {
    const char *action, *remark;
};

/* For a call that does the same whatever its arguments. */
struct phrase phrase_for_call(enum call_id call);

/* For one whose meaning depends on them. `file` is what its descriptor stands for, or NULL. */
struct phrase phrase_for_event(const struct event *call, const struct descriptor_facts *file);

/* What follows "but"; NULL if the system's own words for the error will do. */
const char *reason_for_error(const struct event *call);
