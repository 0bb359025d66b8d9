#include "tracer/tracee/stop.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tracer/arch/numbers.h"
#include "tracer/arch/registers.h"
#include "tracer/proc/procfs.h"

enum { SYSCALL_TRAP = SIGTRAP | 0x80 };

#ifndef PTRACE_GET_SYSCALL_INFO /* Before glibc 2.31. */
#define PTRACE_GET_SYSCALL_INFO 0x420e

enum {
    PTRACE_SYSCALL_INFO_NONE,
    PTRACE_SYSCALL_INFO_ENTRY,
    PTRACE_SYSCALL_INFO_EXIT,
    PTRACE_SYSCALL_INFO_SECCOMP
};

struct __ptrace_syscall_info {
    uint8_t op;
    uint32_t arch;
    uint64_t instruction_pointer, stack_pointer;
    union {
        struct {
            uint64_t nr, args[6];
        } entry;
        struct {
            int64_t rval;
            uint8_t is_error;
        } exit;
        struct {
            uint64_t nr, args[6];
            uint32_t ret_data;
        } seccomp;
    };
};
#endif

static bool get_call_info(pid_t tid, struct __ptrace_syscall_info *info)
{
    return ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof *info, info) > 0;
}

static enum stop_kind classify_call(pid_t tid, struct stop *stop)
{
    struct __ptrace_syscall_info info = {0};
    if (!get_call_info(tid, &info) || info.op == PTRACE_SYSCALL_INFO_NONE)
        return STOP_DYING;
    stop->call.ip = info.instruction_pointer;
    stop->stack_pointer = info.stack_pointer;
    if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
        stop->result = abi_widen_result(abi_of_call(info.arch, 0), info.exit.rval);
        return STOP_EXIT;
    }
    /* The entry and the seccomp variant begin alike. */
    stop->call.abi = abi_of_call(info.arch, info.entry.nr);
    stop->call.number = (uint32_t)info.entry.nr;
    memcpy(stop->call.registers, info.entry.args, sizeof stop->call.registers);
    stop->filter_data = info.seccomp.ret_data;
    return info.op == PTRACE_SYSCALL_INFO_ENTRY ? STOP_ENTRY : STOP_FILTER;
}

/* A task that was killed in this stop has moved on to its exit stop, whose message is no tid. */
static enum stop_kind with_other_tid(pid_t tid, int status, enum stop_kind kind, struct stop *stop)
{
    unsigned long message;
    siginfo_t info;
    if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message) != 0 ||
        ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0 || info.si_code != status >> 8)
        return STOP_DYING;
    stop->other_tid = (pid_t)message;
    return kind;
}

static enum stop_kind classify(pid_t tid, int status, struct stop *stop)
{
    if (!WIFSTOPPED(status))
        return STOP_GONE;
    stop->signal = WSTOPSIG(status);
    switch (status >> 16) {
    case 0:
        return stop->signal == SYSCALL_TRAP ? classify_call(tid, stop) : STOP_SIGNAL;
    case PTRACE_EVENT_SECCOMP:
        return classify_call(tid, stop);
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        return with_other_tid(tid, status, STOP_SPAWN, stop);
    case PTRACE_EVENT_EXEC:
        return with_other_tid(tid, status, STOP_EXEC, stop);
    case PTRACE_EVENT_EXIT:
        return STOP_EXITING;
    default:
        return stop->signal == SIGTRAP ? STOP_TRAP : STOP_GROUP;
    }
}

void stop_classify(pid_t tid, int status, struct stop *stop)
{
    *stop = (struct stop){0};
    stop->kind = classify(tid, status, stop);
}

enum abi stop_abi(pid_t tid, uint64_t number)
{
    struct __ptrace_syscall_info info = {0};
    get_call_info(tid, &info);
    return abi_of_call(info.arch, number);
}

