#include "tracer/capture/descriptor_detail.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/capture/socket_detail.h"
#include "tracer/proc/procfs.h"

/* A thread with a table of its own fails the last check. */
int borrow_socket(const struct tracee *task, int fd, uint64_t inode)
{
    int process = (int)syscall(SYS_pidfd_open, task->process->pid, 0);
    if (process < 0)
        return -1;
    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    struct stat status;
    if (copy >= 0 && (fstat(copy, &status) != 0 || status.st_ino != inode)) {
        close(copy);
        return -1;
    }
    return copy;
}

struct protocol {
    char name[64]; /* Empty for what is not a socket. */
};

static struct protocol protocol_of(const struct tracee *task, int fd)
{
    struct protocol protocol = {0};
    getxattr(proc_numbered_path(task->tid, "fd", fd).text, "system.sockprotoname", protocol.name,
             sizeof protocol.name - 1);
    return protocol;
}

int descriptor_netlink_protocol(const struct tracee *task, int fd)
{
    struct stat status;
    if (strcmp(protocol_of(task, fd).name, "NETLINK") != 0 ||
        stat(proc_numbered_path(task->tid, "fd", fd).text, &status) != 0)
        return -1;
    int protocol = -1, copy = borrow_socket(task, fd, status.st_ino);
    if (copy >= 0) {
        getsockopt(copy, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
        close(copy);
    }
    return protocol;
}

static void describe_socket(struct buffer *detail, const struct tracee *task, int fd,
                            uint64_t inode)
{
    struct protocol protocol = protocol_of(task, fd);
    if (!protocol.name[0])
        return;
    buffer_format(detail, "%s:[", protocol.name);
    int copy = borrow_socket(task, fd, inode);
    if (copy < 0 || !describe_socket_ends(detail, copy, inode))
        buffer_format(detail, "%ju", (uintmax_t)inode);
    buffer_add_byte(detail, ']');
    if (copy >= 0)
        close(copy);
}

static void describe_pidfd(struct buffer *detail, const struct tracee *task, int fd)
{
    char info[512] = {0};
    int file = open(proc_numbered_path(task->tid, "fdinfo", fd).text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    const char *line = read(file, info, sizeof info - 1) > 0 ? strstr(info, "\nPid:") : NULL;
    long pid = line ? strtol(line + strlen("\nPid:"), NULL, 10) : 0;
    if (pid > 0)
        buffer_format(detail, "pid:%ld", pid);
    close(file);
}

void attach_descriptor_detail(const struct tracee *task, int fd, struct destination place)
{
    const struct attachment *name =
        event_attachment_at(&place.builder->event, ATTACH_NAME, place.slot, place.index);
    struct buffer detail = {0};
    struct statx status;
    if (name && strcmp(name->data, "anon_inode:[pidfd]") == 0)
        describe_pidfd(&detail, task, fd);
    else if (statx(AT_FDCWD, proc_numbered_path(task->tid, "fd", fd).text, AT_STATX_DONT_SYNC,
                   STATX_TYPE | STATX_INO, &status) != 0)
        return;
    else if (S_ISSOCK(status.stx_mode))
        describe_socket(&detail, task, fd, status.stx_ino);
    else if (S_ISCHR(status.stx_mode) || S_ISBLK(status.stx_mode))
        buffer_format(&detail, "%s %u:%u", S_ISCHR(status.stx_mode) ? "char" : "block",
                      status.stx_rdev_major, status.stx_rdev_minor);
    if (detail.size)
        builder_attach(place.builder, ATTACH_DETAIL, place.slot, detail.bytes, detail.size)->index =
            place.index;
    buffer_free(&detail);
}
