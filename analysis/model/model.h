/*
 * The model of the kernel's state: events go in, and what each did to which file comes out.
 * It never reads /proc or the traced files, so a replay gives the live result.
 */
#pragma once

#include "analysis/model/descriptors.h"
#include "analysis/model/mappings.h"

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
    int64_t start_time, end_time;
    bool exited;
    int wait_status;
    struct task *tasks;
};

/* How an access lies to the last of its direction through the same open file. */
enum step { STEP_FIRST, STEP_SEQUENTIAL, STEP_STRIDED, STEP_RANDOM, STEP_COUNT };

struct access {
    struct open_file *open;
    uint64_t offset, length;
    int fd;
    enum step step;
    bool write;
    bool positioned; /* The call gave an offset, and left the position alone. */
    bool assumed;    /* The trace does not tell the offset. */
    bool unordered;  /* Another call used the same position, or appended, at the same time. */
    bool after_seek; /* A seek chose the offset. */
};

struct closed_descriptor {
    struct open_file *open;
    int fd;
    bool close_on_exec;
};

/* What one event did. It is valid until the next, and what does not apply is 0. */
struct effect {
    struct process *process;
    struct task *task;
    struct open_file *open[2];       /* Behind the call's FD and FD2. */
    struct open_file *made[2];       /* Behind the descriptors that it returned. */
    struct link *subject;            /* What a call or event with no descriptor was about. */
    struct path *directory;          /* Where a relative path that was not found started from. */
    uint64_t map_offset, map_length; /* What it mapped of open[0] or of the subject. */
    const struct closed_descriptor *closed; /* By close_range. */
    size_t closed_count;
    size_t access_count;
    struct access accesses[2];
};

/* What the model had to guess, or could not follow. */
struct doubts {
    uint64_t borrowed_descriptors; /* Uses of one that some other task was seen to open. */
    uint64_t unfinished_transfers; /* Calls on stored files whose result never came. */
    uint64_t unsized_clones;
    uint64_t pooled_files;
};

/* Past `max_unnamed` pipes and sockets, the rest share one file of each type. */
struct model *model_create(uint64_t max_unnamed);
void model_destroy(struct model *model);

const struct effect *model_apply(struct model *model, const struct event *event);

/* Gives the file its id, if it has none. */
void model_enlist(struct model *model, struct file *file);

/* Ids run from 1 to the count. */
size_t model_file_count(const struct model *model);
const struct file *model_file(const struct model *model, size_t id);
size_t model_process_count(const struct model *model);
const struct process *model_process(const struct model *model, size_t id);

size_t model_machine_count(const struct model *model);
const struct doubts *model_doubts(const struct model *model);
size_t task_descriptor_count(const struct task *task);

/* Of an OP_OPEN, wherever its call keeps them. */
uint64_t event_open_flags(const struct event *event);
