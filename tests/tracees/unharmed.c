/* Programs that could be hurt by having the stub in them. Each passes untraced. */
#include "tests/tracees/cases.h"

#include <dlfcn.h>
#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { PAGE = 4096, MIB = 1 << 20, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };
enum { READ_WRITE = PROT_READ | PROT_WRITE, ROUNDS = 200 };

static int pipe_ends[2];
static atomic_bool done;

static void read_some(void)
{
    char byte;
    int fd = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 100; i++)
        REQUIRE(read(fd, &byte, 1) == 1);
    REQUIRE(close(fd) == 0);
}

static long status_field(pid_t tid, const char *name)
{
    char path[64], text[PAGE] = "";
    snprintf(path, sizeof path, "/proc/%d/status", tid);
    int fd = open(path, O_RDONLY);
    REQUIRE(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0 && strstr(text, name));
    const char *value = strstr(text, name) + strlen(name) + 1;
    return strcmp(name, "State:") == 0 ? *value : strtol(value, NULL, 10);
}

static void low_addresses(void)
{
    char *wanted = (char *)0x100000;
    int flags = case_arguments[0] ? MAP_FIXED_NOREPLACE : 0;
    read_some();
    REQUIRE(mmap(wanted, MIB, READ_WRITE, PRIVATE | flags, -1, 0) == wanted);
    memset(wanted, 1, MIB);
    read_some();
}

static void set_limit(pid_t pid, const char *kind)
{
    struct rlimit limit = {64 * MIB, 64 * MIB};
    REQUIRE(prlimit(pid, strcmp(kind, "data") == 0 ? RLIMIT_DATA : RLIMIT_AS, &limit, NULL) == 0);
}

static void require_none_of_ours(void)
{
    char text[4 * PAGE] = "";
    read_some();
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(fread(text, 1, sizeof text - 1, maps) > 0 && fclose(maps) == 0);
    REQUIRE(!strstr(text, "memfd:") && strncmp(text, "00080000", 8) != 0);
    REQUIRE(mmap(NULL, (size_t)20 * MIB, READ_WRITE, PRIVATE, -1, 0) != MAP_FAILED);
}

static void limit_by_own_id(void)
{
    read_some();
    set_limit(getpid(), case_arguments[0]);
    require_none_of_ours();
}

static void limit_from_parent(void)
{
    char byte = 0;
    REQUIRE(pipe(pipe_ends) == 0);
    pid_t child = fork_or_give_up();
    if (child == 0) {
        REQUIRE(read(pipe_ends[0], &byte, 1) == 1);
        require_none_of_ours();
        _exit(0);
    }
    set_limit(child, "address space");
    REQUIRE(write(pipe_ends[1], &byte, 1) == 1 && reap(child) == 0);
}

static atomic_int blocked_tid;

static void *block_spin_or_limit(void *role)
{
    char byte = 0;
    if (role == (void *)0) {
        blocked_tid = gettid();
        REQUIRE(read(pipe_ends[0], &byte, 1) == 1);
    } else if (role == (void *)1) {
        while (!blocked_tid || status_field(blocked_tid, "State:") != 'S')
            sched_yield();
        struct rlimit limit = {(rlim_t)8 << 30, (rlim_t)8 << 30};
        REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
        require_none_of_ours();
        done = true;
        REQUIRE(write(pipe_ends[1], &byte, 1) == 1);
    }
    while (!done)
        read_some();
    return NULL;
}

static void limit_beside_threads(void)
{
    REQUIRE(pipe(pipe_ends) == 0);
    run_threads(block_spin_or_limit, 4);
}

static void locked_memory(void)
{
    read_some();
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0 || errno == ENOMEM || errno == EPERM);
    read_some();
    REQUIRE(status_field(getpid(), "VmLck:") <= status_field(getpid(), "VmSize:"));
    REQUIRE(status_field(getpid(), "VmSize:") < 16 * 1024L);
}

/* The name lies in a mapping of the file that the call empties. */
static void name_truncated(void)
{
    signal(SIGBUS, SIG_IGN);
    for (int i = 0; i < ROUNDS; i++) {
        int fd = create_file("self", 0);
        REQUIRE(write(fd, "self", 5) == 5);
        const char *name = mmap(NULL, 5, PROT_READ, MAP_SHARED, fd, 0);
        REQUIRE(i % 2 ? truncate(name, 0) == 0 : close(open(name, O_WRONLY | O_TRUNC)) == 0);
        REQUIRE(munmap((void *)name, 5) == 0 && close(fd) == 0);
    }
    REQUIRE(signal(SIGBUS, SIG_DFL) == SIG_IGN);
}

static char *fifo_name;

static void *open_or_unmap(void *unmaps)
{
    if (!unmaps) {
        blocked_tid = gettid();
        REQUIRE(open(fifo_name, O_RDONLY) >= 0);
        return NULL;
    }
    while (!blocked_tid || status_field(blocked_tid, "State:") != 'S')
        sched_yield();
    REQUIRE(munmap(fifo_name, PAGE) == 0);
    while (open("fifo", O_WRONLY | O_NONBLOCK) < 0)
        sched_yield();
    return NULL;
}

