#include "tracer/live/stop.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tracer/live/registers.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"

enum { SYSCALL_TRAP = SIGTRAP | 0x80 };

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

static void restart(struct tracer *tracer, struct task *task, enum __ptrace_request request,
                    int signal)
{
    if (tracer->phase == TRACER_DETACHING && probes_trap_is_pending(task)) {
        request = PTRACE_SYSCALL;
    } else if (tracer->phase == TRACER_DETACHING) {
        /* If this fails the task is dying, and its wait status will come. */
        task->stopped = ptrace(PTRACE_DETACH, task->tid, NULL, (long)signal) == 0;
        return;
    }
    task->stopped = false;
    ptrace(request, task->tid, NULL, (long)signal);
}

void stop_resume(struct tracer *tracer, struct task *task, int signal)
{
    bool every_call = !task->filtered || task->awaiting_exit || task->wait.deadline ||
                      task->process->filter_hidden || probes_need_every_call(tracer);
    task->listening = false;
    restart(tracer, task, every_call ? PTRACE_SYSCALL : PTRACE_CONT, signal);
}

/* Resuming would cancel the group-stop. */
void stop_listen(struct tracer *tracer, struct task *task)
{
    task->listening = true;
    restart(tracer, task, PTRACE_LISTEN, 0);
}

void stop_request(const struct task *task)
{
    ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
}
