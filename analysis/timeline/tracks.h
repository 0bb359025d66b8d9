/* The timeline's tracks, one for each task: their names, and the arrows between them. */
#pragma once

#include "analysis/timeline/spool.h"

struct task_track {
    struct track track;
    bool shown, has_schedule;
    char *command;      /* Of the process, if this is its leader. */
    char *name;         /* Of the thread. */
    int64_t busy_until; /* Slices on one track must not overlap. */
    int64_t entered;    /* When its call in progress began, or NOT_KNOWN. */
};

/* All zeros but for the spool is ready for use. */
struct tracks {
    struct spool *spool;
    struct map tasks, hosts;
    struct buffer json;
    uint64_t arrow_count, hidden_tasks, hidden_arrows;
};

/* The task of an event. It is made if the source has not announced it. */
struct task_track *tracks_find(struct tracks *tracks, const struct event *event);

/* Where an event goes that needs no task, and so may come after the task's end. */
struct track track_of(const struct event *event);

/* Takes EVENT_START, EVENT_TASK, EVENT_EXEC, EVENT_EXIT, and EVENT_THREAD_NAME. */
void tracks_follow(struct tracks *tracks, const struct event *event, int64_t time);

/* The track that holds the counters of the event's process. False if it has none. */
bool tracks_find_process(const struct tracks *tracks, const struct event *event,
                         struct track *track);

/* Adds the names of the tasks that never exited, and frees everything. */
void tracks_finish(struct tracks *tracks);
