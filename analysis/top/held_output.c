#include "analysis/top/held_output.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stctrace/output_file.h"

enum { CHUNK_SIZE = 1 << 16, TAIL_SIZE = 1024, CHUNKS_AT_A_TIME = 4096 };

bool held_output_begin(struct held_output *held, struct failure *failure)
{
    *held = (struct held_output){.scratch = scratch_open(NULL, failure)};
    if (!held->scratch)
        return false;
    held->terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    held->memory = memfd_create("terminal", MFD_CLOEXEC);
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (held->terminal < 0 || held->memory < 0 || null < 0 ||
        fcntl(held->memory, F_SETFL, O_APPEND) != 0) {
        failure_set(failure, "--top cannot hold back the terminal's output: %m");
        fclose(held->scratch);
        return false;
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            dup2(fd == STDIN_FILENO ? null : held->memory, fd);
    close(null);
    return true;
}

static void keep_tail(struct buffer *tail, const char *bytes, size_t size)
{
    buffer_add(tail, bytes, size);
    if (tail->size > TAIL_SIZE) {
        memmove(tail->bytes, tail->bytes + tail->size - TAIL_SIZE, TAIL_SIZE);
        tail->size = TAIL_SIZE;
    }
}

/* What the scratch file has no room for stays in memory. */
bool held_output_collect(struct held_output *held)
{
    char chunk[CHUNK_SIZE];
    off_t before = held->moved;
    /* To open /dev/stdout with O_TRUNC does nothing to a terminal, but empties this. */
    if (lseek(held->memory, 0, SEEK_END) < held->moved)
        held->moved = 0;
    for (int i = 0; i < CHUNKS_AT_A_TIME; i++) {
        ssize_t size = pread(held->memory, chunk, sizeof chunk, held->moved);
        if (size <= 0 || (size = write(fileno(held->scratch), chunk, (size_t)size)) <= 0)
            break;
        keep_tail(&held->tail, chunk, (size_t)size);
        held->moved += size;
    }
    if (held->moved != before)
        fallocate(held->memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, held->moved);
    return held->moved != before;
}

const char *held_output_last_line(const struct held_output *held, struct buffer *out)
{
    const char *bytes = held->tail.bytes;
    size_t end = held->tail.size;
    while (end && strchr("\r\n", bytes[end - 1]))
        end--;
    size_t start = end;
    while (start && !strchr("\r\n", bytes[start - 1]))
        start--;
    out->size = 0;
    if (end)
        buffer_add(out, bytes + start, end - start);
    return buffer_string(out);
}

static void show(int fd, off_t offset)
{
    char chunk[CHUNK_SIZE];
    for (off_t end = lseek(fd, 0, SEEK_END); offset < end;) {
        ssize_t size = pread(fd, chunk, sizeof chunk, offset);
        if (size <= 0 || !write_all(STDERR_FILENO, chunk, (size_t)size))
            return;
        offset += size;
    }
}

void held_output_end(struct held_output *held)
{
    held_output_collect(held);
    dup2(held->terminal, STDERR_FILENO);
    show(fileno(held->scratch), 0);
    show(held->memory, held->moved);
    fclose(held->scratch);
    close(held->memory);
    close(held->terminal);
    buffer_free(&held->tail);
}
