#include "tracer/probe/displaced_step.h"

#include <sys/mman.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "tracer/arch/numbers.h"
#include "tracer/tracee/memory.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* The kernel would reset the handler of one of these if the instruction raised it while blocked. */
#define FAULTS                                                                                     \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

struct displaced_run {
    struct probes *probes;
    struct tracee *task;
    uint64_t place, signal_mask;

    int status;
    struct stop stop;
    struct registers registers; /* At that stop. */
    bool interrupt_owed;
};

uint64_t displaced_place(const struct probe_space *space)
{
    for (size_t i = 0; i < space->regions.count; i++) {
        const struct region *region = &space->regions.items[i];
        uint64_t spare = region->mapping.end - region->code.end;
        /* More than a page to spare is a mapping that the dynamic linker has yet to divide. */
        if (spare >= DISPLACED_ROOM && spare < (uint64_t)getpagesize() &&
            (region->mapping.protection & PROT_EXEC))
            return region->mapping.end - DISPLACED_ROOM;
    }
    return 0;
}

static bool borrow(struct tracee *task, uint64_t place)
{
    struct borrowed_bytes *borrowed = &task->space->probes->borrowed;
    if (borrowed->place != place &&
        memory_read(task, place, borrowed->original, DISPLACED_ROOM) != DISPLACED_ROOM)
        return false;
    borrowed->place = place;
    return true;
}

void displaced_clean_up(struct tracee *task)
{
    struct borrowed_bytes *borrowed = &task->space->probes->borrowed;
    uint8_t present[DISPLACED_ROOM];
    if (task->space->probes->forked && borrowed->place &&
        memory_read(task, borrowed->place, present, sizeof present) == sizeof present &&
        memcmp(present, borrowed->original, sizeof present) != 0)
        memory_write(task, borrowed->place, borrowed->original, sizeof present);
    borrowed->place = 0;
}

static bool begin(struct displaced_run *run, struct probes *probes, struct tracee *task,
                  const uint8_t *code, size_t size)
{
    *run = (struct displaced_run){probes, task, .place = displaced_place(task->space->probes)};
    if (!borrow(task, run->place) ||
        ptrace(PTRACE_GETSIGMASK, task->tid, sizeof run->signal_mask, &run->signal_mask) != 0 ||
        !memory_write(task, run->place, code, size))
        return false;
    uint64_t blocked = run->signal_mask | ~FAULTS;
    ptrace(PTRACE_SETSIGMASK, task->tid, sizeof blocked, &blocked);
    return true;
}

/* An instruction can wait for a page that another task must supply, and that task for us. */
static bool await_stop(struct displaced_run *run, bool may_interrupt, bool *slow)
{
    enum awaited awaited;
    *slow = false;
    while ((awaited = waiter_await(&run->probes->tracees->waiter, run->task->tid, &run->status)) ==
           AWAITED_NOTHING_YET)
        if ((*slow = may_interrupt))
            stop_request(run->task);
    return awaited == AWAITED_STATUS;
}

/* Returns false if the task is dying. An interrupt is put off, unless the task seems stuck. */
static bool advance(struct displaced_run *run, unsigned request)
{
    pid_t tid = run->task->tid;
    for (;;) {
        run->stop.kind = STOP_DYING;
        run->status = -1;
        bool slow;
        if (waiter_has(&run->probes->tracees->waiter, tid) ||
            ptrace(request, tid, NULL, NULL) != 0 ||
            !await_stop(run, request != PTRACE_SYSCALL, &slow))
            return false;
        run->probes->tracees->stops++;
        stop_classify(tid, run->status, &run->stop);
        enum stop_kind kind = run->stop.kind;
        if (kind == STOP_GONE || kind == STOP_DYING || kind == STOP_EXITING || kind == STOP_EXEC ||
            !registers_get(tid, &run->registers))
            return false;
        bool interrupted = kind == STOP_TRAP || kind == STOP_GROUP;
        if (!interrupted ||
            (slow && registers_ip(&run->registers) == run->place && !stop_trap_is_queued(tid)))
            return true;
        run->interrupt_owed = true;
    }
}

