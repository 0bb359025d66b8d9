#include "tracer/tracee/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tracer/proc/page_cache.h"
#include "tracer/proc/procfs.h"

/* There may be more address spaces than the tracer can have descriptors, so only a few stay open.
 */
static struct space *open_spaces[8];

void memory_close(struct space *space)
{
    for (size_t i = 0; i < COUNT_OF(open_spaces); i++)
        open_spaces[i] = open_spaces[i] == space ? NULL : open_spaces[i];
    if (space->memory_fd >= 0)
        close(space->memory_fd);
    space->memory_fd = -1;
}

static bool memory_open(struct tracee *task)
{
    static size_t turn;
    struct space *space = task->space;
    if (space->memory_fd >= 0)
        return true;
    struct space **place = &open_spaces[turn++ % COUNT_OF(open_spaces)];
    if (*place && !(*place)->keeps_memory_fd)
        memory_close(*place);
    *place = space;
    space->memory_fd = open(proc_path(task->tid, "mem").text, O_RDWR | O_CLOEXEC);
    return space->memory_fd >= 0;
}

void memory_keep_open(struct tracee *task)
{
    task->space->keeps_memory_fd = memory_open(task);
}

size_t memory_read(struct tracee *task, uint64_t address, void *out, size_t size)
{
    size = readable_without_waiting(task->tid, address, size);
    struct iovec local = {out, size}, remote = {(void *)address, size};
    ssize_t got = process_vm_readv(task->tid, &local, 1, &remote, 1, 0);
    if (got < 0 && (errno == EPERM || errno == ENOSYS) && memory_open(task))
        got = pread(task->space->memory_fd, out, size, (off_t)address);
    return got < 0 ? 0 : (size_t)got;
}

bool memory_write(struct tracee *task, uint64_t address, const void *bytes, size_t size)
{
    return readable_without_waiting(task->tid, address, size) == size && memory_open(task) &&
           pwrite(task->space->memory_fd, bytes, size, (off_t)address) == (ssize_t)size;
}

bool memory_write_data(struct tracee *task, uint64_t address, const void *bytes, size_t size)
{
    struct iovec local = {(void *)bytes, size}, remote = {(void *)address, size};
    return process_vm_writev(task->tid, &local, 1, &remote, 1, 0) == (ssize_t)size ||
           memory_write(task, address, bytes, size);
}
