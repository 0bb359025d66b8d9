/* Programs that use io_uring and AIO. Most read each block of "data" once. */
#include "tests/tracees/cases.h"
#include "tests/tracees/ring.h"

#include <linux/aio_abi.h>

enum { BLOCK = 512, BLOCKS = 1024, BATCH = 8, FIXED = IOSQE_FIXED_FILE, LINK = IOSQE_IO_LINK };

static char bytes[BLOCK];
static struct ring ring;
static int data;

static void begin(unsigned count, unsigned flags)
{
    data = create_file("data", (off_t)BLOCK * BLOCKS);
    ring = ring_open(count, flags);
    REQUIRE(ring.fd >= 0);
}

static unsigned given_flags(void)
{
    return case_arguments[0] ? strtoul(case_arguments[0], NULL, 0) : 0;
}

static void queue_read(int block, int fd, int flags)
{
    struct io_uring_sqe entry =
        ring_transfer(IORING_OP_READ, fd, bytes, BLOCK, (uint64_t)block * BLOCK);
    entry.flags = flags;
    ring_queue(&ring, entry);
}

static void read_all(int fd, int flags, int batch)
{
    for (int block = 0; block < BLOCKS; block += batch) {
        for (int i = 0; i < batch; i++)
            queue_read(block + i, fd, flags);
        ring_submit(&ring, 0);
        for (int i = 0; i < batch; i++)
            REQUIRE(ring_reap(&ring, 1).res == BLOCK);
    }
}

static void available(void)
{
    REQUIRE(ring_open(BATCH, given_flags()).fd >= 0);
}

static void batches(void)
{
    begin(BATCH, given_flags());
    read_all(data, 0, BATCH);
    ring_close(&ring);
}

static void large_batches(void)
{
    begin(BLOCKS / 2, 0);
    read_all(data, 0, BLOCKS / 2);
}

static void registered(void)
{
    begin(BATCH, 0);
    struct io_uring_rsrc_update update = {.offset = -1U, .data = ring.fd};
    REQUIRE(ring_register(&ring, IORING_REGISTER_FILES, (int[]){-1, data}, 2) == 0);
    REQUIRE(ring_register(&ring, IORING_REGISTER_RING_FDS, &update, 1) == 1);
    REQUIRE(close(data) == 0 && close(ring.fd) == 0 && create_file("other", 0) == data);
    ring.fd = (int)update.offset;
    ring.enter_flags = IORING_ENTER_REGISTERED_RING;
    read_all(1, FIXED, BATCH);
}

static void *reap_all(void *unused)
{
    for (int i = 0; i < BLOCKS; i++)
        REQUIRE(ring_reap(&ring, 1).res == BLOCK);
    return unused;
}

static void two_threads(void)
{
    pthread_t reaper;
    begin(BLOCKS, 0);
    REQUIRE(pthread_create(&reaper, NULL, reap_all, NULL) == 0);
    for (int block = 0; block < BLOCKS; block++) {
        queue_read(block, data, IOSQE_ASYNC);
        ring_submit(&ring, 0);
    }
    REQUIRE(pthread_join(reaper, NULL) == 0);
}

static void in_child(void)
{
    begin(BATCH, 0);
    pid_t child = fork_or_give_up();
    if (child == 0) {
        read_all(data, 0, BATCH);
        _exit(0);
    }
    REQUIRE(reap(child) == 0);
}

/* It waits for a line, so that a tracer can attach. */
static void after_a_line(void)
{
    begin(BATCH, given_flags());
    REQUIRE(ring_register(&ring, IORING_REGISTER_FILES, &data, 1) == 0);
    REQUIRE(ring_run(&ring, (struct io_uring_sqe){.opcode = IORING_OP_NOP}) == 0);
    close(create_file("ready", 0));
    REQUIRE(getchar() == '\n');
    read_all(data, 0, BATCH);
}

static void chains(void)
{
    begin(BATCH, 0);
    int quiet = given_flags() ? IOSQE_CQE_SKIP_SUCCESS : 0;
    REQUIRE(ring_register(&ring, IORING_REGISTER_FILES, &data, 1) == 0);
    for (int i = 0; i < 3; i++) {
        const char *name = (const char *[]){"first", "second", "absent/third"}[i];
        struct io_uring_sqe write = ring_transfer(IORING_OP_WRITE, 0, bytes, 100 + i, 0);
        write.flags = FIXED | LINK | quiet;
        write.user_data = 2;
        ring_queue(&ring, (struct io_uring_sqe){IORING_OP_OPENAT, LINK, .fd = AT_FDCWD,
                                                .addr = (uintptr_t)name, .len = 0600,
                                                .open_flags = O_CREAT | O_WRONLY, .file_index = 1,
                                                .user_data = 1});
        ring_queue(&ring, write);
        ring_queue(&ring,
                   (struct io_uring_sqe){IORING_OP_FSYNC, FIXED | LINK | quiet, .user_data = 3});
        ring_queue(&ring, (struct io_uring_sqe){IORING_OP_CLOSE, .file_index = 1, .user_data = 4});
        ring_submit(&ring, 0);
        while (ring_reap(&ring, 1).user_data != 4)
            continue;
    }
}

