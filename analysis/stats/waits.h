/* The threads that were found blocked, from their EVENT_WAITs. */
#pragma once

#include "stctrace/arena.h"
#include "stctrace/event.h"

struct blocked_thread {
    int32_t pid, tid;
    const char *call, *subject, *holder; /* "" where there is none. */
    const char *command;
    int64_t duration; /* Negative if it is not known. */
    bool idle;
    size_t alike; /* In a digest: how many threads of the process it stands for. */
};

/* All zeros is empty. */
struct blocked_threads {
    ARRAY(struct blocked_thread) list;
    struct arena texts;
};

void blocked_add(struct blocked_threads *threads, const struct event *wait, const char *command);
void blocked_free(struct blocked_threads *threads);

/*
 * One entry for the threads of a process that wait for the same, with the longest of their times.
 * Idle ones come last, and otherwise the longest wait first. It borrows the texts.
 */
struct blocked_threads blocked_digest(const struct blocked_threads *threads);

/* Appends "412 postgres", or "412/415 java" for a thread, or "412 java, 30 threads". */
void blocked_name(const struct blocked_thread *thread, struct buffer *out);

/* Appends "flock /run/a.lock; the lock is held by 97 (cron)". */
void blocked_describe(const struct blocked_thread *thread, struct buffer *out);
