/* What the files of the tally that count a call share. A read takes no name, and rarely memory. */
#pragma once

#include "analysis/stats/tally.h"

struct counted_call {
    struct tally *tally;
    const struct event *event;
    const struct effect *effect;
    struct process_tally *process;
    struct thread_tally *thread;
    struct call_time time;
};

static inline struct counted_call begin_counting(struct tally *tally, const struct event *event,
                                                 const struct effect *effect)
{
    return (struct counted_call){tally, event, effect, tally_process(tally, effect->process),
                                 .thread = tally_thread(tally, event, effect)};
}

/* tally_calls.c. Judges the file's name again, and enlists the file if it is new. */
struct file_tally *tally_judge(struct tally *tally, struct file *file);

/* NULL if the file is not counted. */
static inline struct file_tally *totals_of(struct tally *tally, struct file *file)
{
    struct file_tally *totals = file->id ? tally->files.items[file->id] : NULL;
    if (!totals || totals->judged != file->name->path ||
        totals->judged_after != (uint32_t)file->machine->paths.transplants)
        totals = tally_judge(tally, file);
    return totals->selected ? totals : NULL;
}

static inline struct file_extras *extras_of(struct tally *tally, struct file_tally *totals)
{
    if (!totals->extras)
        totals->extras = arena_take(&tally->arena, sizeof *totals->extras);
    return totals->extras;
}

/* The row of the call's process and this file, brought up to the end of the call. */
static inline struct file_use *use_of(const struct counted_call *call, const struct file *file,
                                      struct file_tally *totals)
{
    uint32_t process = call->effect->process->id;
    if (!totals->last_use || totals->last_use->process != process)
        totals->last_use = file_uses_find(&call->tally->uses, &totals->first_use, process, file->id,
                                          call->tally->now);
    totals->last_use->first = MIN(totals->last_use->first, call->tally->now);
    totals->last_use->last = MAX(totals->last_use->last, call->tally->latest_end);
    return totals->last_use;
}

/* Exact while each process has a row of its own. In a shared one, each change counts. */
static inline void count_process(uint32_t *count, uint32_t *last, const struct counted_call *call)
{
    *count += *last != call->effect->process->id;
    *last = call->effect->process->id;
}

static inline void extend(struct extent *extent, uint64_t start, uint64_t length)
{
    uint64_t end = add_capped(start, length);
    extent->start = extent->end ? MIN(extent->start, start) : start;
    extent->end = MAX(extent->end, end);
}

static inline void blame(const struct counted_call *call, enum habit habit, uint32_t subject)
{
    if (call->effect->stack)
        blame_add(&call->tally->stacks, call->effect->stack, habit, subject);
}

/* tally_accesses.c */
void count_accesses(const struct counted_call *call);

/* tally_lookups.c. A call that failed, or that went by a path. */
void count_outcome(const struct counted_call *call);