static void name_unmapped(void)
{
    REQUIRE(mkfifo("fifo", 0644) == 0);
    fifo_name = memcpy(mmap(NULL, PAGE, READ_WRITE, PRIVATE, -1, 0), "fifo", 5);
    signal(SIGSEGV, SIG_IGN);
    run_threads(open_or_unmap, 2);
    REQUIRE(signal(SIGSEGV, SIG_DFL) == SIG_IGN);
}

static void ignore(int number)
{
    (void)number;
}

/* As a library that hooks functions does. The patches go, and come back once reads are many. */
static void *fork_or_unpatch(void *forks)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    void *page = (void *)((uintptr_t)read & -(uintptr_t)PAGE);
    for (int i = 0; !forks && i < ROUNDS; i++) {
        read_some();
        REQUIRE(mprotect(page, (size_t)2 * PAGE, READ_WRITE | PROT_EXEC) == 0);
        REQUIRE(mprotect(page, (size_t)2 * PAGE, PROT_READ | PROT_EXEC) == 0);
        done = i == ROUNDS - 1;
    }
    while (!done) {
        pid_t child = fork_or_give_up();
        if (child == 0)
            REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){1UL << 40, 1UL << 40}) == 0);
        read_some();
        if (child == 0)
            _exit(0);
        REQUIRE(reap(child) == 0);
    }
    return NULL;
}

static void forks_while_unpatching(void)
{
    signal(SIGTRAP, ignore);
    run_threads(fork_or_unpatch, 3);
    REQUIRE(signal(SIGTRAP, SIG_DFL) == ignore);
}

static void first_descriptor(void)
{
    REQUIRE(open("/dev/null", O_RDONLY) == 3);
    _exit(0);
}

/* The stop signals land inside the stub's setting up, too. */
static void stopped_at_start(void)
{
    closefrom(3);
    for (int i = 0, status = 0; i < ROUNDS; i++) {
        pid_t child;
        REQUIRE(posix_spawn(&child, "/proc/self/exe", NULL, NULL,
                            (char *[]){"unharmed", "first-descriptor", NULL}, environ) == 0);
        int stops_left = 200; /* On a busy machine the child may get no time between two. */
        do {
            if (stops_left-- > 0)
                kill(child, SIGSTOP);
            REQUIRE(waitpid(child, &status, WUNTRACED) == child);
            if (WIFSTOPPED(status))
                kill(child, SIGCONT);
            for (volatile int spin = 0; spin < 200 * i; spin++)
                continue;
        } while (WIFSTOPPED(status));
        REQUIRE(status == 0);
    }
}

/* filtered NUMBER COMMAND...: under a filter that kills for that call. */
static void filtered(void)
{
    filter_call((unsigned)strtoul(case_arguments[0], NULL, 10), SECCOMP_RET_KILL_PROCESS);
    execvp(case_arguments[1], case_arguments + 1);
    REQUIRE(false);
}

/* As the sandboxes do that let calls come only from the program's own code. */
static void filtered_by_address(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer) + 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    read_some();
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(code), code}) ==
            0);
    read_some();
    execlp("echo", "echo", "ok", NULL);
}

/* A tracer that may not trace everything loses sight of this process's memory. */
static void changes_user(void)
{
    read_some();
    REQUIRE(setuid(65534) == 0);
    signal(SIGALRM, ignore);
    REQUIRE(pipe(pipe_ends) == 0);
    pid_t child = fork_or_give_up();
    ualarm(200, 200);
    for (int i = 0; i < ROUNDS; i++)
        read_some();
    ualarm(0, 0);
    if (child == 0)
        _exit(0);
    REQUIRE(reap(child) == 0);
}

static void many_files(void)
{
    char name[16];
    for (int i = 0; i < 60000; i++) {
        snprintf(name, sizeof name, "file%d", i);
        int fd = create_file(name, 0);
        REQUIRE(write(fd, name, 1) == 1 && close(fd) == 0 && unlink(name) == 0);
    }
}

static void many_processes(void)
{
    char byte;
    REQUIRE(pipe(pipe_ends) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        if (fork_or_give_up() == 0) {
            close(pipe_ends[1]);
            read_some();
            REQUIRE(read(pipe_ends[0], &byte, 1) == 0);
            read_some();
            _exit(0);
        }
    }
    for (int i = 0; i < 3000; i++) /* Each is a stop, at which the idle lanes are visited. */
        REQUIRE(unshare(0) == 0);
    close(pipe_ends[1]);
    for (int status = 0; wait(&status) > 0;)
        REQUIRE(status == 0);
}

/* The name is on a page that only the file's server can supply. */
static void name_not_yet_read(void)
{
    int fd = open(case_arguments[0], O_RDONLY);
    const char *name = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
    REQUIRE(open(name, O_RDONLY) >= 0);
}

static void require_code_as_in_file(const unsigned char *code, size_t size)
{
    Dl_info where;
    unsigned char original[PAGE];
    REQUIRE(dladdr(code, &where));
    int fd = open(where.dli_fname, O_RDONLY);
    REQUIRE(pread(fd, original, size, code - (unsigned char *)where.dli_fbase) == (ssize_t)size);
    REQUIRE(memcmp(code, original, size) == 0);
}