static enum passage end(struct displaced_run *run, bool alive, enum passage passage)
{
    struct tracee *task = run->task;
    memory_write(task, run->place, task->space->probes->borrowed.original, DISPLACED_ROOM);
    if (alive) {
        registers_set(task->tid, &run->registers);
        ptrace(PTRACE_SETSIGMASK, task->tid, sizeof run->signal_mask, &run->signal_mask);
        if (run->interrupt_owed)
            stop_request(task);
    }
    if (alive && passage == PASSED)
        return PASSED;
    if (run->status != -1)
        waiter_put_back(&run->probes->tracees->waiter, task->tid, run->status);
    task->stopped = false;
    return passage == PASSED ? PASSED_ON : passage;
}

/* Returns whether the stop is for the trap that ends the copy. A fault gets its true address. */
static bool examine_signal(struct displaced_run *run, const struct instruction *instruction)
{
    pid_t tid = run->task->tid;
    siginfo_t info;
    if (run->stop.kind != STOP_SIGNAL || ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0)
        return false;
    bool raised_by_kernel = info.si_code > 0 && (SIGNAL_BIT(info.si_signo) & FAULTS);
    if (raised_by_kernel && (uintptr_t)info.si_addr == run->place) {
        info.si_addr = (void *)instruction->address;
        ptrace(PTRACE_SETSIGINFO, tid, NULL, &info);
    }
    return raised_by_kernel && info.si_signo == SIGTRAP;
}

/* Where the task would be, had the instruction run in its own place. */
static uint64_t true_address(const struct displaced_run *run, const struct instruction *instruction,
                             bool trapped)
{
    uint64_t ip = registers_ip(&run->registers);
    if (ip == run->place)
        return instruction->address;
    if (instruction->flow == FLOW_COMPUTED)
        return ip;
    bool branched =
        instruction->flow == FLOW_BRANCH && ip - trapped > run->place + instruction->size;
    return branched ? instruction->target : instruction->address + instruction->size;
}

enum passage displaced_step(struct probes *probes, struct tracee *task,
                            const struct instruction *instruction, const struct registers *before)
{
    struct displaced_run run;
    if (!begin(&run, probes, task, instruction->copy, sizeof instruction->copy))
        return NOT_PASSED;
    struct registers registers = *before;
    instruction_enter_copy(instruction, run.place, &registers);
    registers_set(task->tid, &registers);
    if (!advance(&run, instruction->flow == FLOW_COMPUTED      ? PTRACE_SINGLESTEP
                       : instruction->flow == FLOW_SYSTEM_CALL ? PTRACE_SYSCALL
                                                               : PTRACE_CONT))
        return end(&run, false, PASSED_ON);

    uint64_t next = instruction->address + instruction->size;
    if (run.stop.kind == STOP_ENTRY) {
        registers_move_call(&run.registers, next);
        return end(&run, true, PASSED_ON);
    }
    bool trapped = examine_signal(&run, instruction);
    bool ran = registers_ip(&run.registers) != run.place;
    instruction_leave_copy(instruction, before, true_address(&run, instruction, trapped),
                           &run.registers);
    if (ran && instruction->pushes_return)
        memory_write(task, registers_stack_pointer(&run.registers), &next,
                     registers_word_size(before));
    return end(&run, true, !ran ? NOT_PASSED_ON : trapped ? PASSED : PASSED_ON);
}

enum passage displaced_set_trap_action(struct probes *probes, struct tracee *task,
                                       const uint8_t action[SIGNAL_ACTION_SIZE])
{
    enum { ACTION_AT = DISPLACED_ROOM - SIGNAL_ACTION_SIZE };
    struct registers before;
    struct displaced_run run;
    uint8_t code[DISPLACED_ROOM] = {0};
    if (!registers_get(task->tid, &before))
        return NOT_PASSED;
    enum abi abi = registers_abi(&before);
    memcpy(code, call_instruction_of(abi), sizeof call_instruction);
    memcpy(code + ACTION_AT, action, SIGNAL_ACTION_SIZE);
    if (!begin(&run, probes, task, code, sizeof code))
        return NOT_PASSED;

    struct registers registers = before;
    const uint64_t arguments[] = {SIGTRAP, run.place + ACTION_AT, 0, sizeof(uint64_t)};
    registers_aim_call(&registers, run.place, syscall_number(abi, CALL_rt_sigaction));
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        registers_set_argument(&registers, abi, (int)i, arguments[i]);
    registers_set(task->tid, &registers);
    bool alive;
    do
        alive = advance(&run, PTRACE_SYSCALL);
    while (alive && (run.stop.kind == STOP_ENTRY || run.stop.kind == STOP_FILTER));
    run.registers = before;
    return end(&run, alive, run.stop.kind == STOP_EXIT ? PASSED : NOT_PASSED_ON);
}
