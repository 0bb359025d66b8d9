/* Programs that keep the stub busy. Where a case knows its totals, it writes "expected". */
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <ucontext.h>

#include "tests/tracees/cases.h"
#include "tracer/arch/protocol.h"

enum { HOT = 2000, FILES = 8 };

static int data;
static atomic_long bytes_of[FILES];
static atomic_bool done;

static void read_often(int fd, int times)
{
    char bytes[8];
    for (int i = 0; i < times; i++)
        REQUIRE(pread(fd, bytes, sizeof bytes, i % 512) == sizeof bytes);
}

static void *read_half_a_million(void *unused)
{
    read_often(data, 500000);
    return unused;
}

static void many_reads(void)
{
    data = create_file("data", 4096);
    run_threads(read_half_a_million, 4);
}

/* Every hot call but the copies, through stdio and syscall() as well. */
static void mixture(void)
{
    char bytes[16] = "";
    struct iovec vector = {bytes, 3};
    struct stat status;
    close(create_file("mixed", 4096));
    REQUIRE(symlink("mixed", "alias") == 0 || errno == EEXIST);
    FILE *stream = fopen("stream", "w");
    for (int i = 0; i < 3 * HOT; i++) {
        int fd = open(i % 2 ? "alias" : "mixed", O_RDWR);
        REQUIRE(fstat(fd, &status) == 0 && stat("absent", &status) == -1);
        REQUIRE(read(fd, bytes, 5) == 5 && write(fd, bytes, 7) == 7);
        REQUIRE(readv(fd, &vector, 1) == 3 && writev(fd, &vector, 1) == 3);
        REQUIRE(lseek(fd, 100, SEEK_CUR) == 118 && syscall(SYS_read, fd, bytes, 2) == 2);
        REQUIRE(fcntl(fd, F_GETFL) >= 0 && close(fd) == 0);
        REQUIRE(fputs("line\n", stream) >= 0 && fflush(stream) == 0);
    }
    REQUIRE(fclose(stream) == 0);
}

static void *churn_descriptors(void *seed)
{
    unsigned state = (unsigned)(uintptr_t)seed;
    char name[16], bytes[64];
    for (int i = 0; i < 20000; i++) {
        int file = rand_r(&state) % FILES;
        snprintf(name, sizeof name, "file%d", file);
        int fd = open(name, O_RDONLY);
        ssize_t size = read(fd, bytes, 1 + (size_t)rand_r(&state) % sizeof bytes);
        REQUIRE(size > 0 && close(fd) == 0);
        bytes_of[file] += size;
    }
    return NULL;
}

static void check_place(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    uintptr_t ip = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    REQUIRE(ip < STUB_BASE || ip >= STUB_END);
}

static void start_signal_storm(void)
{
    struct sigaction action = {.sa_sigaction = check_place, .sa_flags = SA_SIGINFO | SA_RESTART};
    REQUIRE(sigaction(SIGALRM, &action, NULL) == 0);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL) == 0);
}

static void racing_descriptors(void)
{
    char name[16];
    for (int file = 0; file < FILES; file++) {
        snprintf(name, sizeof name, "file%d", file);
        close(create_file(name, 100));
    }
    if (case_arguments[0])
        start_signal_storm();
    run_threads(churn_descriptors, 4);
    FILE *expected = fopen("expected", "w");
    for (int file = 0; file < FILES; file++)
        fprintf(expected, "%ld\n", (long)bytes_of[file]);
    REQUIRE(fclose(expected) == 0);
}

/* Signals land on every instruction of the stub, and each copy still has to start where it did. */
static void copies_under_signals(void)
{
    int from = create_file("from", 1 << 20), to = create_file("to", 0);
    start_signal_storm();
    for (off_t i = 0; i < 20000; i++) {
        off_t source = 16 * i, target = 32 * i;
        REQUIRE(syscall(SYS_copy_file_range, from, &source, to, &target, 16, 0) == 16);
    }
}

static void flags_survive(void)
{
    int fd = create_file("data", 4096);
    start_signal_storm();
    for (unsigned long i = 0; i < 200000; i++) {
        const unsigned long arithmetic = 0x8d5;
        unsigned long flags = (i * 0x9e3779b9 >> 7) & arithmetic, after = flags, result;
        __asm__ volatile("lea -128(%%rsp), %%rsp; push %1; popf; mov $8, %%eax; syscall;"
                         "pushf; pop %1; lea 128(%%rsp), %%rsp"
                         : "=&a"(result), "+b"(after)
                         : "D"(fd), "S"(i), "d"(SEEK_SET)
                         : "rcx", "r11", "memory", "cc");
        REQUIRE(result == i && (after & arithmetic) == flags);
    }
}

