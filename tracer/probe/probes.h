/*
 * Probes: the hooks that the live tracer calls. Each does nothing where tracer->probes is NULL.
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

#include "tracer/live/stop.h"
#include "tracer/live/tracer.h"

/* Sets tracer->probes if the options have any, or ask for the console. Before the filter. */
bool probes_create(struct tracer *tracer, struct failure *failure);
void probes_destroy(struct tracer *tracer);

/* What the filter has to give the tracer. */
bool probes_need_call(const struct tracer *tracer, enum call_id call);

/* Whether a probe is on a call that the filter lets through. */
bool probes_need_every_call(const struct tracer *tracer);

/* The processes of -p are stopped, and known. */
void probes_on_attach(struct tracer *tracer);

void probes_on_spawn(struct tracer *tracer, struct task *child, const struct task *creator,
                     uint64_t flags);
void probes_on_first_stop(struct tracer *tracer, struct task *task);
void probes_on_exec(struct tracer *tracer, struct task *task);
void probes_on_entry(struct tracer *tracer, struct task *task);
void probes_on_exit(struct tracer *tracer, struct task *task, const struct stop *stop);
void probes_on_interrupt(struct tracer *tracer, struct task *task);

/* Returns true if the signal came from a breakpoint. The stop has then been dealt with. */
bool probes_on_signal(struct tracer *tracer, struct task *task, const siginfo_t *info, int64_t now);

/* Such a task must take its trap before it is let go. */
bool probes_trap_is_pending(const struct task *task);

/* For code that was read from the space: puts back the bytes that breakpoints hide. */
void probes_show_original(const struct space *space, uint64_t address, uint8_t *bytes, size_t size);
bool probes_occupy(const struct space *space, uint64_t start, uint64_t end);

/* Serves the console. Returns the time by which to call it again. */
int64_t probes_poll(struct tracer *tracer);

/* Restores every byte, for good. */
void probes_withdraw(struct tracer *tracer);

/* Before the trace's last event. Fails if the trace was cut short by a probe that is wrong. */
void probes_finish(struct tracer *tracer, struct failure *failure);

void probes_free_task(struct task *task);
void probes_free_space(struct space *space);
