/* A build step that does all its work on files through io_uring. */
#include <fcntl.h>
#include <sys/stat.h>

#include "tests/tracees/ring.h"

static struct ring ring;

static int on_path(int opcode, const char *path, unsigned length, const void *second,
                   unsigned flags)
{
    return ring_run(&ring, (struct io_uring_sqe){.opcode = (uint8_t)opcode,
                                                 .fd = AT_FDCWD,
                                                 .addr = (uintptr_t)path,
                                                 .len = length,
                                                 .off = (uintptr_t)second,
                                                 .open_flags = flags});
}

int main(void)
{
    char byte;
    struct statx status;
    ring = ring_open(8, 0);
    if (ring.fd < 0 || on_path(IORING_OP_MKDIRAT, "empty", 0777, NULL, 0) != 0)
        return 77;
    int in = on_path(IORING_OP_OPENAT, "source", 0, NULL, O_RDONLY);
    int out = on_path(IORING_OP_OPENAT, "draft", 0666, NULL, O_RDWR | O_CREAT);
    int updated = on_path(IORING_OP_OPENAT, "updated", 0, NULL, O_RDWR);
    return ring_run(&ring, ring_transfer(IORING_OP_READ, in, &byte, 1, 0)) != 1 ||
           ring_run(&ring, ring_transfer(IORING_OP_WRITE, out, &byte, 1, 0)) != 1 ||
           ring_run(&ring, ring_transfer(IORING_OP_WRITE, updated, &byte, 1, 0)) != 1 ||
           on_path(IORING_OP_RENAMEAT, "draft", (unsigned)AT_FDCWD, "final", 0) != 0 ||
           on_path(IORING_OP_UNLINKAT, "old", 0, NULL, 0) != 0 ||
           on_path(IORING_OP_STATX, "stated", STATX_BASIC_STATS, &status, 0) != 0 ||
           on_path(IORING_OP_OPENAT, "absent", 0, NULL, O_RDONLY) >= 0;
}