static void restart(struct tracees *tracees, struct tracee *task, unsigned request, int signal)
{
    /* A task must take the trap of a breakpoint before it is let go. */
    if (tracees->phase == TRACER_DETACHING && task->space->had_breakpoints && !task->exiting &&
        stop_trap_is_queued(task->tid)) {
        request = PTRACE_SYSCALL;
    } else if (tracees->phase == TRACER_DETACHING) {
        /* If this fails the task is dying, and its wait status will come. */
        task->stopped = ptrace(PTRACE_DETACH, task->tid, NULL, (long)signal) == 0;
        return;
    }
    task->stopped = false;
    task->usage.resumed_at = tracees_now(tracees);
    if (task->usage.stopped_at)
        task->usage.held_time += (uint64_t)(task->usage.resumed_at - task->usage.stopped_at);
    task->usage.stopped_at = 0;
    ptrace(request, task->tid, NULL, (long)signal);
}

void stop_resume(struct tracees *tracees, struct tracee *task, int signal)
{
    bool every_call = !task->filtered || task->awaiting_exit || task->wait.deadline ||
                      task->process->filter_hidden || task->space->awaits_call ||
                      tracees->every_call;
    task->listening = task->detained = false;
    restart(tracees, task, every_call ? PTRACE_SYSCALL : PTRACE_CONT, signal);
}

/* Resuming would cancel the group-stop. */
void stop_listen(struct tracees *tracees, struct tracee *task)
{
    task->listening = true;
    restart(tracees, task, PTRACE_LISTEN, 0);
}

void stop_request(const struct tracee *task)
{
    ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
}

bool stop_trap_is_queued(pid_t tid)
{
    siginfo_t queue[16];
    struct __ptrace_peeksiginfo_args range = {.nr = COUNT_OF(queue)};
    uint64_t mask = 0;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) != 0 || (mask >> (SIGTRAP - 1) & 1))
        return false;
    for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, queue)) > 0;
         range.off += (uint64_t)count)
        for (long i = 0; i < count; i++)
            if (queue[i].si_signo == SIGTRAP)
                return true;
    return false;
}

/* One that is running may be in the kernel, in a long getrandom for instance. */
static bool may_be_transferring(pid_t tid)
{
    struct buffer text = {0};
    char *end;
    procfs_read(proc_path(tid, "syscall").text, &text);
    long number = strtol(text.bytes, &end, 10);
    bool running = end == text.bytes;
    const struct syscall *row =
        syscall_row(syscall_by_number(native_abis[0].abi, (uint64_t)number));
    buffer_free(&text);
    return running || row->operation == OP_READ || row->operation == OP_WRITE ||
           row->operation == OP_COPY || (row->classes & CLASS_NETWORK);
}

static bool can_run(const struct tracees *tracees, const struct tracee *other,
                    const struct tracee *task)
{
    return other != task && !other->departed && !other->awaiting_exit && !other->exiting &&
           !other->detained && !other->newborn && !other->listening &&
           !waiter_has(&tracees->waiter, other->tid);
}

/* One that is interrupted in the kernel cannot leave it without stopping, so it is not waited for.
 */
bool stop_others(struct tracees *tracees, const struct tracee *task, enum stop_cost cost)
{
    if (task->space->users == 1 && task->stopped)
        return true;
    struct space *space = task->space;
    task = task->stopped ? task : NULL;
    if (tracees->detain)
        tracees->detain(space);
    waiter_collect(&tracees->waiter);
    SPACE_FOR_EACH (other, space)
        if (cost == STOP_UNNOTICED && can_run(tracees, other, task) &&
            may_be_transferring(other->tid))
            return false;
    SPACE_FOR_EACH (other, space)
        if (can_run(tracees, other, task))
            stop_request(other);
    SPACE_FOR_EACH (other, space) {
        int64_t deadline = tracees_now(tracees) + 100 * MILLISECOND;
        while (can_run(tracees, other, task) && proc_state(other->tid) == 'R' &&
               tracees_now(tracees) < deadline)
            sched_yield();
    }
    return true;
}
