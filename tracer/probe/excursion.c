#include "tracer/probe/excursion.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tracer/arch/numbers.h"
#include "tracer/live/memory.h"
#include "tracer/proc/procfs.h"

#define SPIN_TIME (50 * MICROSECOND)
#define PATIENCE (20 * MILLISECOND)

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* The kernel would reset the handler of one of these if the instruction raised it while blocked. */
#define FAULTS                                                                                     \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

struct excursion {
    struct tracer *tracer;
    struct task *task;
    uint64_t place, signal_mask;

    int status;
    struct stop stop;
    struct registers registers; /* At that stop. */
    bool interrupt_owed;
};

uint64_t excursion_place(const struct probe_space *space)
{
    for (size_t i = 0; i < space->regions.count; i++) {
        const struct region *region = &space->regions.items[i];
        uint64_t spare = region->mapping.end - region->code.end;
        /* More than a page to spare is a mapping that the dynamic linker has yet to divide. */
        if (spare >= EXCURSION_ROOM && spare < 4096 && (region->mapping.protection & PROT_EXEC))
            return region->mapping.end - EXCURSION_ROOM;
    }
    return 0;
}

static bool borrow(struct task *task, uint64_t place)
{
    struct borrowed_bytes *borrowed = &task->space->probes->borrowed;
    if (borrowed->place != place &&
        memory_read(task, place, borrowed->original, EXCURSION_ROOM) != EXCURSION_ROOM)
        return false;
    borrowed->place = place;
    return true;
}

void excursion_clean_up(struct task *task)
{
    struct borrowed_bytes *borrowed = &task->space->probes->borrowed;
    uint8_t present[EXCURSION_ROOM];
    if (task->space->probes->forked && borrowed->place &&
        memory_read(task, borrowed->place, present, sizeof present) == sizeof present &&
        memcmp(present, borrowed->original, sizeof present) != 0)
        memory_write(task, borrowed->place, borrowed->original, sizeof present);
    borrowed->place = 0;
}

static bool begin(struct excursion *trip, struct tracer *tracer, struct task *task,
                  const uint8_t *code, size_t size)
{
    *trip = (struct excursion){tracer, task, .place = excursion_place(task->space->probes)};
    if (!borrow(task, trip->place) ||
        ptrace(PTRACE_GETSIGMASK, task->tid, sizeof trip->signal_mask, &trip->signal_mask) != 0 ||
        !memory_write(task, trip->place, code, size))
        return false;
    uint64_t blocked = trip->signal_mask | ~FAULTS;
    ptrace(PTRACE_SETSIGMASK, task->tid, sizeof blocked, &blocked);
    return true;
}

static bool has_status(pid_t tid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0 ||
           info.si_pid;
}

static bool stops_in_time(const struct waiter *waiter, pid_t tid)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    while (!has_status(tid)) {
        int64_t waited = clock_nanoseconds(CLOCK_MONOTONIC) - start;
        if (waited >= PATIENCE)
            return false;
        if (waited < SPIN_TIME && waiter->may_spin && !waiter->backoff)
            sched_yield();
        else
            sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = PATIENCE - waited});
    }
    return true;
}

/*
 * No wait here is blind. An instruction can wait for a page that another task must supply, and a
 * leader that has been killed is not reported before its threads; those tasks wait for us.
 */
static bool await_stop(struct excursion *trip, bool may_interrupt, bool *slow)
{
    pid_t tid = trip->task->tid;
    for (*slow = false; !stops_in_time(&trip->tracer->waiter, tid); *slow = may_interrupt) {
        if (strchr("ZX", proc_state(tid)))
            return false;
        if (may_interrupt)
            stop_request(trip->task);
    }
    return waiter_await(&trip->tracer->waiter, tid, &trip->status);
}

/* Returns false if the task is dying. An interrupt is put off, unless the task seems stuck. */
static bool advance(struct excursion *trip, enum __ptrace_request request)
{
    pid_t tid = trip->task->tid;
    for (;;) {
        trip->stop.kind = STOP_DYING;
        trip->status = -1;
        bool slow;
        if (waiter_has(&trip->tracer->waiter, tid) || ptrace(request, tid, NULL, NULL) != 0 ||
            !await_stop(trip, request != PTRACE_SYSCALL, &slow))
            return false;
        trip->tracer->overhead.stops++;
        stop_classify(tid, trip->status, &trip->stop);
        enum stop_kind kind = trip->stop.kind;
        if (kind == STOP_GONE || kind == STOP_DYING || kind == STOP_EXITING || kind == STOP_EXEC ||
            !registers_get(tid, &trip->registers))
            return false;
        bool interrupted = kind == STOP_TRAP || kind == STOP_GROUP;
        if (!interrupted ||
            (slow && registers_ip(&trip->registers) == trip->place && !sigtrap_is_queued(tid)))
            return true;
        trip->interrupt_owed = true;
    }
}

