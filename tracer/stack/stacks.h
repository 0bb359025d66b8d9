/* Call stacks of stopped tasks, kept as one tree of frames. */
#pragma once

#include <sys/types.h>

#include "stctrace/source.h"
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
 */
uint32_t stacks_take(struct stacks *stacks, struct tracee *task);

/* A call has mapped or unmapped this range. */
void stack_space_changed(struct stack_space *space, uint64_t address, uint64_t length);
void stack_space_destroy(struct stack_space *space);
