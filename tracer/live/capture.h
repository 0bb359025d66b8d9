/* What a call's pointers and descriptors stand for, taken while that is still true. */
#pragma once

#include "tracer/abi/contents.h"
#include "tracer/live/identity.h"

struct stopped_task {
    struct tracer *tracer;
    struct task *task;
};

struct memory_reader capture_reader(struct stopped_task *source);

/* Returns 0 if no stacks are taken. */
uint32_t capture_stack(struct tracer *tracer, struct task *task);

/* `memory` is the task's own, or the fast path's copy of the parts that matter. */
void capture_entry(struct tracer *tracer, struct task *task, const struct memory_reader *memory);

/* The result is set. `opened` is the new descriptor's file if the fast path has looked already. */
void capture_exit(struct tracer *tracer, struct task *task, const struct memory_reader *memory,
                  const struct found_file *opened);