static void queue_quiet_write(int fd, unsigned size, int flags)
{
    struct io_uring_sqe write = ring_transfer(IORING_OP_WRITE, fd, bytes, size, 0);
    write.flags = flags | IOSQE_CQE_SKIP_SUCCESS;
    ring_queue(&ring, write);
}

/* Only the first write goes to `opened`, the second goes to `data`, and the last is cancelled. */
static void quiet_writes(void)
{
    begin(BATCH, 0);
    int slots[] = {data, -1, -1}, spared = create_file("spared", 0);
    REQUIRE(ring_register(&ring, IORING_REGISTER_FILES, slots, LENGTH(slots)) == 0);
    ring_queue(&ring, (struct io_uring_sqe){IORING_OP_OPENAT, LINK, .fd = AT_FDCWD,
                                            .addr = (uintptr_t) "opened", .len = 0600,
                                            .open_flags = O_CREAT | O_WRONLY, .file_index = 3});
    queue_quiet_write(2, 100, FIXED | LINK);
    queue_quiet_write(0, 50, FIXED | LINK);
    ring_queue(&ring, (struct io_uring_sqe){IORING_OP_FSYNC, FIXED | LINK, .fd = 2});
    queue_quiet_write(open("data", O_RDONLY), 1, LINK);
    queue_quiet_write(spared, 7, 0);
    ring_submit(&ring, 0);
    while (ring_reap(&ring, 1).res != -EBADF)
        continue;
}

/* The completion is there before the next call, which is not one of the ring's. */
static void opens_unawaited(void)
{
    begin(BATCH, 0);
    ring_queue(&ring, (struct io_uring_sqe){IORING_OP_OPENAT, IOSQE_ASYNC, .fd = AT_FDCWD,
                                            .addr = (uintptr_t) "data"});
    ring_submit(&ring, 0);
    int fd = ring_reap(&ring, 0).res;
    for (int i = 0; i < BLOCKS; i++)
        REQUIRE(read(fd, bytes, BLOCK) == BLOCK);
}

/* Writes to a pipe complete its reads, while the program makes no call of the ring's. */
static void overwritten(void)
{
    enum { READS = 40 };
    int ends[2];
    begin(2, 0);
    REQUIRE(pipe(ends) == 0);
    for (int i = 0; i < READS; i++) {
        ring_queue(&ring, ring_transfer(IORING_OP_READ, ends[0], bytes, 1, i));
        ring_submit(&ring, 0);
    }
    for (int i = 0; i < READS; i++)
        REQUIRE(write(ends[1], "x", 1) == 1 && ring_reap(&ring, 0).res == 1);
}

static void namesakes(void)
{
    begin(BATCH, 0);
    for (int i = 0; i < 2; i++) {
        struct io_uring_sqe entry =
            ring_transfer(IORING_OP_READ, data, bytes, BLOCK, (uint64_t)i * BLOCK);
        entry.user_data = 0;
        ring_queue(&ring, entry);
    }
    ring_submit(&ring, 2);
}

static void never_awaited(void)
{
    begin(BATCH, 0);
    queue_read(0, data, IOSQE_CQE_SKIP_SUCCESS);
    ring_submit(&ring, 0);
    queue_read(1, data, 0);
}

static void polled(void)
{
    begin(BATCH, IORING_SETUP_SQPOLL);
    ring.enter_flags = IORING_ENTER_SQ_WAKEUP;
    read_all(data, 0, BATCH);
    ring_close(&ring);
}

/* With an argument, it takes its completions straight from the ring. */
static void aio(void)
{
    struct {
        _Atomic unsigned id, count, head, tail;
    } *context = NULL;
    struct iocb entries[BATCH + 1], *pointers[BATCH + 1];
    struct io_event events[BATCH];
    data = create_file("data", (off_t)BLOCK * BLOCKS);
    REQUIRE(syscall(SYS_io_setup, BATCH + 1, &context) == 0);
    for (int block = 0; block < BLOCKS; block += BATCH) {
        for (int i = 0; i <= BATCH; i++)
            *(pointers[i] = &entries[i]) = (struct iocb){.aio_fildes = data,
                                                         .aio_buf = (uintptr_t)bytes,
                                                         .aio_nbytes = BLOCK,
                                                         .aio_offset = (int64_t)(block + i) * BLOCK,
                                                         .aio_reserved2 = i == BATCH};
        REQUIRE(syscall(SYS_io_submit, context, BATCH + 1, pointers) == BATCH);
        if (case_arguments[0])
            context->head = context->tail;
        else
            REQUIRE(syscall(SYS_io_getevents, context, BATCH, BATCH, events, NULL) == BATCH);
    }
    REQUIRE(syscall(SYS_io_destroy, context) == 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct named_case cases[] = {
        {"available", available},
        {"batches", batches},
        {"large-batches", large_batches},
        {"registered", registered},
        {"two-threads", two_threads},
        {"in-child", in_child},
        {"after-a-line", after_a_line},
        {"chains", chains},
        {"quiet-writes", quiet_writes},
        {"opens-unawaited", opens_unawaited},
        {"overwritten", overwritten},
        {"namesakes", namesakes},
        {"never-awaited", never_awaited},
        {"polled", polled},
        {"aio", aio},
    };
    return run_named_case(cases, LENGTH(cases), argv);
}
