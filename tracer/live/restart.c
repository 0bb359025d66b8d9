/*
 * Hides the EINTR that tracing causes.
 *
 * A few waits fail with EINTR whenever their task is woken, and a traced task is woken for
 * interrupts and for signals that it ignores. Turning that result into ERESTARTNOHAND has the
 * kernel restart the call unless a handler runs. The restarted wait has its full timeout again, so
 * the tracer keeps the deadline and ends the wait itself.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "stctrace/system.h"
#include "tracer/arch/numbers.h"
#include "tracer/arch/registers.h"
#include "tracer/live/tracer.h"
#include "tracer/proc/procfs.h"
#include "tracer/tracee/memory.h"

enum timeout_form {
    NO_TIMEOUT,
    ON_SOCKET, /* Only a socket with a timeout of its own gives EINTR. */
    MILLISECONDS,
    TIMESPEC,
    TIMESPEC64,
};

static const struct fragile_wait {
    enum call_id call;
    enum timeout_form form;
    int timeout_argument, timeout_result;
} fragile_waits[] = {
    {CALL_epoll_wait, MILLISECONDS, 3, 0},
    {CALL_epoll_pwait, MILLISECONDS, 3, 0},
    {CALL_epoll_pwait2, TIMESPEC64, 3, 0},
    {CALL_rt_sigtimedwait, TIMESPEC, 2, -EAGAIN},
    {CALL_rt_sigtimedwait_time64, TIMESPEC64, 2, -EAGAIN},
    {CALL_semtimedop, TIMESPEC, 3, -EAGAIN},
    {CALL_semtimedop_time64, TIMESPEC64, 3, -EAGAIN},
    {CALL_io_getevents, TIMESPEC, 4, 0},
    {.call = CALL_semop},
    {.call = CALL_io_uring_enter},
    {.call = CALL_socketcall},
    {.call = CALL_accept},
    {.call = CALL_accept4},
    {.call = CALL_connect},
    {.call = CALL_recvfrom},
    {.call = CALL_recvmsg},
    {.call = CALL_recvmmsg},
    {.call = CALL_sendto},
    {.call = CALL_sendmsg},
    {.call = CALL_sendmmsg},
    {.call = CALL_read, .form = ON_SOCKET},
    {.call = CALL_readv, .form = ON_SOCKET},
    {.call = CALL_write, .form = ON_SOCKET},
    {.call = CALL_writev, .form = ON_SOCKET},
};

struct broken_wait {
    struct registers registers;
    enum abi abi;
    int64_t result;
    const struct fragile_wait *kind;
};

static bool is_socket(pid_t tid, int fd)
{
    struct statx status;
    return statx(AT_FDCWD, proc_numbered_path(tid, "fd", fd).text, AT_STATX_DONT_SYNC, STATX_TYPE,
                 &status) == 0 &&
           S_ISSOCK(status.stx_mode);
}

static bool find_broken_wait(const struct tracee *task, struct broken_wait *wait)
{
    if (!registers_get(task->tid, &wait->registers))
        return false;
    int64_t number = registers_call_number(&wait->registers);
    wait->result = (int32_t)registers_result(&wait->registers);
    if (number < 0 || (wait->result != -EINTR && wait->result != -ERESTARTNOHAND))
        return false;
    wait->abi = stop_abi(task->tid, (uint64_t)number);
    enum call_id call = syscall_by_number(wait->abi, (uint64_t)number);
    for (size_t i = 0; i < COUNT_OF(fragile_waits); i++) {
        wait->kind = &fragile_waits[i];
        if (wait->kind->call == call)
            return wait->kind->form != ON_SOCKET ||
                   is_socket(task->tid, (int)registers_argument(&wait->registers, wait->abi, 0));
    }
    return false;
}

