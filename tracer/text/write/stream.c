#include "tracer/text/write/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stctrace/output_file.h"
#include "stctrace/system.h"

static bool start_command(struct stream *stream, struct failure *failure)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return FAIL(failure, "cannot make a pipe for -o '%s': %m", stream->path);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    char *words[] = {"sh", "-c", stream->path + 1, NULL};
    int error = posix_spawn(&stream->command, "/bin/sh", &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (error) {
        close(ends[1]);
        return FAIL(failure, "cannot run -o '%s': %s", stream->path, strerror(error));
    }
    stream->fd = ends[1];
    return true;
}

static bool open_file(struct stream *stream, bool append, struct failure *failure)
{
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (append ? O_APPEND : 0);
    stream->fd = open(stream->path, flags | O_EXCL, 0666);
    stream->created = stream->fd >= 0;
    if (!stream->created)
        stream->fd = open(stream->path, flags, 0666);
    struct stat status;
    if (stream->fd < 0 || fstat(stream->fd, &status) < 0)
        return FAIL(failure, "cannot write the listing to %s: %m", stream->path);
    stream->stale = !append && !stream->created && S_ISREG(status.st_mode);
    return true;
}

bool stream_open(struct stream *stream, const char *target, bool append, struct failure *failure)
{
    *stream = (struct stream){.fd = STDERR_FILENO};
    if (!target)
        return true;
    stream->path = copy_string(target);
    stream->fd = -1;
    return is_command(target) ? start_command(stream, failure) : open_file(stream, append, failure);
}

struct stream stream_for_task(const char *prefix, int tid, bool append)
{
    struct buffer path = {0};
    buffer_format(&path, "%s.%d", prefix, tid);
    return (struct stream){.path = buffer_string(&path), .fd = -1, .stale = !append};
}

static void note_error(const struct stream *stream, struct failure *failure)
{
    failure_set(failure, "the listing is incomplete: cannot write to %s: %m",
                stream->path ? stream->path : "standard error");
}

void stream_drain(struct stream *stream, struct failure *failure)
{
    size_t size = stream->pending.size;
    stream->pending.size = 0;
    if ((!size && !stream->stale) || failed(failure))
        return;
    int fd = stream->fd;
    if (fd < 0)
        fd = open(stream->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0 || (stream->stale && ftruncate(fd, 0) < 0) ||
        !write_all(fd, stream->pending.bytes, size))
        note_error(stream, failure);
    stream->stale = false;
    if (fd != stream->fd && close(fd) < 0)
        note_error(stream, failure);
}

void stream_close(struct stream *stream, bool used, struct failure *failure)
{
    if (used)
        stream_drain(stream, failure);
    else if (stream->created)
        unlink(stream->path);
    if (stream->path && stream->fd >= 0 && close(stream->fd) < 0)
        note_error(stream, failure);
    /* The tracer may have reaped the command already. */
    if (stream->command)
        TEMP_FAILURE_RETRY(waitpid(stream->command, NULL, 0));
    buffer_free(&stream->pending);
    free(stream->path);
}
