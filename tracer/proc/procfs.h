/* Reading /proc. Everything here can fail: the task may be gone, or not ours to look at. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "stctrace/buffer.h"

struct proc_path {
    char text[64];
};

struct proc_path proc_path(pid_t tid, const char *name);
struct proc_path proc_numbered_path(pid_t tid, const char *folder, int number);
struct proc_path proc_thread_path(pid_t pid, pid_t tid, const char *name);

/* Replaces the buffer's content, and ends it with a NUL. */
bool procfs_read(const char *path, struct buffer *content);

/* The text after "NAME:" and its blanks, in a file like status or fdinfo; NULL if absent. */
const char *procfs_field(const struct buffer *content, const char *name);
uint64_t proc_number(const struct buffer *content, const char *name, int base);

/* One field of /proc/TID/status; 0 if it cannot be read. */
uint64_t proc_status(pid_t tid, const char *name, int base);

enum { MAX_NAMESPACE_DEPTH = 33 };

/* The task's id in each pid namespace, from ours to its own. Returns how many there are. */
size_t proc_namespace_ids(pid_t tid, pid_t ids[static MAX_NAMESPACE_DEPTH]);

/* The letter of the task's state; 0 if it is gone. */
char proc_state(pid_t tid);

/* Nanoseconds on a CPU, and ready to run but waiting for one. */
struct schedule_times {
    uint64_t running, queued;
};

/* From a task's open schedstat file. */
bool procfs_read_schedule(int fd, struct schedule_times *times);

struct number_list {
    int *items;
    size_t count, capacity;
};

/* The numeric entries of a folder such as "task" or "fd". The caller frees the items. */
bool proc_list(pid_t pid, const char *folder, struct number_list *numbers);
