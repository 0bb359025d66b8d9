/*
 * What the parts of the log reader share.
 *
 * Any function that takes the log may look ahead, which can move the current line: callers fetch
 * it again with current_line() afterwards.
 */
#pragma once

#include "tracer/text/read/damage.h"
#include "tracer/text/read/decode.h"
#include "tracer/text/read/frames.h"
#include "tracer/text/read/log.h"
#include "tracer/text/read/window.h"

/* The id of a first process whose pid the log never gives. Its key is 0 until the log does. */
enum { STAND_IN_TID = 1 };

enum { FOLLOWED_DESCRIPTORS = 256 };

/* A call whose first half has been read. */
struct unfinished_call {
    bool active;
    enum call_id call;
    struct prefix prefix;
    uint32_t stack;
    size_t name_size;
    struct buffer text; /* The name, then the arguments so far. */
};

struct logged_task {
    int32_t key;      /* The id on its lines. */
    int32_t tid, pid; /* Those in its events. */
    int32_t parent_pid;
    enum abi abi;
    bool has_lines;
    bool called_exit;
    int exit_status;
    int32_t early_child;  /* It appeared before the clone that made it returned. */
    uint64_t last_search; /* The last search for a creator that ruled this task out. */
    uint64_t session;     /* That of its last line. */
    uint64_t held[FOLLOWED_DESCRIPTORS / 64]; /* In a leader: those that were seen to be made. */
    struct unfinished_call pending;
};

/* Lines of one kind that could not be used. */
struct line_counts {
    uint64_t count, first_number;
    const char *first_file;
};

struct log {
    struct source source;
    struct window window;
    struct consumer *consumer;
    struct needs needs;
    struct call_set wanted; /* Those to be sent. */
    struct call_set parsed; /* Those too that the reader itself needs. */
    struct call_decoder decoder;
    struct log_frames frames;
    enum time_base time_base;

    struct map tasks;
    struct logged_task *last_task;
    struct logged_task *unprefixed; /* The task of lines without a pid, while that is known. */
    int32_t root_key;
    uint64_t session; /* Counts the times that strace left, or attached anew. */
    uint64_t search_count;
    uint64_t announced_threads; /* By "attached with 3 threads", and not yet seen. */
    enum { EXITS_UNKNOWN, EXITS_SHOWN, EXITS_HIDDEN } exit_lines;

    bool started, has_pids;
    bool has_calls; /* Since strace last attached. */
    struct call_set seen;
    bool ran_loader;   /* A program began, and opened a library. */
    bool silent_exits; /* A task exited without a call. */
    uint32_t damages;  /* A bit for each that was met. */
    uint64_t unparsed_lines, untraced_children;
    struct line_counts foreign_lines, glued_names, lone_halves, guessed_tasks;
};

static inline const struct line *current_line(const struct log *log)
{
    return log->window.current;
}

/* The current line is 0. */
static inline const struct line *log_line_at(struct log *log, size_t distance)
{
    return distance == 0 ? current_line(log) : window_peek(&log->window, distance - 1);
}

static inline struct logged_task *find_task(const struct log *log, int32_t key)
{
    return map_get(&log->tasks, (uint64_t)key);
}

static inline void count_line(struct line_counts *counts, const struct line *line)
{
    if (counts->count++ == 0) {
        counts->first_number = line->number;
        counts->first_file = line->file;
    }
}

/* tasks.c */

/* The task of the current line. EVENT_TASK has been sent for it. */
struct logged_task *log_task_of_line(struct log *log);

/* The current line is the successful end of a call of `creator` that made a task. */
void log_task_spawned(struct log *log, struct logged_task *creator, uint64_t clone_flags);

void log_task_end(struct log *log, struct logged_task *task, int wait_status, bool detached);

/* For a task that has called exit: ends it, unless a line of its own is going to. */
void log_task_exiting(struct log *log, struct logged_task *task);

/* Forgets the task without any event. */
void log_task_remove(struct log *log, struct logged_task *task);

struct event *log_begin_event(struct log *log, enum event_kind kind, const struct logged_task *task,
                              const struct prefix *prefix);
void log_send_event(struct log *log);

/* origin.c */

struct origin {
    int32_t creator_key; /* It may have no task yet. 0 stands for the task of unprefixed lines. */
    uint64_t clone_flags;
    bool has_creator, is_guess;
    bool is_stranger; /* It is known to have had nothing from the tasks before it. */
};

/* Who made the task of the current line, which has not been seen before. */
struct origin log_find_origin(struct log *log, int32_t tid);

/* Whether the current line, a notice, is of strace -p and not of a new child. */
bool log_attaches_anew(struct log *log);

/* The pid of the first process, whose own lines have none; 0 if the lines ahead do not tell. */
int32_t log_find_root_tid(struct log *log);

/* The id on the lines of the child for which the current line's call returned `result`, or 0. */
int32_t log_find_child_key(struct log *log, const struct logged_task *creator, int32_t result);

/* Adds SLOT_CWD to the event being built, if the lines ahead show where the log began. */
void log_attach_cwd(struct log *log);

/* sharing.c */

enum kinship {
    KIN_THREAD,   /* Nothing speaks against it. */
    KIN_PROCESS,  /* It has descriptors of its own. */
    KIN_STRANGER, /* And it was not given those that the process had. */
};

/* What the task of the current line, which has not been seen before, can be to a process. */
enum kinship log_find_kinship(struct log *log, int32_t tid, int32_t pid);

/* Takes note of a descriptor that the current line makes or closes. */
void log_follow_descriptors(struct log *log, struct logged_task *task);

/* gaps.c */

void log_note_gaps(struct log *log);

/* calls.c */

void log_handle_call(struct log *log, struct logged_task *task);
void log_handle_resumed(struct log *log, struct logged_task *task);

/* `leader` has been replaced by the thread `former_key`, which called exec. */
void log_handle_superseded(struct log *log, struct logged_task *leader, int32_t former_key);

/* Sends the task's pending call, if it has one, as a call that never returned. */
void log_abandon_call(struct log *log, struct logged_task *task, bool detached);

/* The id of the current line's stack; 0 if it has none, or nobody needs one for this call. */
uint32_t log_stack_of_line(struct log *log, enum call_id call);

void log_count_unreadable(struct log *log);
