#include "tracer/live/inject.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "tracer/arch/numbers.h"
#include "tracer/live/memory.h"
#include "tracer/live/stop.h"

void injection_begin(struct injection *injection, struct tracer *tracer, struct task *task)
{
    *injection = (struct injection){.tracer = tracer, .task = task};
}

static uint64_t call_address(const struct injection *injection)
{
    return registers_ip(&injection->saved) - sizeof call_instruction;
}

static void restore(struct injection *injection)
{
    struct registers registers = injection->saved;
    pid_t tid = injection->task->tid;
    registers_aim_call(&registers, call_address(injection), registers_call_number(&registers));
    registers_set(tid, &registers);
    ptrace(PTRACE_SETSIGMASK, tid, sizeof injection->signal_mask, &injection->signal_mask);
}

static bool run_to_exit(struct injection *injection, int64_t *result)
{
    struct task *task = injection->task;
    struct waiter *waiter = &injection->tracer->waiter;
    struct stop stop = {0};
    int status;
    while (ptrace(PTRACE_SYSCALL, task->tid, NULL, NULL) == 0 &&
           waiter_await(waiter, task->tid, &status)) {
        stop_classify(task->tid, status, &stop);
        if (stop.kind == STOP_ENTRY || stop.kind == STOP_FILTER)
            continue;
        if (stop.kind == STOP_EXIT) {
            *result = stop.result;
            return true;
        }
        /* These come between two calls. After the others, the old registers mean nothing. */
        if (stop.kind == STOP_SIGNAL || stop.kind == STOP_GROUP || stop.kind == STOP_TRAP)
            restore(injection);
        waiter_put_back(waiter, task->tid, status);
        break;
    }
    injection->outcome = INJECTION_INTERRUPTED;
    task->stopped = false;
    return false;
}

static bool put_off_own_call(struct injection *injection)
{
    struct task *task = injection->task;
    uint8_t code[sizeof call_instruction];
    uint64_t all_signals = UINT64_MAX;
    if (!registers_get(task->tid, &injection->saved) ||
        memory_read(task, call_address(injection), code, sizeof code) != sizeof code ||
        memcmp(code, call_instruction, sizeof code) != 0 ||
        ptrace(PTRACE_GETSIGMASK, task->tid, sizeof all_signals, &injection->signal_mask) != 0)
        return false;

    struct registers skipped = injection->saved;
    int64_t ignored;
    registers_leave_call(&skipped);
    registers_set(task->tid, &skipped);
    ptrace(PTRACE_SETSIGMASK, task->tid, sizeof all_signals, &all_signals);
    injection->outcome = INJECTION_REWOUND;
    return run_to_exit(injection, &ignored);
}

int64_t injection_call(struct injection *injection, enum call_id call,
                       const uint64_t arguments[MAX_ARGUMENTS])
{
    if (injection->outcome == INJECTION_INTERRUPTED ||
        (injection->outcome == INJECTION_NONE && !put_off_own_call(injection)))
        return -EINTR;
    enum abi abi = machine_abis[0].abi;
    struct registers registers = injection->saved;
    registers_aim_call(&registers, call_address(injection), syscall_number(abi, call));
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        registers_set_argument(&registers, abi, i, arguments[i]);
    registers_set(injection->task->tid, &registers);
    int64_t result;
    return run_to_exit(injection, &result) ? result : -EINTR;
}

enum injection_outcome injection_end(struct injection *injection)
{
    if (injection->outcome == INJECTION_REWOUND)
        restore(injection);
    return injection->outcome;
}
