/* Programs that use the file "data" through mappings. Each touch adds "op,offset" to "truth". */
#include "tests/tracees/cases.h"

enum {
    PAGE = 4096,
    MIB = 1 << 20,
    SIZE = 32 * MIB,
    PAGES = SIZE / PAGE,
    READ_WRITE = PROT_READ | PROT_WRITE
};

static volatile char *memory;

static void map(int mode, int protection, int flags, size_t length)
{
    int fd = open("data", mode);
    memory = mmap(NULL, length, protection, flags, fd, 0);
    REQUIRE(memory != MAP_FAILED && close(fd) == 0);
}

static void note(const char *operation, size_t page)
{
    int fd = open("truth", O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(fd, "%s,%zu\n", operation, page * PAGE);
    close(fd);
}

static void load(size_t page)
{
    (void)memory[page * PAGE + 9];
    note("read", page);
}

static void store(size_t page)
{
    memory[page * PAGE + 9] = 1;
    note("write", page);
}

static size_t scattered(size_t i)
{
    return i * 2731 % PAGES;
}

static void load_some(size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        load(scattered(i));
}

static void fill_some(size_t first, size_t size)
{
    for (size_t at = first; at < first + size; at += PAGE)
        (void)memory[at];
}

/* It reads the first 4 MiB, and its argument says how the mapping ends. */
static void ends(void)
{
    const char *how = case_arguments[0];
    void *start;
    map(O_RDONLY, PROT_READ, MAP_PRIVATE, (size_t)16 << 30);
    fill_some(0, (size_t)4 * MIB);
    start = (void *)memory;
    if (strcmp(how, "unmap") == 0)
        REQUIRE(munmap(start, (size_t)16 << 30) == 0);
    else if (strcmp(how, "halves") == 0)
        REQUIRE(munmap(start, MIB) == 0 && munmap((char *)start + MIB, SIZE) == 0);
    else if (strcmp(how, "replace") == 0)
        REQUIRE(mmap(start, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
                start);
    else if (strcmp(how, "shrink") == 0)
        REQUIRE(mremap(start, (size_t)16 << 30, PAGE, 0) == start);
    else if (strcmp(how, "drop") == 0)
        REQUIRE(madvise(start, SIZE, MADV_DONTNEED) == 0);
    else if (strcmp(how, "exec") == 0)
        execlp("echo", "echo", "ok", NULL);
    else if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
}

static void many(void)
{
    enum { COUNT = 1000 };
    static volatile char *all[COUNT];
    for (int i = 0; i < COUNT; i++) {
        map(O_RDONLY, PROT_READ, MAP_SHARED, SIZE);
        (void)*(all[i] = memory);
    }
    for (int i = 0; i < COUNT; i++)
        REQUIRE(munmap((void *)all[i], SIZE) == 0);
}

static void made_writable(void)
{
    map(O_RDWR, PROT_READ, MAP_SHARED, SIZE);
    REQUIRE(mprotect((void *)memory, MIB, READ_WRITE) == 0);
    memset((void *)memory, 1, MIB);
    REQUIRE(mprotect((void *)memory, MIB, PROT_READ) == 0);
}

static void private_writes(void)
{
    map(O_RDWR, READ_WRITE, MAP_PRIVATE, SIZE);
    for (size_t i = 0; i < 100; i++) {
        memory[scattered(i) * PAGE] = 1;
        note("read", scattered(i));
    }
}

static void reads_and_writes(void)
{
    map(O_RDWR, READ_WRITE, MAP_SHARED, SIZE);
    for (size_t i = 0; i < 300; i++) {
        if (i % 3)
            load(scattered(i));
        if (i % 3 != 1)
            store(scattered(i));
        (void)memory[scattered(i) * PAGE];
    }
}

/* It must notice nothing, though its mapping is made private. */
static void read_only(void)
{
    map(O_RDONLY, PROT_READ, MAP_SHARED, SIZE);
    load_some(0, 200);
    int fd = open("data", O_WRONLY);
    REQUIRE(pwrite(fd, "x", 1, 0) == 1 && memory[0] == 'x');
    REQUIRE(mprotect((void *)memory, PAGE, READ_WRITE) == -1 && errno == EACCES);
}

static void *load_mine(void *number)
{
    load_some((size_t)number * 50, (size_t)number * 50 + 50);
    return NULL;
}

static void tasks(void)
{
    map(O_RDONLY, PROT_READ, MAP_SHARED, SIZE);
    run_threads(load_mine, 3);
    pid_t child = fork_or_give_up();
    if (child == 0) {
        load_some(150, 200);
        _exit(0);
    }
    REQUIRE(reap(child) == 0);
}

static void moved(void)
{
    map(O_RDONLY, PROT_READ, MAP_SHARED, MIB);
    load(3);
    void *place = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE((memory = mremap((void *)memory, MIB, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, place)) ==
            place);
    load(5000);
    REQUIRE(mprotect(place, PAGE, READ_WRITE) == -1 && errno == EACCES);
}

static void by_the_kernel(void)
{
    int ends[2];
    map(O_RDWR, READ_WRITE, MAP_SHARED, SIZE);
    REQUIRE(pipe(ends) == 0 && write(ends[1], (char *)memory + (size_t)7 * PAGE, 1) == 1);
    REQUIRE(read(ends[0], (char *)memory + (size_t)90 * PAGE, 1) == 1);
    note("read", 7);
    note("write", 90);
}

static void populated(void)
{
    map(O_RDONLY, PROT_READ, MAP_SHARED | MAP_POPULATE, MIB);
}

static void own_userfaultfd(void)
{
    uint64_t api[3] = {0xaa, 1 << 15}, range[4] = {0, SIZE, 2};
    map(O_RDWR, READ_WRITE, MAP_SHARED, SIZE);
    int fd = (int)syscall(SYS_userfaultfd, 1);
    range[0] = (uintptr_t)memory;
    REQUIRE(syscall(SYS_ioctl, fd, 0xc018aa3f, api) == 0 &&
            syscall(SYS_ioctl, fd, 0xc020aa00, range) == 0);
    load(1);
}

static void sandboxed(void)
{
    filter_call(SYS_userfaultfd, SECCOMP_RET_KILL_PROCESS);
    execl("/proc/self/exe", "mapper", "read-only", NULL);
}

/* `under NUMBER COMMAND...` runs the command with that call refused. */
static void under(void)
{
    filter_call(strtoul(case_arguments[0], NULL, 10), SECCOMP_RET_ERRNO | EPERM);
    execvp(case_arguments[1], case_arguments + 1);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct named_case cases[] = {
        {"ends", ends},
        {"many", many},
        {"made-writable", made_writable},
        {"private-writes", private_writes},
        {"reads-and-writes", reads_and_writes},
        {"read-only", read_only},
        {"tasks", tasks},
        {"moved", moved},
        {"by-the-kernel", by_the_kernel},
        {"populated", populated},
        {"own-userfaultfd", own_userfaultfd},
        {"sandboxed", sandboxed},
        {"under", under},
    };
    return run_named_case(cases, LENGTH(cases), argv);
}
