#include "tracer/tracee/waiter.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/proc/procfs.h"

/* Any tracee, but not the ordinary children that a consumer may have started. */
#define TRACEES ((int)(__WCLONE | __WNOTHREAD))

/* Waking a sleeping tracer costs about as much as this. */
#define SPIN_TIME (40 * MICROSECOND)

/* A short process stops this often. With a core to spare, it is worth staying awake for. */
#define LONG_SPIN_TIME (500 * MICROSECOND)
#define PATIENCE (20 * MILLISECOND)

enum { MAX_BACKOFF = 64 };

void waiter_init(struct waiter *waiter, bool measure_time)
{
    cpu_set_t cpus;
    *waiter = (struct waiter){
        .cpus = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE,
        .load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
        .schedule_fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC),
        .measures_time = measure_time,
        .quiet_at = clock_nanoseconds(CLOCK_MONOTONIC),
    };
}

void waiter_free(struct waiter *waiter)
{
    free(waiter->queue.items);
    if (waiter->load_fd >= 0)
        close(waiter->load_fd);
    if (waiter->schedule_fd >= 0)
        close(waiter->schedule_fd);
}

void waiter_put_back(struct waiter *waiter, pid_t tid, int status)
{
    int64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    ARRAY_PUSH(waiter->queue, (struct wait_report){tid, status, now, 0, now});
}

void waiter_before_sleep(struct waiter *waiter)
{
    struct schedule_times times = {0};
    procfs_read_schedule(waiter->schedule_fd, &times);
    waiter->queued_before_sleep = times.queued;
}

void waiter_after_sleep(struct waiter *waiter)
{
    struct schedule_times times = {.queued = waiter->queued_before_sleep};
    procfs_read_schedule(waiter->schedule_fd, &times);
    int64_t woken_at =
        clock_nanoseconds(CLOCK_MONOTONIC) - (int64_t)(times.queued - waiter->queued_before_sleep);
    waiter->quiet_at = MAX(waiter->quiet_at, woken_at);
}

static bool collect_one(struct waiter *waiter, int options)
{
    int status;
    struct rusage usage;
    usage.ru_stime = (struct timeval){0};
    int64_t asked_at = clock_nanoseconds(CLOCK_MONOTONIC);
    pid_t tid = wait4(-1, &status, TRACEES | options, waiter->measures_time ? &usage : NULL);
    waiter->no_tracees = tid < 0 && errno == ECHILD;
    int64_t system_time = usage.ru_stime.tv_sec * SECOND + usage.ru_stime.tv_usec * MICROSECOND;
    if (tid > 0)
        ARRAY_PUSH(waiter->queue,
                   (struct wait_report){tid, status, asked_at, system_time, waiter->quiet_at});
    else
        waiter->quiet_at = asked_at;
    return tid > 0;
}

size_t waiter_collect(struct waiter *waiter)
{
    while (collect_one(waiter, WNOHANG))
        continue;
    return waiter->queue.count - waiter->next;
}

bool waiter_has_core_to_spare(const struct waiter *waiter)
{
    char text[64] = "";
    const char *slash =
        pread(waiter->load_fd, text, sizeof text - 1, 0) > 0 ? strchr(text, '/') : NULL;
    const char *running = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    return running && strtol(running, NULL, 10) <= waiter->cpus;
}

/* Beside a busy task, a yield costs a whole time slice. A sleeper gets the processor back at once.
 */
static bool may_yield(struct waiter *waiter)
{
    waiter->crowded = waiter->crowded && !waiter_has_core_to_spare(waiter);
    return waiter->cpus > 1 && !waiter->crowded;
}

static void yield(struct waiter *waiter)
{
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    sched_yield();
    waiter->crowded = clock_nanoseconds(CLOCK_MONOTONIC) - start > LONG_SPIN_TIME;
}

/* A spin that finds nothing means slow calls or busy cores, so each one makes the next rarer. */
static bool spin(struct waiter *waiter)
{
    if (waiter->no_tracees || !may_yield(waiter))
        return false;
    if (waiter->spins_to_skip > 0) {
        waiter->spins_to_skip--;
        return false;
    }
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    for (int64_t spent = 0, limit = SPIN_TIME; spent < limit;) {
        yield(waiter);
        if (collect_one(waiter, WNOHANG)) {
            waiter->backoff = 0;
            return true;
        }
        spent = clock_nanoseconds(CLOCK_MONOTONIC) - start;
        if (spent < limit || spent >= LONG_SPIN_TIME || !waiter_has_core_to_spare(waiter))
            continue;
        limit = spent + SPIN_TIME;
        if (waiter->pass_time)
            waiter->pass_time(waiter->context);
    }
    waiter->spins_to_skip = waiter->backoff;
    waiter->backoff = waiter->backoff < MAX_BACKOFF ? 2 * waiter->backoff + 1 : waiter->backoff;
    return false;
}

bool waiter_next(struct waiter *waiter, bool several_tasks, struct wait_report *report)
{
    if (waiter->next == waiter->queue.count) {
        waiter->next = waiter->queue.count = 0;
        if (collect_one(waiter, WNOHANG)) {
            if (several_tasks)
                waiter_collect(waiter);
        } else if (!spin(waiter)) {
            return false;
        }
    }
    *report = waiter->queue.items[waiter->next++];
    return true;
}

/*
 * The wait is never blind. A task can wait for a page that another must supply, and a leader that
 * has been killed is not reported before its threads; and those tasks may be waiting for us.
 */
enum awaited waiter_await(struct waiter *waiter, pid_t tid, int *status)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    for (int64_t waited = 0; waited < PATIENCE;
         waited = clock_nanoseconds(CLOCK_MONOTONIC) - start) {
        pid_t found = waitpid(tid, status, __WALL | WNOHANG);
        if (found)
            return found > 0 ? AWAITED_STATUS : AWAITED_IN_VAIN;
        if (waited < SPIN_TIME && !waiter->backoff && may_yield(waiter))
            yield(waiter);
        else
            sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = PATIENCE - waited});
    }
    return strchr("ZX", proc_state(tid)) ? AWAITED_IN_VAIN : AWAITED_NOTHING_YET;
}

int64_t waiter_first_death(const struct waiter *waiter)
{
    for (size_t i = waiter->next - (waiter->next > 0); i < waiter->queue.count; i++)
        if (!WIFSTOPPED(waiter->queue.items[i].status))
            return waiter->queue.items[i].asked_at;
    return INT64_MAX;
}

bool waiter_has(const struct waiter *waiter, pid_t tid)
{
    for (size_t i = waiter->next; i < waiter->queue.count; i++)
        if (waiter->queue.items[i].tid == tid)
            return true;
    return false;
}
