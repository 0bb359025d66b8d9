/* --attach-filter: a running process is made to install the filter at its next call. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "tracer/capture/emit.h"
#include "tracer/live/tracer.h"
#include "tracer/proc/procfs.h"
#include "tracer/tracee/memory.h"

static int64_t load_filter(struct remote *remote, uint64_t program)
{
    uint64_t flags = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    int64_t result = REMOTE_CALL(remote, seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
    if (result == -EACCES && (result = REMOTE_CALL(remote, prctl, PR_SET_NO_NEW_PRIVS, 1)) == 0)
        result = REMOTE_CALL(remote, seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
    return result > 0 ? -EBUSY : result; /* The id of a thread that has a filter of its own. */
}

static int64_t install(struct remote *remote, const struct buffer *filter)
{
    size_t size = sizeof(struct sock_fprog) + filter->size;
    int64_t result =
        REMOTE_CALL(remote, mmap, 0, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX);
    if (result_is_error(result))
        return result;
    uint64_t header = (uint64_t)result, instructions = header + sizeof(struct sock_fprog);
    struct sock_fprog program = {(unsigned short)(filter->size / sizeof(struct sock_filter)),
                                 (struct sock_filter *)instructions};
    bool written = memory_write(remote->task, header, &program, sizeof program) &&
                   memory_write(remote->task, instructions, filter->bytes, filter->size);
    result = written ? load_filter(remote, header) : -EFAULT;
    REMOTE_CALL(remote, munmap, header, size);
    return result;
}

static void warn(struct tracer *tracer, const struct tracee *task, const char *reason)
{
    emit_warning(&tracer->capture, "process %d got no filter, and stops on every call: %s",
                 task->process->pid, reason);
}

/* No thread is marked here: each stops on every call until its own first seccomp stop. */
enum remote_outcome attach_filter_on_entry(struct tracer *tracer, struct tracee *task,
                                           const struct stop *stop)
{
    struct thread_group *process = task->process;
    if (!tracer->options->attach_filter || tracer->tracees.phase != TRACER_TRACING ||
        task->filtered || process->filter_tried)
        return REMOTE_UNTOUCHED;
    process->filter_tried = true;
    if (stop->call.abi != native_abis[0].abi) {
        warn(tracer, task, "it is a 32-bit program");
        return REMOTE_UNTOUCHED;
    }
    if (process->sandboxed || proc_status(task->tid, "Seccomp", 10) != SECCOMP_MODE_DISABLED) {
        warn(tracer, task, "it has one already, which could forbid the calls that install another");
        return REMOTE_UNTOUCHED;
    }
    struct remote remote;
    remote_begin(&remote, &tracer->tracees, task);
    int64_t result = install(&remote, &tracer->filter);
    if (result == -EINTR)
        process->filter_tried = false;
    else if (result != 0)
        warn(tracer, task, strerror((int)-result));
    return remote_end(&remote);
}
