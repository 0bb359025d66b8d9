/*
 * The fast path: call sites are redirected to a stub, which makes the call from an address that the
 * filter lets through and logs it to memory shared with the tracer. A call that the stub cannot
 * take stops as usual, and the tracer does at that stop what will spare the next.
 *
 * Every function here does nothing where the tracer, or the task's space, has no fast path.
 */
#pragma once

#include "tracer/async/async.h"
#include "tracer/capture/state.h"
#include "tracer/pages/pages.h"
#include "tracer/stack/stacks.h"
#include "tracer/tracee/remote_call.h"
#include "tracer/tracee/stop.h"

#include <signal.h>

/* NULL if the machine cannot have one, or it would be of no use. The last three may be NULL. */
struct fastpath *fastpath_create(struct tracees *tracees, struct capture *capture,
                                 struct stacks *stacks, struct pages *pages, struct async *async);
void fastpath_destroy(struct fastpath *fastpath);

/* The filter has to let through what is called from after `first` and up to `last`. */
struct exempt_addresses {
    uint32_t first, last;
};

struct exempt_addresses fastpath_exempt_addresses(void);

/* At an entry: makes a call that came through a trampoline seem to come from its site. */
void fastpath_locate_call(const struct tracee *task, struct raw_call *call);

/* For a task with our filter. The task may be sent back to make its call again, through the stub.
 */
enum remote_outcome fastpath_on_entry(struct fastpath *fastpath, struct tracee *task,
                                      enum stop_kind kind);

/* At the entry of a clone, once its flags are known. */
void fastpath_before_spawn(struct fastpath *fastpath, struct tracee *task);

/* At the exit stop of a clone or of a mapping call. */
void fastpath_on_exit(struct fastpath *fastpath, struct tracee *task, int64_t result);

/* Sends the calls that have been logged, in order. `stopped` may be NULL. */
void fastpath_drain(struct fastpath *fastpath, const struct tracee *stopped);

/* After a look at a file just opened: the writes that its size includes must come first. */
void fastpath_catch_up(struct fastpath *fastpath, const struct event *call);

/* Drains, and returns how long the next poll can wait. */
int64_t fastpath_poll(struct fastpath *fastpath);

bool fastpath_is_stub(const struct tracee *task, uint64_t ip);

/* Moves a stopped task out of our code to the original site, finishing or undoing its call. */
void fastpath_evict(struct fastpath *fastpath, struct tracee *task);

/* Whether the signal is one that our code caused. If so, the task is ready to go on without it. */
bool fastpath_absorb_signal(struct fastpath *fastpath, struct tracee *task, siginfo_t *info);

/* From now on these calls stop, even at a site that is patched. */
void fastpath_withhold(struct fastpath *fastpath, const struct call_set *calls);

/* The task is about to install the filter at this address, or to change its root. */
void fastpath_on_filter(struct fastpath *fastpath, struct tracee *task, uint64_t program);
void fastpath_on_chroot(struct fastpath *fastpath, struct tracee *task);

/* Ends the fast path of the task's space for good, before its call takes effect. */
void fastpath_shut_down(struct fastpath *fastpath, struct tracee *task);

/* After the task's queues of requests have been looked at, in a stop. */
void fastpath_publish_queues(struct fastpath *fastpath, struct tracee *task, bool some_withdrawn);

/* A task that has left its table of descriptors leaves its lane too. */
void fastpath_check_table(struct fastpath *fastpath, struct tracee *task);

/* A forked child has its parent's patches and arena, but none of its lanes. */
void fastpath_on_fork(struct fastpath *fastpath, struct tracee *child, const struct tracee *parent);
void fastpath_on_first_stop(struct fastpath *fastpath, struct tracee *task);

/* The task is stopped outside the stub. Or it has gone, or runs another program. */
void fastpath_revoke_lane(struct fastpath *fastpath, struct tracee *task);
void fastpath_after_leaving(struct fastpath *fastpath, struct tracee *task);
void fastpath_free_space(struct fastpath *fastpath, struct fast_space *space);
