/* Phrases for the calls whose meaning depends on their arguments and result, and for errors. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tracer/text/write/explain.h"

enum { SMALL_TRANSFER = 512 };

static const char *transfer_remark(const struct event *call, const struct descriptor_facts *file,
                                   bool writing)
{
    int64_t asked = event_value(call, ROLE_LENGTH, call->result);
    bool stored = file && file->stored;
    if (stored && (file->open_flags & O_DIRECT))
        return "O_DIRECT bypasses the page cache, so the call waits for the device";
    if (stored && writing && (file->open_flags & O_DSYNC))
        return "the file was opened for synchronous writes, so the call waits for the device";
    if (call->result < asked && writing)
        return "only part of the %L fitted, so the rest needs another call";
    if (call->result < asked)
        return stored ? "it asked for %L, but the file ends there"
                      : "it asked for %L, but no more was ready";
    if (call->result < SMALL_TRANSFER)
        return "for so little data the call costs more than the copy, so many of these are worth "
               "buffering";
    if (!stored)
        return NULL;
    return writing ? "the data goes to the page cache, and reaches the disk later"
                   : "the data comes from the page cache if it is there, else from the disk";
}

static struct phrase transfer(const struct event *call, const struct descriptor_facts *file,
                              bool writing)
{
    bool has_length = event_has(call, ROLE_LENGTH);
    if (!event_succeeded(call) && writing)
        return (struct phrase){has_length ? "write %L to %f%o" : "write to %f%o", NULL};
    if (!event_succeeded(call))
        return (struct phrase){has_length ? "read up to %L from %f%o" : "read from %f%o", NULL};
    if (!writing && !call->result && event_value(call, ROLE_LENGTH, 1))
        return (struct phrase){"read nothing from %f%o", "that is the end of the file"};
    return (struct phrase){writing ? "write %b to %f%o" : "read %b from %f%o",
                           transfer_remark(call, file, writing)};
}

static struct phrase copy(const struct event *call)
{
    if (!event_succeeded(call))
        return (struct phrase){"copy up to %L from %f%o to %g%O", NULL};
    if (!call->result)
        return (struct phrase){"copy nothing from %f%o to %g", "that is the end of the file"};
    return (struct phrase){
        "copy %b from %f%o to %g%O",
        "the data stays in the kernel, which saves copying it through the program"};
}

static struct phrase seek(const struct event *call)
{
    if (!event_succeeded(call))
        return (struct phrase){"move the position in %f", NULL};
    if (event_value(call, ROLE_WHENCE, 0) == SEEK_CUR && !event_value(call, ROLE_OFFSET, 1))
        return (struct phrase){"ask for the position in %f, which is byte %r", "no data moves"};
    return (struct phrase){"move the position in %f to byte %r", "no data moves"};
}

static struct phrase opening(const struct event *call)
{
    static const char *const plain[] = {"open %f for reading", "open %f for writing",
                                        "open %f for reading and writing",
                                        "open %f for control only"};
    uint64_t flags = event_flags(call, call->call == CALL_creat ? O_WRONLY | O_TRUNC : 0);
    const char *remark = "it is now descriptor %r, and no data has moved yet";
    if (flags & O_DIRECT)
        remark = "it is now descriptor %r, whose I/O bypasses the page cache";
    else if (flags & O_DSYNC)
        remark = "it is now descriptor %r, on which every write waits for the disk";
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return (struct phrase){"create a file with no name in %f", remark};
    if (flags & (O_PATH | O_DIRECTORY))
        return (struct phrase){flags & O_PATH ? "take a handle on %f" : "open the folder %f",
                               remark};
    if ((flags & O_CREAT) && (flags & O_EXCL))
        return (struct phrase){"create the new file %f", remark};
    if (flags & O_TRUNC)
        return (struct phrase){"open %f for writing, emptied or newly made", remark};
    return (struct phrase){flags & O_APPEND ? "open %f for appending" : plain[flags & O_ACCMODE],
                           remark};
}

static struct phrase status(const struct event *call)
{
    const struct file_identity *file = event_identity(call, event_slot(call, ROLE_STAT), 0);
    const char *remark = "no data is read";
    if (file && S_ISDIR(file->mode))
        remark = "it is a folder";
    else if (file && S_ISLNK(file->mode))
        remark = "it is a symbolic link";
    else if (file && S_ISREG(file->mode) && (file->known & IDENTITY_SIZE))
        remark = "it is a file of %S, none of which is read";
    return (struct phrase){"look up the type, size and times of %f", remark};
}

static struct phrase mapping(const struct event *call)
{
    if ((event_value(call, ROLE_FLAGS, 0) & MAP_ANONYMOUS) || event_value(call, ROLE_FD, -1) < 0)
        return (struct phrase){"reserve %L of memory",
                               "each page costs a fault when it is first touched"};
    return (struct phrase){"map %L of %f%o into memory",
                           "pages are read when first touched, and that I/O shows in no call"};
}

static struct phrase control(const struct event *call)
{
    switch (event_value(call, ROLE_COMMAND, -1)) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return (struct phrase){"duplicate the descriptor of %f",
                               "the copy is descriptor %r, and shares its position"};
    case F_GETFD:
    case F_GETFL:
        return (struct phrase){"ask for the flags of the descriptor of %f", "no data moves"};
    case F_SETFD:
    case F_SETFL:
        return (struct phrase){"set the flags of the descriptor of %f to %2", "no data moves"};
    case F_SETLK:
    case F_OFD_SETLK:
        return (struct phrase){"change a lock on part of %f, without waiting", NULL};
    case F_SETLKW:
    case F_OFD_SETLKW:
        return (struct phrase){"change a lock on part of %f, waiting for any other holder", NULL};
    case F_GETLK:
    case F_OFD_GETLK:
        return (struct phrase){"ask who holds a lock on part of %f", NULL};
    default:
        return (struct phrase){"apply the command %1 to %f", NULL};
    }
}

static struct phrase request(const struct event *call)
{
    switch (event_value(call, ROLE_COMMAND, -1)) {
    case TCGETS:
        return (struct phrase){"ask for the terminal settings of %f",
                               "this is how a program tests for a terminal"};
    case TIOCGWINSZ:
        return (struct phrase){"ask for the size of the terminal %f", NULL};
    case FIONREAD:
        return (struct phrase){"ask how many bytes can be read from %f", "no data moves"};
    case REQUEST_FICLONE:
    case REQUEST_FICLONERANGE:
        return (struct phrase){"make %f share the blocks of another file",
                               "no data is copied until one of them changes"};
    default:
        return (struct phrase){"send the request %1 to %f", NULL};
    }
}

static struct phrase spawning(const struct event *call)
{
    uint64_t flags = event_flags(call, call->call == CALL_vfork ? CLONE_VFORK : 0);
    if (flags & CLONE_THREAD)
        return (struct phrase){"start a thread",
                               "it is task %r, and shares memory and descriptors"};
    if (flags & CLONE_VFORK)
        return (struct phrase){"start a process", "it is %r, and borrows this one's memory until "
                                                  "it runs a program, so nothing is copied"};
    return (struct phrase){
        "start a process",
        "it is %r; page tables are copied now, and pages when either side writes to them"};
}

static struct phrase futex(const struct event *call)
{
    switch ((int)call->args[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_LOCK_PI:
    case FUTEX_WAIT_REQUEUE_PI:
        return (struct phrase){"wait for another thread at the lock or condition %0",
                               "the time is spent asleep, not on the CPU"};
    default:
        return (struct phrase){"wake threads that wait at the lock or condition %0", "%r woke"};
    }
}

struct phrase phrase_for_event(const struct event *call, const struct descriptor_facts *file)
{
    enum operation operation = syscall_row(call->call)->operation;
    switch (operation) {
    case OP_READ:
    case OP_WRITE:
        return transfer(call, file, operation == OP_WRITE);
    case OP_COPY:
        return copy(call);
    case OP_SEEK:
        return seek(call);
    case OP_OPEN:
        return opening(call);
    case OP_STAT:
        return status(call);
    case OP_MAP:
        return mapping(call);
    case OP_FCNTL:
        return control(call);
    case OP_IOCTL:
        return request(call);
    case OP_SPAWN:
        return spawning(call);
    case OP_LIST:
        return (struct phrase){"list the folder %f", call->result ? "%b of entries came back"
                                                                  : "there are no more entries"};
    default:
        break;
    }
    if (call->call == CALL_brk && !call->args[0])
        return (struct phrase){"ask where the heap ends", "it ends at %r"};
    if (call->call == CALL_futex || call->call == CALL_futex_time64)
        return futex(call);
    return phrase_for_call(call->call);
}

static const char *const reasons[] = {
    [EPERM] = "the process lacks the privilege for that",
    [ENOENT] = "there is no such file or directory",
    [ESRCH] = "there is no such process",
    [EINTR] = "a signal interrupted it",
    [EIO] = "the device reported an input/output error",
    [ENXIO] = "there is no such device, or nothing at that position",
    [ENOEXEC] = "the file is not in a format that the kernel can run",
    [EBADF] = "the descriptor is not open, or not open for that",
    [ECHILD] = "there is no child to wait for",
    [EAGAIN] = "it would have had to wait, and was told not to",
    [ENOMEM] = "there is not enough memory or address space",
    [EACCES] = "permission was denied, on the file or on a folder on the way to it",
    [EFAULT] = "it gave an address outside the process's memory",
    [EBUSY] = "it is in use",
    [EEXIST] = "that name already exists",
    [EXDEV] = "the two are on different file systems",
    [ENOTDIR] = "part of the path is not a folder",
    [EISDIR] = "it is a folder",
    [EINVAL] = "the kernel does not accept one of the arguments",
    [EMFILE] = "the process has as many descriptors as its limit allows (ulimit -n)",
    [ENOTTY] = "that kind of file does not take this request; it is not a terminal",
    [EFBIG] = "the file would pass the size limit",
    [ENOSPC] = "no space is left on the device",
    [ESPIPE] = "a pipe, socket or terminal has no position",
    [EROFS] = "the file system is read-only",
    [EPIPE] = "nobody reads the other end any more",
    [ENAMETOOLONG] = "the name is too long",
    [ENOSYS] = "this kernel or sandbox does not offer the call",
    [ENOTEMPTY] = "the folder is not empty",
    [ELOOP] = "it met a symbolic link that it must not follow, or too many",
    [ENODATA] = "there is no such attribute",
    [EOPNOTSUPP] = "the file system or protocol does not support that",
    [EADDRINUSE] = "another socket has that address",
    [ENETUNREACH] = "there is no route to that network",
    [ECONNRESET] = "the other side dropped the connection",
    [ETIMEDOUT] = "the time ran out",
    [ECONNREFUSED] = "nothing listens at that address",
    [EINPROGRESS] = "the socket does not wait; the connection is still being made",
};

const char *reason_for_error(const struct event *call)
{
    uint64_t error = (uint64_t)-call->result;
    if (result_is_restart(call->result))
        return "a signal interrupted it; the kernel may run the call again";
    if (error == EINVAL && (call->call == CALL_readlink || call->call == CALL_readlinkat))
        return "it is not a symbolic link";
    if (error == EAGAIN && (call->call == CALL_futex || call->call == CALL_futex_time64))
        return "the value had already changed, so there was no need to wait";
    return error < COUNT_OF(reasons) ? reasons[error] : NULL;
}