/* Each victim's file grows by exactly what it wrote. */
static void killed_in_loop(void)
{
    atomic_int *rounds = shared_page();
    char name[16];
    for (int victim = 0; victim < FILES; victim++) {
        snprintf(name, sizeof name, "file%d", victim);
        *rounds = 0;
        pid_t child = fork_or_give_up();
        for (int fd = child ? -1 : create_file(name, 0); child == 0; ++*rounds)
            REQUIRE(write(fd, "abc", 3) == 3);
        while (*rounds < 5 * HOT)
            usleep(100);
        kill(child, SIGKILL);
        reap(child);
    }
}

static void children(void)
{
    int fd = create_file("data", 4096);
    read_often(fd, HOT);
    for (int i = 0; i < 4; i++) {
        pid_t child = fork_or_give_up();
        read_often(fd, 5 * HOT);
        if (child == 0)
            _exit(0);
        REQUIRE(reap(child) == 0);
    }
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    pid_t child = vfork();
    if (child == 0) {
        read_often(create_file("borrowed", 4096), 100);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    REQUIRE(reap(child) == 0);
    read_often(fd, 5 * HOT);
}

/* The number was last used for another file, and no traced call makes it this time. */
static void descriptor_from_nowhere(void)
{
    int hidden = create_file("hidden", 4096), self = (int)syscall(SYS_pidfd_open, getpid(), 0);
    char bytes[5];
    for (int i = 0; i < HOT; i++) {
        int fd = open("/dev/zero", O_RDONLY);
        REQUIRE(read(fd, bytes, sizeof bytes) == sizeof bytes && close(fd) == 0);
    }
    int copy = (int)syscall(SYS_pidfd_getfd, self, hidden, 0);
    REQUIRE(read(hidden, bytes, 5) == 5 && read(copy, bytes, 4) == 4 && close(copy) == 0);
    REQUIRE(read(hidden, bytes, 3) == 3);
}

/* Each library has a site at the same address, with other code around it. */
static void libraries(void)
{
    int fd = create_file("data", 4096);
    for (long i = 0; i < 2; i++) {
        void *library = dlopen(case_arguments[i], RTLD_NOW);
        REQUIRE(library);
        long (*own_pread)(int, void *, size_t) = dlsym(library, "own_pread");
        char bytes[8];
        for (int round = 0; round < 5 * HOT; round++)
            REQUIRE(own_pread(fd, bytes, sizeof bytes) == 8 + i);
        REQUIRE(dlclose(library) == 0);
    }
}

static void *open_until_done(void *sandboxer)
{
    for (int i = 0; !done; i++) {
        REQUIRE(close(open("data", O_RDONLY)) == 0);
        if (!sandboxer && i == HOT) {
            filter_call(SYS_name_to_handle_at, SECCOMP_RET_KILL_PROCESS);
            usleep(20000);
            done = true;
        }
    }
    return NULL;
}

static void sandbox_while_busy(void)
{
    close(create_file("data", 0));
    run_threads(open_until_done, 4);
}

static void mapped_over_stub(void)
{
    int fd = create_file("data", 4096);
    read_often(fd, HOT);
    char *region = mmap((void *)STUB_BASE, STUB_END - STUB_BASE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    REQUIRE(region == (void *)STUB_BASE);
    memset(region, 1, STUB_END - STUB_BASE);
    read_often(fd, HOT);
}

static void overwritten_lane(void)
{
    int fd = create_file("data", 4096);
    read_often(fd, HOT);
    const struct stub_slot *slot = (struct stub_slot *)(uintptr_t) * (uint32_t *)STUB_LONE_SLOT;
    struct shared_lane *lane = (struct shared_lane *)slot->settings.lane;
    memset((char *)slot->settings.arena + lane->ring + lane->head % lane->ring_size, 0x5a, 256);
    lane->head += 256;
    read_often(fd, HOT);
}

static void bad_pointers(void)
{
    struct stat status;
    char *bad = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = create_file("data", 4096);
    for (int i = 0; i < HOT; i++) {
        REQUIRE(syscall(SYS_statx, AT_FDCWD, "data", 0, 0, bad) == -1 && errno == EFAULT);
        REQUIRE(syscall(SYS_openat, AT_FDCWD, bad, O_RDONLY) == -1 && errno == EFAULT);
        REQUIRE(syscall(SYS_newfstatat, AT_FDCWD, bad, &status, ~0) == -1);
        REQUIRE(syscall(SYS_splice, fd, bad, fd, bad, 0, 0) == 0);
    }
}

static void *read_large_blocks(void *heater)
{
    enum { SIZE = 8 << 20 };
    if (heater) {
        for (int i = 0; i < HOT; i++)
            REQUIRE(lseek(data, i, SEEK_SET) == i && pwrite(data, "x", 1, 0) == 1);
        read_often(data, HOT);
        done = true;
    }
    char *block = malloc(SIZE);
    while (!done)
        REQUIRE(syscall(SYS_getrandom, block, SIZE, 0) == SIZE);
    free(block);
    return NULL;
}

/* A call that is interrupted while it runs in the kernel returns what it has so far. */
static void long_calls_beside_patching(void)
{
    data = create_file("data", 4096);
    run_threads(read_large_blocks, 2);
}

static atomic_long writes, most_overlapping;

static void *write_or_rotate(void *rotator)
{
    char name[16];
    for (int file = 1; rotator && file < FILES; file++) {
        snprintf(name, sizeof name, "file%d", file);
        usleep(20000);
        int next = create_file(name, 0);
        long before = writes;
        REQUIRE(dup2(next, data) == data);
        long overlapping = writes - before + 1;
        if (overlapping > most_overlapping)
            most_overlapping = overlapping;
        done = file == FILES - 1;
    }
    for (; !done; writes++)
        REQUIRE(write(data, "x", 1) == 1);
    return NULL;
}

static void rotated_log(void)
{
    data = create_file("file0", 0);
    run_threads(write_or_rotate, 2);
    dprintf(create_file("overlapping", 0), "%ld\n", (long)most_overlapping);
}

static void limited_afterwards(void)
{
    read_often(create_file("data", 4096), HOT);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){32 << 20, 32 << 20}) == 0);
    REQUIRE(shared_page());
}