static enum passage end(struct excursion *trip, bool alive, enum passage passage)
{
    struct task *task = trip->task;
    memory_write(task, trip->place, task->space->probes->borrowed.original, EXCURSION_ROOM);
    if (alive) {
        registers_set(task->tid, &trip->registers);
        ptrace(PTRACE_SETSIGMASK, task->tid, sizeof trip->signal_mask, &trip->signal_mask);
        if (trip->interrupt_owed)
            stop_request(task);
    }
    if (alive && passage == PASSED)
        return PASSED;
    if (trip->status != -1)
        waiter_put_back(&trip->tracer->waiter, task->tid, trip->status);
    task->stopped = false;
    return passage == PASSED ? PASSED_ON : passage;
}

/* Returns whether the stop is for the trap that ends the copy. A fault gets its true address. */
static bool examine_signal(struct excursion *trip, const struct instruction *instruction)
{
    pid_t tid = trip->task->tid;
    siginfo_t info;
    if (trip->stop.kind != STOP_SIGNAL || ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0)
        return false;
    bool raised_by_kernel = info.si_code > 0 && (SIGNAL_BIT(info.si_signo) & FAULTS);
    if (raised_by_kernel && (uintptr_t)info.si_addr == trip->place) {
        info.si_addr = (void *)instruction->address;
        ptrace(PTRACE_SETSIGINFO, tid, NULL, &info);
    }
    return raised_by_kernel && info.si_signo == SIGTRAP;
}

/* Where the task would be, had the instruction run in its own place. */
static uint64_t true_address(const struct excursion *trip, const struct instruction *instruction,
                             bool trapped)
{
    uint64_t ip = registers_ip(&trip->registers);
    if (ip == trip->place)
        return instruction->address;
    if (instruction->flow == FLOW_COMPUTED)
        return ip;
    bool branched =
        instruction->flow == FLOW_BRANCH && ip - trapped > trip->place + instruction->size;
    return branched ? instruction->target : instruction->address + instruction->size;
}

enum passage excursion_run(struct tracer *tracer, struct task *task,
                           const struct instruction *instruction, const struct registers *before)
{
    struct excursion trip;
    if (!begin(&trip, tracer, task, instruction->copy, sizeof instruction->copy))
        return NOT_PASSED;
    struct registers registers = *before;
    instruction_enter_copy(instruction, trip.place, &registers);
    registers_set(task->tid, &registers);
    if (!advance(&trip, instruction->flow == FLOW_COMPUTED      ? PTRACE_SINGLESTEP
                        : instruction->flow == FLOW_SYSTEM_CALL ? PTRACE_SYSCALL
                                                                : PTRACE_CONT))
        return end(&trip, false, PASSED_ON);

    uint64_t next = instruction->address + instruction->size;
    if (trip.stop.kind == STOP_ENTRY) {
        machine_move_call(&trip.registers, next);
        return end(&trip, true, PASSED_ON);
    }
    bool trapped = examine_signal(&trip, instruction);
    bool ran = registers_ip(&trip.registers) != trip.place;
    instruction_leave_copy(instruction, before, true_address(&trip, instruction, trapped),
                           &trip.registers);
    if (ran && instruction->pushes_return)
        memory_write(task, registers_stack_pointer(&trip.registers), &next,
                     machine_word_size(before));
    return end(&trip, true, !ran ? NOT_PASSED_ON : trapped ? PASSED : PASSED_ON);
}

enum passage excursion_set_trap_action(struct tracer *tracer, struct task *task,
                                       const uint8_t action[SIGNAL_ACTION_SIZE])
{
    enum { ACTION_AT = EXCURSION_ROOM - SIGNAL_ACTION_SIZE };
    struct registers before;
    struct excursion trip;
    uint8_t code[EXCURSION_ROOM] = {0};
    if (!registers_get(task->tid, &before))
        return NOT_PASSED;
    enum abi abi = machine_abi(&before);
    memcpy(code, machine_call_instruction(abi), sizeof call_instruction);
    memcpy(code + ACTION_AT, action, SIGNAL_ACTION_SIZE);
    if (!begin(&trip, tracer, task, code, sizeof code))
        return NOT_PASSED;

    struct registers registers = before;
    const uint64_t arguments[] = {SIGTRAP, trip.place + ACTION_AT, 0, sizeof(uint64_t)};
    registers_aim_call(&registers, trip.place, syscall_number(abi, CALL_rt_sigaction));
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        registers_set_argument(&registers, abi, (int)i, arguments[i]);
    registers_set(task->tid, &registers);
    bool alive;
    do
        alive = advance(&trip, PTRACE_SYSCALL);
    while (alive && (trip.stop.kind == STOP_ENTRY || trip.stop.kind == STOP_FILTER));
    trip.registers = before;
    return end(&trip, alive, trip.stop.kind == STOP_EXIT ? PASSED : NOT_PASSED_ON);
}
