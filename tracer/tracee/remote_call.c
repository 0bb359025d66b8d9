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

static bool resume(const struct remote *remote, enum stop_kind wanted, int signal)
{
    return ptrace(wanted == STOP_EXIT ? PTRACE_SYSCALL : PTRACE_CONT, remote->task->tid, NULL,
                  (long)signal) == 0;
}

static bool await_stop(struct remote *remote, enum stop_kind wanted, int64_t *result)
{
    struct tracee *task = remote->task;
    struct waiter *waiter = &remote->tracees->waiter;
    enum awaited awaited;
    struct stop stop = {0};
    int status;
    for (;;) {
        while ((awaited = waiter_await(waiter, task->tid, &status)) == AWAITED_NOTHING_YET)
            continue;
        if (awaited == AWAITED_IN_VAIN)
            break;
        remote->tracees->stops++;
        stop_classify(task->tid, status, &stop);
        if (stop.kind == wanted) {
            *result = stop.result;
            remote->at_entry = wanted != STOP_EXIT;
            return true;
        }
        /* A trap reports a group-stop again, if that still holds. */
        bool is_put_off =
            stop.kind == STOP_SIGNAL || stop.kind == STOP_GROUP || stop.kind == STOP_TRAP;
        remote->owes_trap |= is_put_off;
        if (is_put_off || stop.kind == STOP_ENTRY || stop.kind == STOP_FILTER) {
            if (resume(remote, wanted, stop.kind == STOP_SIGNAL ? stop.signal : 0))
                continue;
            break;
        }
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

    ptrace(PTRACE_SETSIGMASK, task->tid, sizeof all_signals, &all_signals);
    remote->outcome = REMOTE_REWOUND;
    return remote->at_entry = true;
}

int64_t remote_call(struct remote *remote, enum call_id call,
                    const uint64_t arguments[MAX_ARGUMENTS])
{
    if (remote->outcome == REMOTE_INTERRUPTED ||
        (remote->outcome == REMOTE_UNTOUCHED && !put_off_own_call(remote)))
        return -EINTR;
    enum abi abi = native_abis[0].abi;
    struct registers registers = remote->saved;
    if (remote->at_entry)
        registers_replace_call(&registers, syscall_number(abi, call));
    else
        registers_aim_call(&registers, call_address(remote), syscall_number(abi, call));
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        registers_set_argument(&registers, abi, i, arguments[i]);
    registers_set(remote->task->tid, &registers);
    int64_t result;
    return resume(remote, STOP_EXIT, 0) && await_stop(remote, STOP_EXIT, &result) ? result : -EINTR;
}

bool remote_start(struct remote *remote, uint64_t ip)
{
    struct registers registers = remote->saved;
    registers_aim_call(&registers, ip, 0);
    return remote->outcome == REMOTE_REWOUND && registers_set(remote->task->tid, &registers) &&
           resume(remote, STOP_FILTER, 0);
}

bool remote_await(struct remote *remote, struct registers *registers)
{
    int64_t ignored;
    return await_stop(remote, STOP_FILTER, &ignored) && registers_get(remote->task->tid, registers);
}

enum remote_outcome remote_end_with(struct remote *remote, const struct registers *registers)
{
    registers_set(remote->task->tid, registers);
    ptrace(PTRACE_SETSIGMASK, remote->task->tid, sizeof remote->signal_mask, &remote->signal_mask);
    if (remote->owes_trap)
        stop_request(remote->task);
    return REMOTE_REWOUND;
}

enum remote_outcome remote_end(struct remote *remote)
{
    if (remote->outcome != REMOTE_REWOUND)
        return remote->outcome;
    struct registers registers = remote->saved;
    registers_aim_call(&registers, call_address(remote), registers_call_number(&registers));
    return remote_end_with(remote, &registers);
}
