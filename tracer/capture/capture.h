/* What a call's pointers and descriptors stand for, taken while that is still true. */
#pragma once

#include "tracer/abi/contents.h"
#include "tracer/capture/identity.h"

struct stopped_task {
    struct capture *capture;
    struct tracee *task;
};

struct memory_reader capture_reader(struct stopped_task *source);

/* `memory` is the task's own, or the fast path's copy of the parts that matter. */
void capture_entry(struct capture *capture, struct tracee *task,
                   const struct memory_reader *memory);

/* The result is set. `found` is NULL, or what the fast path saw of the two files that it may make.
 */
void capture_exit(struct capture *capture, struct tracee *task, const struct memory_reader *memory,
                  const struct found_file *found);

/* The same two steps for a request, at a stop of the task that submits it or sees it complete. */
void capture_request(struct capture *capture, struct tracee *task, struct event_builder *request,
                     bool opens_into_ring);
void capture_opened_by_request(struct capture *capture, struct tracee *task,
                               struct event_builder *request);
