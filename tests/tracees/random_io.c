/*
 * random_io FOLDER SEED STEPS [race]: a seeded walk through the calls that the model follows, on
 * files under FOLDER/data. Each transfer adds "file,op,offset,length" to FOLDER/truth.
 *
 * With REQUESTS in the environment, half of what io_uring or AIO can do is left to them.
 * Most calls are free to fail.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/aio_abi.h>

#include "ring.h"
#include "witness.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(walk, ...) ((int[]){__VA_ARGS__})[below(walk, COUNT_OF(((int[]){__VA_ARGS__})))]

enum { FIRST_FD = 3, FD_COUNT = 10, RACERS = 4, RECORD = 24, NO_APPEND = 0x20 };

struct walk {
    uint64_t state;
    int steps, depth;
    char paths[2][PATH_MAX];
};

static unsigned below(struct walk *walk, size_t limit)
{
    walk->state = walk->state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((walk->state >> 33) % limit);
}

static int any_fd(struct walk *walk)
{
    return FIRST_FD + (int)below(walk, FD_COUNT);
}

/* Each has a ring of its own, since the walk closes descriptors and passes to other tasks. */
static int request(struct walk *walk, struct io_uring_sqe entry)
{
    struct ring ring = ring_open(2, PICK(walk, 0, IORING_SETUP_SQE128 | IORING_SETUP_CQE32));
    int high = fcntl(ring.fd, F_DUPFD_CLOEXEC, 100);
    close(ring.fd);
    ring.fd = high;
    bool moves_data = entry.opcode != IORING_OP_CLOSE && entry.fd != AT_FDCWD;
    if (moves_data && below(walk, 2) &&
        ring_register(&ring, IORING_REGISTER_FILES, &entry.fd, 1) == 0) {
        entry.flags = IOSQE_FIXED_FILE;
        entry.fd = 0;
    }
    /* The second call may need no stop. */
    if (below(walk, 2))
        ring_run(&ring, (struct io_uring_sqe){.opcode = IORING_OP_NOP});
    int result = ring_run(&ring, entry);
    ring_close(&ring);
    return result;
}

static long aio_request(struct iocb entry)
{
    static _Thread_local aio_context_t context;
    static _Thread_local pid_t owner;
    struct io_event event = {.res = -1};
    if (owner != getpid() && (context = 0, syscall(SYS_io_setup, 1, &context) != 0))
        abort();
    owner = getpid();
    if (syscall(SYS_io_submit, context, 1, &(struct iocb *){&entry}) == 1)
        while (syscall(SYS_io_getevents, context, 1, 1, &event, NULL) != 1)
            continue;
    return event.res;
}

static bool by_request(struct walk *walk)
{
    return getenv("REQUESTS") && below(walk, 2);
}

static long transfer_by_request(struct walk *walk, int fd, bool writes, const struct iovec *vector,
                                long offset)
{
    bool vectored = below(walk, 2);
    const void *address = vectored ? (const void *)vector : vector->iov_base;
    unsigned length = vectored ? 2 : vector->iov_len;
    int flags = writes ? PICK(walk, 0, RWF_APPEND) : 0;
    if (offset >= 0 && below(walk, 2))
        return aio_request(
            (struct iocb){.aio_lio_opcode = (vectored ? IOCB_CMD_PREADV : IOCB_CMD_PREAD) + writes,
                          .aio_fildes = fd,
                          .aio_buf = (uintptr_t)address,
                          .aio_nbytes = length,
                          .aio_offset = offset,
                          .aio_rw_flags = flags});
    struct io_uring_sqe entry = ring_transfer(
        (vectored ? IORING_OP_READV : IORING_OP_READ) + writes, fd, address, length, offset);
    entry.rw_flags = flags;
    return request(walk, entry);
}

static void transfer_on(struct walk *walk, int fd)
{
    char bytes[600] = "";
    struct view before;
    size_t length = below(walk, sizeof bytes);
    struct iovec vector[] = {{bytes, length / 2}, {bytes, length - length / 2}};
    bool writes = below(walk, 2), vectored = below(walk, 2);
    long offset = below(walk, 2) ? -1 : (long)below(walk, 5000), moved;
    if (!look(fd, &before))
        return;
    if (by_request(walk))
        moved = transfer_by_request(walk, fd, writes, vector, offset);
    else if (vectored)
        moved = writes ? pwritev2(fd, vector, 2, offset, PICK(walk, 0, RWF_APPEND, NO_APPEND))
                       : preadv2(fd, vector, 2, offset, 0);
    else if (offset < 0)
        moved = writes ? write(fd, bytes, length) : read(fd, bytes, length);
    else
        moved = writes ? pwrite(fd, bytes, length, offset) : pread(fd, bytes, length, offset);
    witness(fd, &before, writes, offset, moved);
}

