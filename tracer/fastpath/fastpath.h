/*
 * The fast path: a call site that has stopped often is redirected to a stub, which makes the call
 * from an address that the filter lets through and logs it to memory shared with the tracer.
 * Every function here does nothing where the tracer, or the task's space, has no fast path.
 */
#pragma once

#include "tracer/live/inject.h"
#include "tracer/live/tracer.h"

/* NULL if the machine cannot have one, or the sinks need more than the stub gives. */
struct fastpath *fastpath_create(const struct needs *needs);
void fastpath_destroy(struct fastpath *fastpath);

/* What the filter sees as the instruction pointer of the stub's calls. */
struct exempt_addresses {
    uint32_t program_call, own_call;
};

struct exempt_addresses fastpath_exempt_addresses(void);

/* Counts a filter stop against its site, and patches the site once it is hot. */
enum injection_outcome fastpath_on_entry(struct tracer *tracer, struct task *task);

/* Sends the calls that have been logged, in order. `stopped` may be NULL. */
void fastpath_drain(struct tracer *tracer, const struct task *stopped);

/* After a look at a file that was just opened: the writes that its size includes must come first.
 */
void fastpath_catch_up(struct tracer *tracer, const struct event *call);

/* Drains, and returns how long the next poll can wait. */
int64_t fastpath_poll(struct tracer *tracer);

bool fastpath_is_stub(const struct task *task, uint64_t ip);

/* Moves a stopped task out of our code to the original site, finishing or undoing its call. */
void fastpath_evict(struct tracer *tracer, struct task *task);

/* Whether the signal is one that a patch caused. If so, the task runs the site again. */
bool fastpath_absorb_trap(struct tracer *tracer, struct task *task, const siginfo_t *info);

/* The program is about to remap or rewrite this range. */
void fastpath_vacate(struct tracer *tracer, struct task *task, uint64_t address, uint64_t length);

/* A breakpoint is about to go to this address, so its instruction must run where it is. */
void fastpath_make_way(struct tracer *tracer, struct task *task, uint64_t address);

/* From now on this call stops, even at a site that is patched. */
void fastpath_withhold(struct tracer *tracer, enum call_id call);

/* Ends the fast path of the task's space for good, before its call takes effect. */
void fastpath_shut_down(struct tracer *tracer, struct task *task);

/* These two keep any two tasks from finding the same lane. */
void fastpath_on_new_task(struct tracer *tracer, struct task *task);
void fastpath_on_arch_prctl(struct tracer *tracer, struct task *task);

/* The task is stopped outside the stub, or dead. */
void fastpath_revoke_lane(struct tracer *tracer, struct task *task);

/* A forked child has its parent's patches, but none of its lanes. */
struct fast_space *fastpath_copy_space(const struct fast_space *parent);
void fastpath_free_space(struct fast_space *space);
