/*
 * Probes: the hooks that the loop calls. Each does nothing where `probes` is NULL.
 *
 * Invariants:
 *  - A breakpoint stays in while a task passes it, so no other task can slip by. The instruction
 *    under it is emulated, or a copy of it runs in the unused end of a page of code.
 *  - A task is in that copy only while its trap is being handled. Nothing else ever sees it there.
 *  - A breakpoint's record lasts as long as its code is mapped, even after its byte is restored:
 *    a trap from it may be pending.
 *  - No return address is changed, and no memory is added to the program.
 */
#pragma once

#include "tracer/capture/state.h"
#include "tracer/probe/options.h"
#include "tracer/stack/stacks.h"
#include "tracer/tracee/stop.h"

/* What the probes ask of the loop. */
struct probe_requests {
    struct call_set calls; /* These have to stop. */
    int console_input;     /* Call probes_poll() when it can be read; 0 if there is none. */
    bool interrupt;        /* End the trace as Ctrl-C would. */
    bool leave;            /* End it now, even if the command runs on. */
};

/* NULL if the options ask for none. Call it before the filter is built, and check `failure`. */
struct probes *probes_create(const struct probe_options *options, struct tracees *tracees,
                             struct capture *capture, struct stacks *stacks,
                             struct failure *failure);

/* The same for a source that stops no task. A probe that cannot be set is a failure at once. */
struct kernel_probes;
struct probes *probes_create_in_kernel(const struct probe_options *options, struct tracees *tracees,
                                       struct capture *capture, struct kernel_probes *kernel,
                                       struct failure *failure);
const struct probe_requests *probes_requests(const struct probes *probes);
void probes_destroy(struct probes *probes);

/* What the filter has to give the tracer. */
bool probes_need_call(const struct probes *probes, enum call_id call);

/* The processes of -p are stopped, and known. */
void probes_on_attach(struct probes *probes);

void probes_on_spawn(struct probes *probes, struct tracee *child, const struct tracee *creator,
                     uint64_t flags);
void probes_on_first_stop(struct probes *probes, struct tracee *task);
void probes_on_exec(struct probes *probes, struct tracee *task);
void probes_on_entry(struct probes *probes, struct tracee *task);
void probes_on_exit(struct probes *probes, struct tracee *task, const struct stop *stop);
void probes_on_interrupt(struct probes *probes, struct tracee *task);

/* Returns true if the signal came from a breakpoint. The stop has then been dealt with. */
bool probes_on_signal(struct probes *probes, struct tracee *task, const siginfo_t *info,
                      int64_t now);

/* Serves the console. Returns the time by which to call it again. */
int64_t probes_poll(struct probes *probes);

/* Restores every byte, for good. */
void probes_withdraw(struct probes *probes);

/* Before the trace's last event. Fails if the trace was cut short by a probe that is wrong. */
void probes_finish(struct probes *probes, struct failure *failure);

void probes_free_task(struct tracee *task);
void probes_free_space(struct probes *probes, struct space *space);
