#include <errno.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/live/tracer.h"
#include "tracer/proc/procfs.h"

bool seize_task(const struct tracer *tracer, pid_t tid)
{
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    /* Without a tracer, a filtered task would go on with every one of its file calls failing. */
    if (tracer->filter.size)
        options |= PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL;
    if (tracer->options->kill_on_exit)
        options |= PTRACE_O_EXITKILL;
    if (tracer->filter.size || !tracer->options->first_tasks_only)
        options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
    return ptrace(PTRACE_SEIZE, tid, NULL, options) == 0;
}

static long yama_scope(void)
{
    struct buffer text = {0};
    procfs_read("/proc/sys/kernel/yama/ptrace_scope", &text);
    long scope = strtol(text.bytes, NULL, 10);
    buffer_free(&text);
    return scope;
}

static void explain_denial(pid_t pid, struct buffer *reason)
{
    struct stat memory;
    uint64_t tracer_pid = proc_status(pid, "TracerPid", 10);
    bool own_child = (pid_t)proc_status(pid, "PPid", 10) == getpid();
    long scope = yama_scope();
    if (pid == getpid())
        buffer_add_string(reason, "that is stctrace itself");
    else if (tracer_pid)
        buffer_format(reason,
                      "process %ju is tracing it already, and a task can have only one "
                      "tracer; end that one first",
                      (uintmax_t)tracer_pid);
    else if (proc_state(pid) == 'Z')
        buffer_add_string(reason, "it has exited");
    else if (proc_status(pid, "Kthread", 10))
        buffer_add_string(reason, "it is a kernel thread");
    else if (geteuid() != 0 && proc_status(pid, "Uid", 10) != getuid())
        buffer_add_string(reason,
                          "it belongs to another user; run stctrace as that user or as root");
    else if (geteuid() != 0 && stat(proc_path(pid, "mem").text, &memory) == 0 &&
             memory.st_uid != getuid())
        buffer_add_string(reason, "it is setuid or not dumpable; run stctrace as root");
    else if (scope == 3 || (geteuid() != 0 && scope > own_child))
        buffer_format(reason, "Yama forbids it (kernel.yama.ptrace_scope is %ld); %s", scope,
                      scope == 3 ? "only a reboot lifts that" : "run as root, or set that to 0");
    else
        buffer_add_string(reason, "ptrace is not permitted here; in a container, allow it in the "
                                  "security profile (docker run --cap-add SYS_PTRACE)");
}

void explain_refusal(pid_t pid, int error, struct failure *failure)
{
    struct buffer reason = {0};
    if (error == ESRCH || error == ENOENT)
        buffer_add_string(&reason, "there is no such process");
    else if (error == EPERM || error == EACCES || error == ENOSYS)
        explain_denial(pid, &reason);
    else
        buffer_add_string(&reason, strerror(error));
    failure_set(failure, "cannot trace process %d: %s", pid, buffer_string(&reason));
    buffer_free(&reason);
}

bool seize_command(struct tracer *tracer, pid_t pid, struct failure *failure)
{
    if (!seize_task(tracer, pid)) {
        explain_refusal(pid, errno, failure);
        return false;
    }
    struct tracee *root = task_add(tracer, pid);
    task_stand_alone(tracer, root, pid);
    root->filtered = tracer->filter.size > 0;
    tracer->tracees.root = pid;
    if (!root->filtered)
        stop_request(root); /* Only from a stop can it be told to stop on every call. */
    return true;
}
