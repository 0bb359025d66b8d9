/*
 * The model of the kernel's state: events go in, and what each did to which file comes out.
 * It never reads /proc or the traced files, so a replay gives the live result.
 */
#pragma once

#include "analysis/model/descriptors.h"
#include "analysis/model/mappings.h"
#include "stctrace/effect.h"

struct model;

/* It lasts until the end. A pid that is used again is a new process. */
struct process {
    uint32_t id; /* From 1, in order of appearance. */
    int32_t pid, parent_pid;
    const struct process *parent; /* NULL if it is not in the trace. */
    const struct machine *machine;
    const char *command;    /* Its words, with spaces between. "" if it is not known. */
    const char *executable; /* "" if it is not known. */
    uint32_t threads, live_threads;
    uint32_t stored_requests; /* In flight. */
    int64_t start_time, end_time;
    bool exited;
    int wait_status;
    struct task *tasks;
};

struct closed_descriptor {
    struct open_file *open;
    int fd;
    bool close_on_exec;
};

/* What the model had to guess, or could not follow. */
struct doubts {
    uint64_t borrowed_descriptors; /* Uses of one that some other task was seen to open. */
    uint64_t unfinished_transfers; /* Calls on stored files whose result never came. */
    uint64_t unsized_clones;
    uint64_t pooled_files;
    uint64_t lost_events;
};

struct model *model_create(void);
void model_destroy(struct model *model);

const struct effect *model_apply(struct model *model, const struct event *event);

/* Gives the file its id, if it has none. */
void model_enlist(struct model *model, struct file *file);

/* Ids run from 1 to the count. */
size_t model_file_count(const struct model *model);
const struct file *model_file(const struct model *model, size_t id);
size_t model_process_count(const struct model *model);
const struct process *model_process(const struct model *model, size_t id);

size_t model_frame_count(const struct model *model);
const struct frame *model_frame(const struct model *model, size_t index);
size_t model_machine_count(const struct model *model);
const struct doubts *model_doubts(const struct model *model);
size_t task_descriptor_count(const struct task *task);

/*
 * Replaces `out` with the name of the first or (side 1) the second file of the call in hand, or
 * with "". A path that the program gave is joined to its directory, and not resolved.
 */
const char *model_name_file(struct model *model, int side, struct buffer *out);

/* Of the task in hand. It is not absolute while a log has not shown where the task started. */
const struct path *model_working_directory(const struct model *model);

/* Of an OP_OPEN, wherever its call keeps them. */
uint64_t event_open_flags(const struct event *event);

/* sync_file_range that waits for nothing only starts the writing, and makes nothing durable. */
static inline bool event_is_sync(const struct event *event)
{
    enum { WAIT_AFTER = 4 };
    const struct syscall *row = syscall_row(event->call);
    if (row->operation == OP_SYNC && row->argument_count > 1)
        return event_value(event, ROLE_FLAGS, WAIT_AFTER) & WAIT_AFTER;
    return row->operation == OP_SYNC || row->operation == OP_SYNC_MAP;
}
