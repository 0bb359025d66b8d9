#include "tracer/tracee/remote_call.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "tracer/arch/numbers.h"
#include "tracer/tracee/memory.h"
#include "tracer/tracee/stop.h"

void remote_begin(struct remote *remote, struct tracees *tracees, struct tracee *task)
{
    *remote = (struct remote){.tracees = tracees, .task = task};
}

static uint64_t call_address(const struct remote *remote)
{
    return registers_ip(&remote->saved) - sizeof call_instruction;
}

static void restore(struct remote *remote)
{
    struct registers registers = remote->saved;
    pid_t tid = remote->task->tid;
    registers_aim_call(&registers, call_address(remote), registers_call_number(&registers));
    registers_set(tid, &registers);
    ptrace(PTRACE_SETSIGMASK, tid, sizeof remote->signal_mask, &remote->signal_mask);
}

static bool run_to_exit(struct remote *remote, int64_t *result)
{
    struct tracee *task = remote->task;
    struct waiter *waiter = &remote->tracees->waiter;
    enum awaited awaited;
    struct stop stop = {0};
    int status;
    while (ptrace(PTRACE_SYSCALL, task->tid, NULL, NULL) == 0) {
        while ((awaited = waiter_await(waiter, task->tid, &status)) == AWAITED_NOTHING_YET)
            continue;
        if (awaited == AWAITED_IN_VAIN)
            break;
        remote->tracees->stops++;
        stop_classify(task->tid, status, &stop);
        if (stop.kind == STOP_ENTRY || stop.kind == STOP_FILTER)
            continue;
        if (stop.kind == STOP_EXIT) {
            *result = stop.result;
            return true;
        }
        /* These come between two calls. After the others, the old registers mean nothing. */
        if (stop.kind == STOP_SIGNAL || stop.kind == STOP_GROUP || stop.kind == STOP_TRAP)
            restore(remote);
        waiter_put_back(waiter, task->tid, status);
        break;
    }
    remote->outcome = REMOTE_INTERRUPTED;
    task->stopped = false;
    return false;
}

static bool put_off_own_call(struct remote *remote)
{
    struct tracee *task = remote->task;
    uint8_t code[sizeof call_instruction];
    uint64_t all_signals = UINT64_MAX;
    if (!registers_get(task->tid, &remote->saved) ||
        memory_read(task, call_address(remote), code, sizeof code) != sizeof code ||
        memcmp(code, call_instruction, sizeof code) != 0 ||
        ptrace(PTRACE_GETSIGMASK, task->tid, sizeof all_signals, &remote->signal_mask) != 0)
        return false;

    struct registers skipped = remote->saved;
    int64_t ignored;
    registers_leave_call(&skipped);
    registers_set(task->tid, &skipped);
    ptrace(PTRACE_SETSIGMASK, task->tid, sizeof all_signals, &all_signals);
    remote->outcome = REMOTE_REWOUND;
    return run_to_exit(remote, &ignored);
}

int64_t remote_call(struct remote *remote, enum call_id call,
                    const uint64_t arguments[MAX_ARGUMENTS])
{
    if (remote->outcome == REMOTE_INTERRUPTED ||
        (remote->outcome == REMOTE_UNTOUCHED && !put_off_own_call(remote)))
        return -EINTR;
    enum abi abi = native_abis[0].abi;
    struct registers registers = remote->saved;
    registers_aim_call(&registers, call_address(remote), syscall_number(abi, call));
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        registers_set_argument(&registers, abi, i, arguments[i]);
    registers_set(remote->task->tid, &registers);
    int64_t result;
    return run_to_exit(remote, &result) ? result : -EINTR;
}

enum remote_outcome remote_end(struct remote *remote)
{
    if (remote->outcome == REMOTE_REWOUND)
        restore(remote);
    return remote->outcome;
}
