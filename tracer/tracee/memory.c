#include "tracer/tracee/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tracer/proc/procfs.h"

bool memory_open(struct tracee *task)
{
    if (task->space->memory_fd < 0)
        task->space->memory_fd = open(proc_path(task->tid, "mem").text, O_RDWR | O_CLOEXEC);
    return task->space->memory_fd >= 0;
}

size_t memory_read(struct tracee *task, uint64_t address, void *out, size_t size)
{
    struct iovec local = {out, size}, remote = {(void *)address, size};
    ssize_t got = process_vm_readv(task->tid, &local, 1, &remote, 1, 0);
    if (got < 0 && (errno == EPERM || errno == ENOSYS) && memory_open(task))
        got = pread(task->space->memory_fd, out, size, (off_t)address);
    return got < 0 ? 0 : (size_t)got;
}

bool memory_write(struct tracee *task, uint64_t address, const void *bytes, size_t size)
{
    return memory_open(task) &&
           pwrite(task->space->memory_fd, bytes, size, (off_t)address) == (ssize_t)size;
}
