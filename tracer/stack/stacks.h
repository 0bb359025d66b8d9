/* Call stacks of stopped tasks, kept as one tree of frames. */
#pragma once

#include <sys/types.h>

#include "stctrace/source.h"

struct stacks;
struct stack_space; /* What is known of the code in one address space. */

struct stacks *stacks_create(void);
void stacks_destroy(struct stacks *stacks); /* After all its spaces. */

/* Cheap: there is one for each fork and exec, and it learns nothing until it is used. */
struct stack_space *stack_space_create(struct stacks *stacks);
void stack_space_destroy(struct stack_space *space);

/* A call has mapped or unmapped this range. */
void stack_space_changed(struct stack_space *space, uint64_t address, uint64_t length);

/*
 * The id of the stopped task's innermost frame, or 0 if there is no stack. Code that is met for the
 * first time is loaded and named here, so take a call's start time afterwards.
 */
uint32_t stacks_capture(struct stack_space *space, pid_t tid);

/* Sends an EVENT_FRAME for each frame that is new since the last call, callers first. */
void stacks_publish(struct stacks *stacks, struct consumer *consumer);
