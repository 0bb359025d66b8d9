/*
 * I/O through mappings. Before a large mapping of a file ends, its present pages are reported, as
 * an upper bound. With --touches they are exactly those that were used, and faults give the order.
 *
 * Every function here does nothing if `pages` is NULL.
 */
#pragma once

#include "tracer/capture/state.h"
#include "tracer/tracee/remote_call.h"

/* What madvise can do to which pages are present. */
enum advice {
    ADVICE_DONT_NEED = 4,
    ADVICE_REMOVE = 9,
    ADVICE_PAGE_OUT = 21,
    ADVICE_POPULATE_READ = 22,
    ADVICE_POPULATE_WRITE = 23,
    ADVICE_DONT_NEED_LOCKED = 24,
};

/* NULL if no output has a use for it. It clears capture->needs.touches if the kernel cannot. */
struct pages *pages_create(struct tracees *tracees, struct capture *capture);
void pages_destroy(struct pages *pages);

/* For each task that the trace begins with. What it creates is covered too. */
void pages_add_root(struct pages *pages, struct tracee *task);

/* Once a call has its result, wherever it was seen. */
void pages_note_call(struct pages *pages, struct tracee *task);

/* At every stop, and in between. The second returns how long the next poll can wait. */
void pages_drain(struct pages *pages);
int64_t pages_poll(struct pages *pages, int64_t now);

/* At an entry stop: first this, and the next if the call is then going to run. */
enum remote_outcome pages_before_call(struct pages *pages, struct tracee *task);
void pages_on_entry(struct tracee *task);

/* Only where the last has set task->mapping.follows. */
void pages_on_exit(struct pages *pages, struct tracee *task, int64_t result);

void pages_on_fork(struct pages *pages, struct tracee *child, const struct tracee *parent);
void pages_on_exec(struct pages *pages, struct tracee *task);

/* Nothing more will be seen of the task's space. */
void pages_end_space(struct pages *pages, struct tracee *task);
void pages_free_space(struct touch_space *space);
