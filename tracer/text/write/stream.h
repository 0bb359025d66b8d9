/* Where a listing's text goes: standard error, a file, or a command. */
#pragma once

#include <sys/types.h>

#include "stctrace/buffer.h"
#include "stctrace/failure.h"

struct stream {
    struct buffer pending;
    char *path; /* NULL for standard error. */
    int fd;     /* -1 for a file that is open only while it is being written. */
    pid_t command;
    bool created; /* The file was not there before. */
    bool stale;   /* The file's old contents have yet to go. */
};

/* `target` is as -o gives it, or NULL. A file keeps its contents until it is first drained. */
bool stream_open(struct stream *stream, const char *target, bool append, struct failure *failure);

/* PREFIX.TID, for -ff. There can be more of these than a process may have descriptors. */
struct stream stream_for_task(const char *prefix, int tid, bool append);

/* Writes out what is pending. If that fails, the text is dropped. */
void stream_drain(struct stream *stream, struct failure *failure);

/* Waits for a command to end. Unless the stream was `used`, a file is left as it was found. */
void stream_close(struct stream *stream, bool used, struct failure *failure);

static inline bool is_command(const char *target)
{
    return target && (target[0] == '|' || target[0] == '!');
}
