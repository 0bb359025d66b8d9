/* Call stacks of stopped tasks, kept as one tree of frames. */
#pragma once

#include <sys/types.h>

#include "stctrace/sink.h"

struct stacks;
struct stack_space; /* What is known of the code in one address space. */

struct stacks *stacks_create(void);
void stacks_destroy(struct stacks *stacks);

/* Cheap: there is one for each fork and exec, and it learns nothing until it is used. */
struct stack_space *stack_space_create(struct stacks *stacks);
void stack_space_destroy(struct stack_space *space);

/* A call has mapped or unmapped this range. */
void stack_space_changed(struct stack_space *space, uint64_t address, uint64_t length);

/* The task waits meanwhile, so this does the least it can. Returns 0 if there is no stack. */
uint32_t stacks_capture(struct stack_space *space, pid_t tid);

/* Names the frames that are new since the last call, and sends an EVENT_FRAME for each. */
void stacks_publish(struct stacks *stacks, struct sink *sink);
