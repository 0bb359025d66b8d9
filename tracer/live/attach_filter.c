#include "tracer/live/attach_filter.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "tracer/live/emit.h"
#include "tracer/live/memory.h"
#include "tracer/proc/procfs.h"

static int64_t load_filter(struct injection *injection, uint64_t program)
{
    uint64_t flags = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    int64_t result = INJECT(injection, seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
    if (result == -EACCES && (result = INJECT(injection, prctl, PR_SET_NO_NEW_PRIVS, 1)) == 0)
        result = INJECT(injection, seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
    return result > 0 ? -EBUSY : result; /* The id of a thread that has a filter of its own. */
}

static int64_t install(struct injection *injection, const struct buffer *filter)
{
    size_t size = sizeof(struct sock_fprog) + filter->size;
    int64_t result =
        INJECT(injection, mmap, 0, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX);
    if (result_is_error(result))
        return result;
    uint64_t header = (uint64_t)result, instructions = header + sizeof(struct sock_fprog);
    struct sock_fprog program = {(unsigned short)(filter->size / sizeof(struct sock_filter)),
                                 (struct sock_filter *)instructions};
    bool written = memory_write(injection->task, header, &program, sizeof program) &&
                   memory_write(injection->task, instructions, filter->bytes, filter->size);
    result = written ? load_filter(injection, header) : -EFAULT;
    INJECT(injection, munmap, header, size);
    return result;
}

static void warn(struct tracer *tracer, const struct task *task, const char *reason)
{
    emit_warning(tracer, "process %d got no filter, and stops on every call: %s",
                 task->process->pid, reason);
}

/* No thread is marked here: each stops on every call until its own first seccomp stop. */
enum injection_outcome attach_filter_on_entry(struct tracer *tracer, struct task *task,
                                              const struct stop *stop)
{
    struct process *process = task->process;
    if (!tracer->options->attach_filter || tracer->phase != TRACER_TRACING || task->filtered ||
        process->filter_tried)
        return INJECTION_NONE;
    process->filter_tried = true;
    if (stop->call.abi != machine_abis[0].abi) {
        warn(tracer, task, "it is a 32-bit program");
        return INJECTION_NONE;
    }
    if (process->sandboxed || proc_status(task->tid, "Seccomp", 10) != SECCOMP_MODE_DISABLED) {
        warn(tracer, task, "it has one already, which could forbid the calls that install another");
        return INJECTION_NONE;
    }
    struct injection injection;
    injection_begin(&injection, tracer, task);
    int64_t result = install(&injection, &tracer->filter);
    if (result == -EINTR)
        process->filter_tried = false;
    else if (result != 0)
        warn(tracer, task, strerror((int)-result));
    return injection_end(&injection);
}
