/* Looking a path up as a task would: in its root, its mount namespace and its /proc/self. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* An O_PATH descriptor of ours, or -1. Every symbolic link is followed. `dirfd` is the task's. */
int proc_open_path(pid_t tid, int dirfd, const char *path);

/* Whether the task's root is another folder than that of its mount namespace. */
bool proc_has_changed_root(pid_t tid);

/* The inode of its mount namespace; 0 if that cannot be read. */
ino_t proc_mount_namespace(pid_t tid);