static void transfer(struct walk *walk)
{
    transfer_on(walk, any_fd(walk));
}

static void copy(struct walk *walk)
{
    int from = any_fd(walk), to = any_fd(walk);
    struct view source, target;
    if (!look(from, &source) || !look(to, &target))
        return;
    bool ranged = below(walk, 2);
    off_t in = below(walk, 2) ? -1 : (off_t)below(walk, 3000);
    off_t out = !ranged || below(walk, 2) ? -1 : (off_t)below(walk, 3000);
    off_t *in_pointer = in < 0 ? NULL : &(off_t){in}, *out_pointer = out < 0 ? NULL : &(off_t){out};
    long moved = ranged ? copy_file_range(from, in_pointer, to, out_pointer, below(walk, 900), 0)
                        : sendfile(to, from, in_pointer, below(walk, 900));
    if (moved <= 0)
        return;
    note(source.inode, false, in < 0 ? source.position : in, moved);
    witness(to, &target, true, out, moved);
}

static const char *any_path(struct walk *walk, int which)
{
    static const char *const names[] = {"a",   "b",   "c",   "tab\t\"quote\"\nline\xff",
                                        "d/a", "d/b", "e/a", "./d/../a"};
    const char *name = names[below(walk, COUNT_OF(names))];
    if (below(walk, 2))
        return name;
    snprintf(walk->paths[which], PATH_MAX, "%s/data/%s", folder, name);
    return walk->paths[which];
}

static const char *any_directory(struct walk *walk, int which)
{
    snprintf(walk->paths[which], PATH_MAX, "%s/data/%c", folder, PICK(walk, 'd', 'e', '.'));
    return walk->paths[which];
}

static const char *descriptor_path(struct walk *walk)
{
    snprintf(walk->paths[0], PATH_MAX, "/proc/thread-self/fd/%d", any_fd(walk));
    return walk->paths[0];
}

static int any_flags(struct walk *walk)
{
    return PICK(walk, O_RDWR, O_RDWR, O_RDWR, O_RDONLY, O_WRONLY) | PICK(walk, 0, 0, O_APPEND) |
           PICK(walk, 0, O_CLOEXEC) | PICK(walk, 0, 0, 0, 0, O_TRUNC);
}

static void open_any(struct walk *walk)
{
    unsigned how = below(walk, 10);
    const char *path = how == 0   ? any_directory(walk, 0)
                       : how == 1 ? descriptor_path(walk)
                                  : any_path(walk, 0);
    int flags = any_flags(walk);
    flags |= how == 0   ? O_TMPFILE
             : how == 1 ? 0
                        : PICK(walk, 0, O_CREAT, O_CREAT, O_CREAT | O_EXCL, O_PATH);
    bool creates = how == 0 || (getxattr(path, "user.none", NULL, 0) < 0 && errno == ENOENT);
    int fd = how != 1 && by_request(walk)
                 ? request(walk, (struct io_uring_sqe){IORING_OP_OPENAT, .fd = AT_FDCWD,
                                                       .addr = (uintptr_t)path, .len = 0600,
                                                       .open_flags = flags})
                 : open(path, flags, 0600);
    if (fd >= 0 && creates)
        note_created(fd);
    if (fd >= FIRST_FD + FD_COUNT) {
        dup3(fd, any_fd(walk), flags & O_CLOEXEC);
        close(fd);
    }
}

