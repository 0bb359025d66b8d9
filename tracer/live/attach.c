/* Taking running processes, and letting them go again. */
#include <errno.h>
#include <unistd.h>

#include "tracer/capture/emit.h"
#include "tracer/capture/image.h"
#include "tracer/live/tracer.h"
#include "tracer/pages/pages.h"
#include "tracer/probe/probes.h"
#include "tracer/proc/family.h"
#include "tracer/proc/procfs.h"
#include "tracer/sample/usage.h"

/* A task in a vfork or an uninterruptible sleep may take any time to stop. */
#define STOP_PATIENCE (500 * MILLISECOND)

/* Returns 0 also if the thread is past tracing, or is a new one that we have already. */
static int seize_thread(struct tracer *tracer, pid_t tid, struct number_list *seized)
{
    waits_remember(tracer->options->earlier_waits, tid);
    if (seize_task(tracer, tid)) {
        task_add(tracer, tid);
        ARRAY_PUSH(*seized, tid);
        return 0;
    }
    int error = errno;
    char state = proc_state(tid);
    bool harmless = !state || state == 'Z' || state == 'X' ||
                    (pid_t)proc_status(tid, "TracerPid", 10) == getpid();
    return harmless ? 0 : error;
}

/* A thread that is not yet seized can start others, so look again until nothing is new. */
static bool seize_process(struct tracer *tracer, pid_t pid, struct number_list *seized,
                          struct failure *failure)
{
    pid_t leader = (pid_t)proc_status(pid, "Tgid", 10);
    int error = leader ? 0 : ESRCH;
    bool traced = false;
    for (size_t before = SIZE_MAX; !error && before != seized->count;) {
        struct number_list threads = {0};
        before = seized->count;
        if (tracer->options->first_tasks_only && !tracer->filter.size)
            ARRAY_PUSH(threads, pid);
        else
            proc_list(leader, "task", &threads);
        for (size_t i = 0; i < threads.count && !error; i++) {
            if (!task_by_tid(&tracer->tracees, threads.items[i]))
                error = seize_thread(tracer, threads.items[i], seized);
            traced |= task_by_tid(&tracer->tracees, threads.items[i]) != NULL;
        }
        free(threads.items);
    }
    if (error || !traced)
        explain_refusal(pid, error ? error : EPERM, failure);
    return !error && traced;
}

/* The new children of a seized process come by themselves. Returns how many others refused. */
static size_t seize_descendants(struct tracer *tracer, struct number_list *seized,
                                struct failure *first_refusal)
{
    size_t refusals = 0;
    struct number_list family = running_named(tracer);
    for (size_t next = family.count; proc_add_children(&family, tracer->options->front.pid);) {
        for (; next < family.count; next++) {
            pid_t pid = family.items[next];
            struct failure refusal = {0};
            if (seize_process(tracer, pid, seized, &refusal) || !proc_living_parent(pid) ||
                (pid_t)proc_status(pid, "TracerPid", 10) == getpid())
                continue;
            failure_forward(first_refusal, &refusal);
            refusals++;
        }
    }
    free(family.items);
    return refusals;
}

/* Mappings hold still only once the threads do. Descriptors are described when they are used. */
static void stop_all(struct tracer *tracer, const struct number_list *seized)
{
    for (size_t i = 0; i < seized->count; i++)
        stop_request(task_by_tid(&tracer->tracees, seized->items[i]));
    int64_t deadline = tracees_now(&tracer->tracees) + STOP_PATIENCE;
    while (waiter_collect(&tracer->tracees.waiter) < seized->count &&
           tracees_now(&tracer->tracees) < deadline)
        signals_wait(&tracer->signals, tracer->tracees.root, MILLISECOND);
}

void attach_start_trace(struct tracer *tracer, pid_t pid)
{
    struct buffer command = {0};
    image_read_command(pid, &command);
    tracer->tracees.phase = TRACER_TRACING;
    emit_start(&tracer->capture, SOURCE_ATTACH, &command, tracees_now(&tracer->tracees));
    buffer_free(&command);
}

static void adopt_all(struct tracer *tracer, const struct number_list *seized)
{
    for (size_t i = 0; i < seized->count; i++) {
        struct tracee *task = task_by_tid(&tracer->tracees, seized->items[i]);
        spawn_adopt(tracer, task);
        pages_add_root(tracer->pages, task);
        if (tracer->sampler)
            usage_skip_past(task, true);
        if (tracer->capture.needs.analysed_calls && task->space->users == 1)
            image_send_mappings(&tracer->capture, task, true);
    }
}

/* Nothing is interrupted until all are seized, so a refusal disturbs no process. */
bool attach_all(struct tracer *tracer, struct failure *failure)
{
    const struct live_options *options = tracer->options;
    struct number_list seized = {0};
    struct failure *refusals = allocate(options->pids.count, sizeof *refusals);
    bool lenient = options->skips_refusals || options->command, attached = true;
    for (size_t i = 0; i < options->pids.count && attached; i++)
        attached = seize_process(tracer, options->pids.items[i], &seized, &refusals[i]) || lenient;
    attached = attached && (seized.count || options->command);
    if (attached) {
        struct failure refusal = {0};
        size_t refused = options->tree ? seize_descendants(tracer, &seized, &refusal) : 0;
        stop_all(tracer, &seized);
        if (!options->command)
            attach_start_trace(tracer, seized.items[0]);
        adopt_all(tracer, &seized);
        if (refused)
            emit_warning(&tracer->capture, "--tree left out %zu of the descendants: %s", refused,
                         refusal.message);
        running_warn_of_children(tracer);
        probes_on_attach(tracer->probes);
    }
    for (size_t i = 0; i < options->pids.count; i++) {
        if (failed(&refusals[i]) && attached)
            send_note(tracer->capture.consumer, "%s", refusals[i].message);
        else if (failed(&refusals[i]))
            failure_forward(failure, &refusals[i]);
    }
    free(refusals);
    free(seized.items);
    return attached;
}

void detach_begin(struct tracer *tracer)
{
    ARRAY(struct tracee *) zombies = {0};
    probes_withdraw(tracer->probes);
    tamper_expire(tracer, INT64_MAX);
    tracer->tracees.phase = TRACER_DETACHING;
    MAP_FOR_EACH (entry, &tracer->tracees.tasks) {
        struct tracee *task = entry->value;
        stop_request(task);
        /* A leader that has exited before its threads never stops again. */
        if (task->exiting && task->process->running_threads > 0)
            ARRAY_PUSH(zombies, task);
    }
    for (size_t i = 0; i < zombies.count; i++)
        lifecycle_on_detached(tracer, zombies.items[i]);
    free(zombies.items);
}
