/*
 * Having a stopped task run a few bytes of ours, with signals blocked. They go after the end of a
 * file's code, in the rest of its last page, and are taken out again. The tracer waits for the task
 * meanwhile, so one such place serves all threads.
 */
#pragma once

#include "tracer/probe/state.h"

/* 0 if the space has no room. */
uint64_t displaced_place(const struct probe_space *space);

/* The mappings may have changed, or have been copied by a fork while our bytes were in. */
void displaced_clean_up(struct tracee *task);

enum passage {
    PASSED,     /* The task is still stopped. */
    PASSED_ON,  /* It has a new wait status, which the waiter holds. */
    NOT_PASSED, /* The same two, with the task back at the instruction, which has not run. */
    NOT_PASSED_ON,
};

/* Runs the instruction, at which the task is stopped with these registers. */
enum passage displaced_step(struct probes *probes, struct tracee *task,
                            const struct instruction *instruction, const struct registers *before);

/* Has the task set its action for SIGTRAP. Its registers stay as they are. */
enum passage displaced_set_trap_action(struct probes *probes, struct tracee *task,
                                       const uint8_t action[SIGNAL_ACTION_SIZE]);