/* As a sort buffer or a virtual machine's heap does, down to the smallest gap. */
static void crowded_addresses(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    REQUIRE(mmap(NULL, (size_t)4 << 30, PROT_NONE, flags, -1, 0) != MAP_FAILED);
    for (int i = 0; i < 200; i++)
        REQUIRE(mmap(NULL, 16384, PROT_NONE, flags, -1, 0) != MAP_FAILED);
    read_often(create_file("data", 4096), HOT);
}

/* A page of its own, in which the number of the call is at a known place. */
long own_call(long first, long second, long third);
__asm__(".pushsection .text; .p2align 12; .fill 64, 1, 0x90\n"
        "own_call: mov $8, %eax; syscall; ret; .p2align 12; .popsection");

static void rewritten_text(void)
{
    int fd = create_file("data", 4096);
    long (*volatile function)(long, long, long) = own_call;
    char *code = (char *)function, *page = code - 64, *other = shared_page();
    for (int i = 0; i < HOT; i++) {
        REQUIRE(own_call(fd, i, SEEK_SET) == i);
        REQUIRE(mprotect(other, 4096, PROT_READ | PROT_WRITE) == 0);
    }
    REQUIRE(mprotect(page, 4096, PROT_READ | PROT_WRITE) == 0);
    *(volatile char *)(code + 1) = SYS_getpid;
    REQUIRE(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0 && own_call(0, 0, 0) == getpid());
}

static void count_step(int number)
{
    (void)number;
    bytes_of[0]++;
}

static long steps_over_call(int fd)
{
    bytes_of[0] = 0;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | 0x100);
    own_call(fd, 0, SEEK_SET);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~0x100ULL);
    return bytes_of[0];
}

static void single_stepped(void)
{
    int fd = create_file("data", 4096);
    long (*volatile step)(int) = steps_over_call;
    signal(SIGTRAP, count_step);
    long cold = step(fd);
    for (int i = 0; i < HOT; i++)
        own_call(fd, i, SEEK_SET);
    REQUIRE(step(fd) == cold);
}

static int descend(unsigned path, int depth);

/* The size of its frame varies, so only its frame pointer leads to its caller. */
__attribute__((noinline)) static int turn_left(unsigned path, int depth)
{
    volatile char room[16 * (path % 3) + 1];
    room[0] = 1;
    return descend(path, depth) + room[0];
}

__attribute__((noinline)) static int turn_right(unsigned path, int depth)
{
    return descend(path, depth) + 2;
}

__attribute__((noinline)) static int descend(unsigned path, int depth)
{
    if (depth == 0)
        return 1 + (int)lseek(data, 0, SEEK_SET);
    return 1 + (path >> depth & 1 ? turn_left : turn_right)(path, depth - 1);
}

static void branching_stacks(void)
{
    unsigned seed = 1;
    data = create_file("data", 0);
    for (int i = 0; i < 5 * HOT; i++)
        REQUIRE(descend((unsigned)rand_r(&seed), 4) > 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct named_case cases[] = {
        {"many-reads", many_reads},
        {"mixture", mixture},
        {"racing-descriptors", racing_descriptors},
        {"copies-under-signals", copies_under_signals},
        {"flags-survive", flags_survive},
        {"killed-in-loop", killed_in_loop},
        {"children", children},
        {"descriptor-from-nowhere", descriptor_from_nowhere},
        {"libraries", libraries},
        {"sandbox-while-busy", sandbox_while_busy},
        {"mapped-over-stub", mapped_over_stub},
        {"overwritten-lane", overwritten_lane},
        {"bad-pointers", bad_pointers},
        {"long-calls-beside-patching", long_calls_beside_patching},
        {"rotated-log", rotated_log},
        {"crowded-addresses", crowded_addresses},
        {"limited-afterwards", limited_afterwards},
        {"rewritten-text", rewritten_text},
        {"single-stepped", single_stepped},
        {"branching-stacks", branching_stacks},
    };
    return run_named_case(cases, LENGTH(cases), argv);
}