static void hooks_libc(void)
{
    read_some();
    unsigned char *page = (unsigned char *)((uintptr_t)dlsym(RTLD_DEFAULT, "read") & -PAGE);
    REQUIRE(mprotect(page, PAGE, READ_WRITE | PROT_EXEC) == 0);
    require_code_as_in_file(page, PAGE);
}

/* A wrapper that follows zeros, and constants that look like one. */
__asm__(".text\n.fill 600, 1, 0x90\nret\n.byte 0, 0, 0\n"
        "close_after_fill: mov $3, %eax\nsyscall\nret\n.fill 600, 1, 0x90\n"
        ".section .rodata\ncarried_code: .fill 300, 1, 0x90\nmov $3, %eax\nsyscall\n"
        ".fill 300, 1, 0x90\n.text");
long close_after_fill(long fd);
extern const volatile unsigned char carried_code[];

static void code_after_fill(void)
{
    for (int i = 0; i < ROUNDS; i++)
        REQUIRE(close_after_fill(-1) == -EBADF);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void code_as_data(void)
{
    read_some();
    run_threads(do_nothing, 1);
    REQUIRE(carried_code[300] == 0xb8);
}

static void moves_its_code(void)
{
    extern char etext[], __executable_start[]; // NOLINT(bugprone-reserved-identifier,cert-dcl*)
    read_some();
    size_t size = (size_t)(etext - __executable_start + PAGE - 1) & -(size_t)PAGE;
    char *copy = mmap(NULL, size, READ_WRITE, PRIVATE, -1, 0);
    memcpy(copy, __executable_start, size);
    REQUIRE(mprotect(copy, size, PROT_READ | PROT_EXEC) == 0);
    REQUIRE(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, __executable_start) !=
            MAP_FAILED);
    set_limit(0, "address-space");
    require_none_of_ours();
}

static void limit_under_filter(void)
{
    read_some();
    filter_call(SYS_memfd_create, SECCOMP_RET_ERRNO | EPERM);
    set_limit(0, "address-space");
    require_none_of_ours();
}

/* No instruction before this call is long enough for a jump. */
__asm__(".text\n.p2align 9\n.fill 300, 1, 0x90\nret\npadded_read: xor %eax, %eax\nsyscall\n"
        "after_padded_read: ret\n.fill 32, 1, 0xcc");
long padded_read(long fd, void *buffer, size_t size);
extern char after_padded_read[];

static void on_trapped_call(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    done = info->si_call_addr == after_padded_read;
}

static void filtered_at_padded_site(void)
{
    for (int i = 0; i < ROUNDS; i++)
        REQUIRE(padded_read(-1, NULL, 0) == -EBADF);
    sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = on_trapped_call, .sa_flags = SA_SIGINFO},
              NULL);
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(uintptr_t)after_padded_read, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (case_arguments[0]) {
        REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
        REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                      &(struct sock_fprog){LENGTH(code), code}) == 0);
        REQUIRE(padded_read(-1, NULL, 0) == -EBADF);
    } else {
        filter_call(SYS_read, SECCOMP_RET_TRAP);
        padded_read(-1, NULL, 0);
        REQUIRE(done);
    }
}

static void name_before_absent_page(void)
{
    static const char name[] = "/dev/null";
    char *pages = mmap(NULL, (size_t)2 * PAGE, READ_WRITE, PRIVATE, -1, 0);
    char *placed = memcpy(pages + PAGE - 2 * sizeof name, name, sizeof name);
    unsigned char present[2];
    run_threads(do_nothing, 1);
    for (int i = 0; i < ROUNDS; i++)
        REQUIRE(close(open(placed, O_RDONLY)) == 0);
    REQUIRE(mincore(pages, sizeof present * PAGE, present) == 0 && !(present[1] & 1));
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct named_case cases[] = {
        {"low-addresses", low_addresses},
        {"limit-by-own-id", limit_by_own_id},
        {"limit-from-parent", limit_from_parent},
        {"limit-beside-threads", limit_beside_threads},
        {"locked-memory", locked_memory},
        {"name-truncated", name_truncated},
        {"name-unmapped", name_unmapped},
        {"forks-while-unpatching", forks_while_unpatching},
        {"first-descriptor", first_descriptor},
        {"stopped-at-start", stopped_at_start},
        {"filtered", filtered},
        {"filtered-by-address", filtered_by_address},
        {"changes-user", changes_user},
        {"many-files", many_files},
        {"many-processes", many_processes},
        {"name-not-yet-read", name_not_yet_read},
        {"hooks-libc", hooks_libc},
        {"code-after-fill", code_after_fill},
        {"code-as-data", code_as_data},
        {"moves-its-code", moves_its_code},
        {"limit-under-filter", limit_under_filter},
        {"filtered-at-padded-site", filtered_at_padded_site},
        {"name-before-absent-page", name_before_absent_page},
    };
    return run_named_case(cases, LENGTH(cases), argv);
}