/* Negative if the wait has none. */
static int64_t read_timeout(struct tracee *task, const struct broken_wait *wait)
{
    enum { PRACTICALLY_FOREVER = 1 << 30 };
    if (wait->kind->form == NO_TIMEOUT || wait->kind->form == ON_SOCKET)
        return -1;
    uint64_t argument =
        registers_argument(&wait->registers, wait->abi, wait->kind->timeout_argument);
    if (wait->kind->form == MILLISECONDS)
        return (int32_t)argument * MILLISECOND;

    size_t width = wait->kind->form == TIMESPEC && abi_is_32_bit(wait->abi) ? 4 : 8;
    char bytes[16];
    uint64_t seconds = 0;
    uint32_t nanoseconds;
    if (!argument || memory_read(task, argument, bytes, 2 * width) != 2 * width)
        return -1;
    memcpy(&seconds, bytes, width);
    memcpy(&nanoseconds, bytes + width, sizeof nanoseconds);
    return seconds < PRACTICALLY_FOREVER ? (int64_t)seconds * SECOND + nanoseconds : -1;
}

/* Returns whether the kernel now has a call to restart. */
static bool restart_wait(struct tracer *tracer, struct tracee *task, int64_t began)
{
    struct broken_wait wait;
    if (!find_broken_wait(task, &wait) || wait.result != -EINTR)
        return false;
    int64_t timeout = task->wait.deadline ? -1 : read_timeout(task, &wait);
    if (timeout >= 0)
        task->wait = (struct restarted_wait){began + timeout,
                                             (uint64_t)registers_call_number(&wait.registers),
                                             registers_stack_pointer(&wait.registers)};

    bool timed_out = task->wait.deadline && task->wait.deadline <= tracees_now(&tracer->tracees);
    if (timed_out)
        task->wait.deadline = 0;
    else if (task->wait.deadline && task->wait.deadline < tracer->next_timeout)
        tracer->next_timeout = task->wait.deadline;
    registers_set_result(&wait.registers, timed_out ? wait.kind->timeout_result : -ERESTARTNOHAND);
    return registers_set(task->tid, &wait.registers) && !timed_out;
}

void restart_on_entry(struct tracee *task, const struct stop *stop)
{
    if (task->wait.number != stop->call.number || task->wait.stack_pointer != stop->stack_pointer)
        task->wait.deadline = 0;
}

void restart_on_exit(struct tracer *tracer, struct tracee *task, int64_t result)
{
    if (result != -EINTR) {
        task->wait.deadline = 0;
        return;
    }
    /* Restart codes are acted on only if something is pending; otherwise the program sees them. */
    if (restart_wait(tracer, task,
                     task->awaiting_exit ? task->call.event.time : tracees_now(&tracer->tracees)))
        stop_request(task);
}

void restart_on_wake(struct tracer *tracer, struct tracee *task, int signal)
{
    restart_wait(tracer, task, tracees_now(&tracer->tracees));
    if (task->wait.deadline && signal && proc_status(task->tid, "SigCgt", 16) >> (signal - 1) & 1)
        task->wait.deadline = 0;
}

void restart_on_group_stop(struct tracee *task)
{
    struct broken_wait wait;
    task->wait.deadline = 0;
    if (!find_broken_wait(task, &wait))
        return;
    registers_set_result(&wait.registers, -EINTR);
    registers_leave_call(&wait.registers); /* So that the stops of SIGCONT leave it alone. */
    registers_set(task->tid, &wait.registers);
}

void restart_expire(struct tracer *tracer, int64_t now)
{
    tracer->next_timeout = INT64_MAX;
    MAP_FOR_EACH (entry, &tracer->tracees.tasks) {
        struct tracee *task = entry->value;
        int64_t deadline = task->wait.deadline;
        if (deadline && deadline <= now) {
            /* Any other stop swallows an interrupt, so ask again until the wait has ended. */
            stop_request(task);
            deadline = now + MILLISECOND;
        }
        if (deadline && deadline < tracer->next_timeout)
            tracer->next_timeout = deadline;
    }
}
