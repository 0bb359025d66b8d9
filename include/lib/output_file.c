#include "stctrace/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stctrace/buffer.h"

enum { DRAFT_ATTEMPTS = 1000 };

bool write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno ==
                 EAGAIN) /* A traced program can do that to the standard error it shares. */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

char *join_path(const char *folder, const char *name)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/%s", folder, name);
    return buffer_string(&path);
}

/* Creates a file under an unused hidden name, or gives that name to the unnamed file `fd`. */
static int claim_draft(const char *folder, int fd, char **draft)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", fd);
    struct buffer name = {0};
    for (int attempt = 0; attempt < DRAFT_ATTEMPTS; attempt++) {
        name.size = 0;
        buffer_format(&name, "%s/.stctrace-%d-%d", folder, getpid(), attempt);
        int result = fd < 0 ? open(name.bytes, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                            : linkat(AT_FDCWD, source, AT_FDCWD, name.bytes, AT_SYMLINK_FOLLOW);
        if (result >= 0) {
            *draft = name.bytes;
            return result;
        }
        if (errno != EEXIST)
            break;
    }
    buffer_free(&name);
    return -1;
}

/* Unnamed where that is possible: the traced program cannot see it, and a crash leaves nothing. */
static int open_draft(const char *folder, char **draft)
{
    int fd = -1;
    if (access("/proc/self/fd", X_OK) == 0)
        fd = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    return fd >= 0 ? fd : claim_draft(folder, -1, draft);
}

static FILE *open_stream(int fd, const char *mode)
{
    FILE *stream = must_exist(fdopen(fd, mode));
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    return stream;
}

bool output_open(struct output_file *file, const char *folder, const char *name,
                 struct failure *failure)
{
    struct stat status;
    *file = (struct output_file){0};
    file->direct = !folder && stat(name, &status) == 0 && !S_ISREG(status.st_mode);
    if (folder)
        file->path = join_path(folder, name);
    else if (file->direct || !(file->path = realpath(name, NULL)))
        file->path = copy_string(name);

    char *parent = copy_string(file->path);
    int fd = file->direct || !name[0] ? open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY)
                                      : open_draft(dirname(parent), &file->draft);
    free(parent);
    if (fd < 0) {
        failure_set(failure, "cannot create %s: %m", file->path);
        output_discard(file);
        return false;
    }
    file->stream = open_stream(fd, "w");
    return true;
}

bool stream_is_whole(FILE *stream)
{
    if (fflush(stream) != 0)
        return false;
    if (!ferror(stream))
        return true;
    /* The stream has forgotten why, but the file is spoilt anyway, so the kernel can be asked. */
    int fd = fileno(stream);
    if (lseek(fd, 0, SEEK_CUR) < 0)
        errno = EPIPE;
    else if (write(fd, "", 1) == 1)
        errno = ENOSPC; /* There has been room again since. */
    return false;
}

const char *write_error_text(int error)
{
    return error == EFBIG ? "File too large (see ulimit -f)" : strerror(error);
}

static bool complete(struct output_file *file)
{
    if (!stream_is_whole(file->stream))
        return false;
    if (!file->direct && !file->draft) {
        char *parent = copy_string(file->path);
        int linked = claim_draft(dirname(parent), fileno(file->stream), &file->draft);
        free(parent);
        if (linked < 0)
            return false;
    }
    int closed = fclose(file->stream);
    file->stream = NULL;
    if (closed != 0 || (!file->direct && rename(file->draft, file->path) != 0))
        return false;
    free(file->draft);
    file->draft = NULL;
    return true;
}

bool output_commit(struct output_file *file, struct failure *failure)
{
    bool whole =
        complete(file) || FAIL(failure, "cannot write %s: %s", file->path, write_error_text(errno));
    output_discard(file);
    return whole;
}

void output_discard(struct output_file *file)
{
    if (file->stream) {
        __fpurge(file->stream);
        fclose(file->stream);
    }
    if (file->draft)
        unlink(file->draft);
    free(file->draft);
    free(file->path);
    *file = (struct output_file){0};
}

FILE *scratch_open(const char *folder, struct failure *failure)
{
    if (!folder)
        folder = getenv("TMPDIR");
    if (!folder || !folder[0])
        folder = "/tmp";
    char *draft = NULL;
    int fd = open_draft(folder, &draft);
    if (fd < 0) {
        failure_set(failure, "cannot create a scratch file in %s: %m", folder);
        return NULL;
    }
    if (draft)
        unlink(draft);
    free(draft);
    return open_stream(fd, "w+");
}
