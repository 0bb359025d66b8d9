/* A program to put probes in: probed MODE [NUMBER...]. It fails if it sees anything amiss. */
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif

atomic_long total;
char greeting[32] = "hello";
static long count;
static char **arguments;
static sigjmp_buf escape;
static volatile sig_atomic_t signals_seen;

PROBED long step(long number, const char *text)
{
    total += number;
    return 2 * number + (text == NULL);
}

static void *steps(void *unused)
{
    for (long i = 0; i < count; i++)
        assert(step(i, greeting + 1) == 2 * i);
    return unused;
}

static void plain(void)
{
    steps(NULL);
    assert(total == count * (count - 1) / 2);
}

static void in_threads(void *(*work)(void *))
{
    pthread_t all[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&all[i], NULL, work, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(all[i], NULL);
}

static void threads(void)
{
    in_threads(steps);
    assert(total == 4 * count * (count - 1));
}

static void reap(pid_t child)
{
    int status;
    assert(waitpid(child, &status, 0) == child && status == 0);
}

/* Four rounds of steps: its own, a forked child's, a vforked one's, and a new program's. */
static void family(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(steps(NULL) != NULL);
    reap(child);
    // NOLINTBEGIN(clang-analyzer-*): the child is to run the probed code in its parent's memory.
    child = vfork();
    if (child == 0) {
        steps(NULL);
        execl(arguments[0], arguments[0], "plain", arguments[2], NULL);
        _exit(1);
    }
    // NOLINTEND(clang-analyzer-*)
    reap(child);
    steps(NULL);
}

static void plugin(void)
{
    for (long i = 0; i < count; i++) {
        void *library = dlopen("./libplug.so", RTLD_NOW);
        assert(library);
        long (*function)(long) = (long (*)(long))dlsym(library, "plug_work");
        assert(function(i) == i + 1);
        dlclose(library);
    }
}

PROBED long descend(long depth)
{
    volatile long below = depth ? descend(depth - 1) : 0;
    return below + 1;
}

PROBED long hand_over(long number)
{
    return step(number, greeting);
}

PROBED void leap(long really)
{
    if (really)
        siglongjmp(escape, 1);
}

static void returns(void)
{
    assert(descend(3) == 4 && hand_over(21) == 42);
    for (volatile long i = 0; i < 6; i++)
        if (!sigsetjmp(escape, 0))
            leap(i % 3);
}

PROBED void save(int fd)
{
    for (int i = 0; i < 3; i++)
        assert(write(fd, greeting, 10) == 10);
}

static void writes(void)
{
    int fd = open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (long i = 0; i < count; i++) {
        save(fd);
        assert(write(fd, greeting, 1) == 1);
    }
}

static void strings(void)
{
    size_t (*volatile measure)(const char *) = strlen;
    for (long i = 0; i < count; i++)
        assert(measure(greeting) == 5);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    signals_seen++;
}

static bool trap_is_blocked(void)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, SIGTRAP);
}

static void step_in_handler(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    step(0, greeting);
    assert(trap_is_blocked());
}

/* Four steps, each with SIGTRAP in another state. */
static void traps(void)
{
    sigset_t trap;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    handle(SIGTRAP, note_signal);
    sigprocmask(SIG_BLOCK, &trap, NULL);
    raise(SIGTRAP);
    step(0, greeting);
    assert(trap_is_blocked() && signals_seen == 0);
    sigprocmask(SIG_UNBLOCK, &trap, NULL);
    assert(signals_seen == 1);

    handle(SIGUSR1, step_in_handler);
    raise(SIGUSR1);
    step(0, greeting);
    assert(!trap_is_blocked());
    __asm__ volatile("int3");
    assert(signals_seen == 2);

    signal(SIGTRAP, SIG_IGN);
    step(0, greeting);
    raise(SIGTRAP);
}

#ifdef __x86_64__
/* One of each kind of instruction that cannot simply be copied. Returns 7. */
long awkward(void);
long load(const long *address);
extern const char etext[];
long seven = 7;
long (*load_pointer)(const long *) = load;