static void change_descriptor(struct walk *walk)
{
    int fd = any_fd(walk), other = any_fd(walk), copy = -1;
    bool may_unshare = !getenv("REQUESTS"); /* io_uring's workers would keep the old table. */
    switch (below(walk, 9)) {
    case 0:
        if (by_request(walk))
            request(walk, (struct io_uring_sqe){IORING_OP_CLOSE, .fd = fd});
        else
            close(fd);
        break;
    case 1:
        dup2(fd, below(walk, 2) ? fd : other);
        break;
    case 2:
        dup3(fd, other, PICK(walk, 0, O_CLOEXEC));
        break;
    case 3:
        copy = fcntl(fd, PICK(walk, F_DUPFD, F_DUPFD_CLOEXEC), other);
        break;
    case 4:
        fcntl(fd, F_SETFD, PICK(walk, 0, FD_CLOEXEC));
        break;
    case 5:
        ioctl(fd, (unsigned)PICK(walk, FIOCLEX, FIONCLEX));
        break;
    case 6:
        syscall(SYS_close_range, fd, fd + 1,
                PICK(walk, 0, CLOSE_RANGE_CLOEXEC, may_unshare ? CLOSE_RANGE_UNSHARE : 0));
        break;
    case 7:
        unshare(may_unshare ? PICK(walk, CLONE_FILES, CLONE_FS) : 0);
        break;
    default:
        fcntl(fd, F_SETFL, PICK(walk, 0, O_APPEND));
    }
    if (copy >= FIRST_FD + FD_COUNT)
        close(copy);
}

static void seek(struct walk *walk)
{
    lseek(any_fd(walk), (off_t)below(walk, 3000) - 1000, PICK(walk, SEEK_SET, SEEK_CUR, SEEK_END));
}

static void resize(struct walk *walk)
{
    int mode = PICK(walk, 0, FALLOC_FL_KEEP_SIZE, FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE,
                    FALLOC_FL_ZERO_RANGE, FALLOC_FL_COLLAPSE_RANGE, FALLOC_FL_INSERT_RANGE);
    unsigned how = below(walk, 4);
    if (how == 0)
        (void)!ftruncate(any_fd(walk), below(walk, 9000));
    else if (how == 1)
        (void)!truncate(below(walk, 4) ? any_path(walk, 0) : descriptor_path(walk),
                        below(walk, 9000));
    else
        fallocate(any_fd(walk), mode, 4096L * below(walk, 2), 4096);
}

static void change_name(struct walk *walk)
{
    const char *to = any_path(walk, 1);
    unsigned flags = (unsigned)PICK(walk, 0, 0, RENAME_EXCHANGE, RENAME_NOREPLACE);
    if (by_request(walk)) {
        int opcode = PICK(walk, IORING_OP_RENAMEAT, IORING_OP_LINKAT, IORING_OP_UNLINKAT);
        bool has_two = opcode != IORING_OP_UNLINKAT;
        request(walk, (struct io_uring_sqe){
                          opcode, .fd = AT_FDCWD, .addr = (uintptr_t)any_path(walk, 0),
                          .len = has_two ? AT_FDCWD : 0, .addr2 = has_two ? (uintptr_t)to : 0,
                          .rename_flags = opcode == IORING_OP_RENAMEAT ? flags : 0});
        return;
    }
    switch (below(walk, 9)) {
    case 0:
    case 1:
        renameat2(AT_FDCWD, any_path(walk, 0), AT_FDCWD, to, flags);
        break;
    case 2:
        renameat2(AT_FDCWD, any_directory(walk, 0), AT_FDCWD, any_directory(walk, 1), flags);
        mkdir(any_directory(walk, 0), 0700);
        break;
    case 3:
        (void)!link(any_path(walk, 0), to);
        break;
    case 4:
        (void)!linkat(AT_FDCWD, descriptor_path(walk), AT_FDCWD, to, AT_SYMLINK_FOLLOW);
        break;
    case 5:
        (void)!symlink(below(walk, 2) ? "a" : "b", to);
        break;
    case 6:
        (void)!chdir(any_directory(walk, 0));
        break;
    default:
        unlink(to);
    }
}

/* The descriptor may be closed while it is on its way. */
static void pass_descriptor(struct walk *walk)
{
    int ends[2], fd = any_fd(walk);
    struct view view;
    if (!look(fd, &view) || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) != 0)
        return;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof fd)];
    } control = {.header = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    if (sendmsg(ends[0], &message, 0) != 1)
        abort();
    if (below(walk, 2))
        close(fd);
    if (recvmsg(ends[1], &message, PICK(walk, 0, MSG_CMSG_CLOEXEC)) != 1)
        abort();
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    close(ends[0]);
    close(ends[1]);
    transfer_on(walk, fd);
    if (fd >= FIRST_FD + FD_COUNT)
        close(fd);
}

static void *take_steps(void *walk);

