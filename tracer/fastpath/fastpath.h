/*
 * The fast path: a call site that has stopped often is redirected to a stub, which makes the call
 * from an address that the filter lets through and logs it to memory shared with the tracer.
 * Every function here does nothing where the tracer, or the task's space, has no fast path.
 */
#pragma once

#include "tracer/capture/state.h"
#include "tracer/tracee/remote_call.h"

/* NULL if the machine cannot have one, or the sinks need more than the stub gives. */
struct fastpath *fastpath_create(struct tracees *tracees, struct capture *capture);
void fastpath_destroy(struct fastpath *fastpath);

/* What the filter sees as the instruction pointer of the stub's calls. */
struct exempt_addresses {
    uint32_t program_call, own_call;
};

struct exempt_addresses fastpath_exempt_addresses(void);

/* Counts a filter stop against its site, and patches the site once it is hot. */
enum remote_outcome fastpath_on_entry(struct fastpath *fastpath, struct tracee *task);

/* Sends the calls that have been logged, in order. `stopped` may be NULL. */
void fastpath_drain(struct fastpath *fastpath, const struct tracee *stopped);

/* After a look at a file that was just opened: the writes that its size includes must come first.
 */
void fastpath_catch_up(struct fastpath *fastpath, const struct event *call);

/* Drains, and returns how long the next poll can wait. */
int64_t fastpath_poll(struct fastpath *fastpath);

bool fastpath_is_stub(const struct tracee *task, uint64_t ip);

/* Moves a stopped task out of our code to the original site, finishing or undoing its call. */
void fastpath_evict(struct fastpath *fastpath, struct tracee *task);

/* Whether the signal is one that a patch caused. If so, the task runs the site again. */
bool fastpath_absorb_trap(struct fastpath *fastpath, struct tracee *task, const siginfo_t *info);

/* The program is about to remap or rewrite this range. */
void fastpath_vacate(struct fastpath *fastpath, struct tracee *task, uint64_t address,
                     uint64_t length);

/* From now on these calls stop, even at a site that is patched. */
void fastpath_withhold(struct fastpath *fastpath, const struct call_set *calls);

/* A task that has left its table of descriptors leaves its lane too. */
void fastpath_check_table(struct fastpath *fastpath, struct tracee *task);

/* Ends the fast path of the task's space for good, before its call takes effect. */
void fastpath_shut_down(struct fastpath *fastpath, struct tracee *task);

/* These two keep any two tasks from finding the same lane. */
void fastpath_on_new_task(struct fastpath *fastpath, struct tracee *task);
void fastpath_on_arch_prctl(struct fastpath *fastpath, struct tracee *task);

/* The task is stopped outside the stub, or dead. */
void fastpath_revoke_lane(struct fastpath *fastpath, struct tracee *task);

/* A forked child has its parent's patches, but none of its lanes. */
struct fast_space *fastpath_copy_space(const struct fast_space *parent);
void fastpath_free_space(struct fast_space *space);