__asm__(".text\n"
        ".type load, @function\n"
        "load: mov (%rdi), %rax; ret\n"
        ".size load, . - load\n"
        ".type awkward, @function\n"
        "awkward: endbr64; push %r12; mov %edi, %r12d\n"
        "   mov seven(%rip), %rsi; lea seven(%rip), %rdi; cmpq $7, seven(%rip); jne 9f\n"
        "   movq seven(%rip), %xmm0; movq %xmm0, %rdx; cmp %rsi, %rdx; {disp32} jne 9f\n"
        "   call load; call *load_pointer(%rip); lea load(%rip), %rdx; call *%rdx\n"
        "   push %rdx; call *(%rsp); pop %rdx; mov %rax, %r12\n"
        "   pushf; pop %rax; test $0x100, %eax; jz 1f; 9: ud2\n"
        "1: mov $1, %ecx; loop 9b; jrcxz 2f; ud2\n"
        "2: lea -32(%rsp), %rdi; mov $16, %ecx; rep stosb; test %ecx, %ecx; jnz 9b\n"
        "   mov $39, %eax; syscall; 3: lea 3b(%rip), %rdx; cmp %rcx, %rdx; jne 9b\n"
        "   lea 4f(%rip), %rdx; jmp *%rdx; ud2\n"
        "4: {disp32} jmp 5f; ud2\n"
        "5: mov %r12, %rax; pop %r12; ret\n"
        ".size awkward, . - awkward\n");

static void check_place(int number, siginfo_t *info, void *context)
{
    const char *ip = (const char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    note_signal(number, info, context);
    assert(ip < etext || ip > etext + 4096);
}

static void storm(void)
{
    handle(SIGALRM, check_place);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (long i = 0; i < count; i++)
        assert(awkward() == 7);
}

static void mend_fault(int number, siginfo_t *info, void *context)
{
    (void)number;
    assert(((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] == (greg_t)load);
    if (signals_seen++ % 2)
        siglongjmp(escape, 1);
    mprotect(info->si_addr, 1, PROT_READ);
}

/* Each load faults. Every other one is then tried again, and the rest are given up. */
static void faults(void)
{
    long *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, mend_fault);
    for (volatile long i = 0; i < count; i++) {
        mprotect(page, 1, PROT_NONE);
        if (!sigsetjmp(escape, 1))
            load(page);
    }
    assert(signals_seen == count);
}
#endif

static void *steps_until_told(void *unused)
{
    while (access("stop", F_OK) != 0)
        steps(NULL);
    return unused;
}

static void busy(void)
{
    close(creat("ready", 0600));
    in_threads(steps_until_told);
    puts("unharmed");
}

static void *end_soon(void *unused)
{
    while (total < 1000)
        continue;
    if (count % 2)
        execlp("true", "true", NULL);
    exit(unused != NULL);
}

/* A thread exits or execs while all the others, the leader too, are at the probe. */
static void upheaval(void)
{
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, i ? steps_until_told : end_soon, NULL);
    steps_until_told(NULL);
}

/* A child is stopped and continued, over and over, while its threads take their steps. */
static void stops(void)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        exit((threads(), 0));
    while (kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child &&
           WIFSTOPPED(status)) {
        kill(child, SIGCONT);
        usleep(2000);
    }
    assert(status == 0);
}

/* Does a round of writes and other calls for each byte that comes through the FIFO. */
static void rounds(void)
{
    int fifo = open("fifo", O_RDONLY), done = creat("done", 0600);
    for (char byte; read(fifo, &byte, 1) == 1; assert(write(done, "\n", 1) == 1)) {
        writes();
        strings();
        getppid();
    }
}

int main(int argc, char **argv)
{
#define MODE(name)                                                                                 \
    if (strcmp(argv[1], #name) == 0)                                                               \
    return name(), 0
    arguments = argv;
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    MODE(plain);
    MODE(threads);
    MODE(family);
    MODE(plugin);
    MODE(returns);
    MODE(writes);
    MODE(strings);
    MODE(traps);
    MODE(busy);
    MODE(rounds);
    MODE(upheaval);
    MODE(stops);
#ifdef __x86_64__
    MODE(storm);
    MODE(faults);
#endif
    return 2;
}
