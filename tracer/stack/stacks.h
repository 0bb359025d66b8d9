/* Call stacks of stopped tasks, kept as one tree of frames. */
#pragma once

#include <sys/types.h>

#include "stctrace/source.h"
#include "tracer/stack/trail.h"
#include "tracer/tracee/tracee.h"

struct stacks;
struct stack_space; /* What is known of the code in one address space. */

/* Frames go to `consumer`, each before its id is first returned. */
struct stacks *stacks_create(struct consumer *const *consumer);
void stacks_destroy(struct stacks *stacks); /* After all its spaces. */

/* The cache of modules, for whoever else wants symbols. */
struct modules *stacks_modules(struct stacks *stacks);

/*
 * The id of the stopped task's innermost frame, or 0 if there is no stack. Code that is met for the
 * first time is loaded and named here, so take a call's start time afterwards.
 * `trail` may be NULL.
 */
uint32_t stacks_take(struct stacks *stacks, struct tracee *task, struct stack_trail *trail);

/* After the task's mapping call. Returns whether that has removed any code that was known. */
bool stacks_follow_mapping(const struct tracee *task, int64_t result);
void stack_space_destroy(struct stack_space *space);