static void in_thread(void *(*function)(void *), struct walk *walk)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, walk) != 0 || pthread_join(thread, NULL) != 0)
        abort();
}

static void *exec_walk(void *walk)
{
    char seed[16];
    snprintf(seed, sizeof seed, "%u", below(walk, INT_MAX));
    execl("/proc/thread-self/exe", "random_io", folder, seed, "30", "resume", NULL);
    abort();
}

static void spawn(struct walk *walk)
{
    struct walk inner = {.state = below(walk, INT_MAX), .steps = 30, .depth = walk->depth + 1};
    unsigned how = below(walk, 5);
    if (inner.depth > 2)
        return;
    if (how == 0) {
        in_thread(take_steps, &inner);
        return;
    }
    int status;
    long pid = how == 1
                   ? syscall(SYS_clone, SIGCHLD | PICK(walk, CLONE_FILES, CLONE_FS), 0, 0, 0, 0)
                   : fork();
    if (pid == 0) {
        inner.depth += how == 1 ? 2 : 0; /* The C library does not know of this process. */
        take_steps(&inner);
        if (how == 2)
            in_thread(exec_walk, &inner);
        else if (how != 3)
            exec_walk(&inner);
        _exit(0);
    }
    if (waitpid((pid_t)pid, &status, 0) != pid || status != 0)
        abort();
}

static void *take_steps(void *pointer)
{
    static void (*const moves[])(struct walk *) = {
        transfer, transfer,          transfer,          transfer,    transfer,
        copy,     open_any,          open_any,          open_any,    seek,
        resize,   change_descriptor, change_descriptor, change_name, change_name};
    struct walk *walk = pointer;
    for (int i = 0; i < walk->steps; i++) {
        unsigned roll = below(walk, 60);
        (roll == 0 ? spawn : roll == 1 ? pass_descriptor : moves[roll % COUNT_OF(moves)])(walk);
    }
    return NULL;
}

static int shared_log;

/* Each racer has a file of its own, but they fight over the descriptor numbers. */
static void *race(void *pointer)
{
    struct walk *walk = pointer;
    char name[32];
    snprintf(name, sizeof name, "data/racer%d", walk->depth);
    for (int i = 0; i < walk->steps; i++) {
        int fd = open_own(name, O_RDWR | PICK(walk, 0, O_APPEND));
        if (i == 0)
            note_created(fd);
        transfer_on(walk, fd);
        int copy = dup(fd);
        if (below(walk, 4) || syscall(SYS_close_range, fd, fd, 0) != 0)
            close(fd);
        transfer_on(walk, copy);
        close(copy);
        close(open_own("data/log", O_RDONLY));
        if (write(shared_log, name, RECORD) != RECORD)
            abort();
    }
    return NULL;
}

static void run_race(struct walk *walk)
{
    static struct walk walks[RACERS];
    pthread_t threads[RACERS];
    struct view log;
    note_created(shared_log = open_own("data/log", O_WRONLY | O_APPEND | O_EXCL));
    for (int i = 0; i < RACERS; i++) {
        walks[i] = (struct walk){.state = below(walk, INT_MAX), .steps = walk->steps, .depth = i};
        if (pthread_create(&threads[i], NULL, race, &walks[i]) != 0)
            abort();
    }
    for (int i = 0; i < RACERS; i++)
        pthread_join(threads[i], NULL);
    for (long offset = 0; look(shared_log, &log) && offset < log.size; offset += RECORD)
        note(log.inode, true, offset, RECORD);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    folder = argv[1];
    bool resumed = argc > 4 && strcmp(argv[4], "resume") == 0;
    struct walk walk = {.state = strtoull(argv[2], NULL, 10),
                        .steps = (int)strtol(argv[3], NULL, 10),
                        .depth = resumed ? 2 : 0};
    for (int fd = FIRST_FD; !resumed && fd < FIRST_FD + FD_COUNT; fd++)
        close(fd);
    int fd = open_own("files", O_RDWR);
    if (ftruncate(fd, sizeof *files) != 0)
        return 1;
    files = mmap(NULL, sizeof *files, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (!resumed && (chdir(folder) || mkdir("data", 0700) || chdir("data") || mkdir("d", 0700)))
        return 1;
    if (argc > 4 && !resumed)
        run_race(&walk);
    else
        take_steps(&walk);
    return 0;
}
