/* The course of a trace under --ebpf. No task ever waits for this loop. */
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/capture/emit.h"
#include "tracer/ebpf/ebpf.h"
#include "tracer/ebpf/state.h"
#include "tracer/probe/probes.h"
#include "tracer/proc/family.h"
#include "tracer/sample/sampler.h"
#include "tracer/sample/usage.h"

/* Each time that the tracer wakes, it may take a CPU from a task. */
#define BUSY_PERIOD (8 * MILLISECOND)
#define IDLE_PERIOD (32 * MILLISECOND)
#define DYING_TIME (200 * MILLISECOND) /* For children that Ctrl-C is ending too. */

struct timetable {
    int64_t next_sample, next_usage, root_ended_at;
};

static unsigned groups_needed(const struct tracer *tracer)
{
    const struct needs *needs = &tracer->capture.needs;
    return PROGRAMS_ALWAYS | PROGRAMS_FOR_SIGNALS |
           (needs->analysed_calls || needs->all_requests ? PROGRAMS_FOR_REQUESTS : 0) |
           (needs->samples ? PROGRAMS_FOR_DISKS : 0) |
           (needs->kernel_events ? PROGRAMS_FOR_TIMELINES : 0) |
           (probes_asked_for(&tracer->options->probes) ? PROGRAMS_FOR_PROBES : 0);
}

static bool prepare(struct tracer *tracer, struct failure *failure)
{
    struct ebpf *ebpf = tracer->ebpf = allocate(1, sizeof *ebpf);
    ebpf->tracer = tracer;
    ebpf->capture = &tracer->capture;
    if (!rules_settle(ebpf, failure) ||
        !(ebpf->programs = programs_load(&ebpf->settings, groups_needed(tracer), failure)))
        return false;
    identity_forgo_handles();
    tracer->capture.promises |= PROMISE_METERS;
    if (tracer->capture.needs.analysed_calls &&
        !(ebpf->programs->incomplete_groups & PROGRAMS_FOR_REQUESTS))
        tracer->capture.promises |= PROMISE_REQUESTS;
    if (tracer->capture.needs.samples)
        tracer->sampler = sampler_create(tracer->capture.consumer);
    if (!probes_asked_for(&tracer->options->probes))
        return true;
    ebpf->tracepoints = tracepoints_create(ebpf);
    tracer->probes =
        probes_create_in_kernel(&tracer->options->probes, &tracer->tracees, &tracer->capture,
                                tracepoints_interface(ebpf->tracepoints), failure);
    return !failed(failure);
}

/* A script for the console is obeyed before the command runs. */
static bool take_command(struct tracer *tracer, pid_t pid, struct failure *failure)
{
    if (!programs_adopt(tracer->ebpf->programs, &pid, 1, ADOPT_COMMAND))
        return FAIL(failure, "--ebpf cannot take the command: %m");
    task_stand_alone(tracer, task_add(tracer, pid), pid);
    tracer->tracees.root = pid;
    probes_on_attach(tracer->probes);
    return true;
}

static bool check_process(pid_t pid, struct failure *failure)
{
    const char *reason =
        !proc_state(pid)                                  ? "there is no such process"
        : (pid_t)proc_status(pid, "Tgid", 10) == getpid() ? "that is stctrace itself"
        : proc_status(pid, "Kthread", 10)                 ? "it is a kernel thread"
        : proc_state(pid) == 'Z' && proc_status(pid, "Threads", 10) <= 1 ? "it has exited"
                                                                         : NULL;
    return !reason || FAIL(failure, "cannot trace process %d: %s", pid, reason);
}

/* A generation at a time, so that each process is known before its children. */
static bool attach(struct tracer *tracer, struct failure *failure)
{
    const struct live_options *options = tracer->options;
    for (size_t i = 0; i < options->pids.count; i++)
        if (!check_process(options->pids.items[i], failure))
            return false;
    attach_start_trace(tracer, options->pids.items[0]);
    struct number_list family = running_named(tracer);
    size_t next = 0;
    do {
        if (!programs_adopt(tracer->ebpf->programs, family.items + next, family.count - next,
                            ADOPT_RUNNING))
            emit_warning(&tracer->capture, "some of the processes could not be taken: %m");
        next = family.count;
        reports_drain_backlog(tracer->ebpf);
    } while (options->tree && proc_add_children(&family, options->front.pid));
    free(family.items);
    running_warn_of_children(tracer);
    probes_on_attach(tracer->probes);
    return true;
}

static void follow_command(struct tracer *tracer)
{
    int status;
    while (tracer->tracees.root &&
           waitpid(tracer->tracees.root, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        if (WIFEXITED(status) || WIFSIGNALED(status))
            lifecycle_on_root_gone(tracer, status);
        else
            signals_mirror_stop(&tracer->signals, WIFSTOPPED(status));
    }
}

/* /proc shows the present, so it is read only when no older records wait. Returns when next. */
static int64_t take_samples(struct tracer *tracer, struct timetable *timetable, int64_t now)
{
    if (!tracer->sampler || tracer->tracees.phase != TRACER_TRACING)
        return INT64_MAX;
    if (now >= timetable->next_sample)
        timetable->next_sample = sampler_tick(tracer->sampler, NULL, now);
    if (now >= timetable->next_usage)
        timetable->next_usage =
            MAX(usage_tick(tracer->capture.consumer, &tracer->tracees, now), now + SECOND / 4);
    return MAX(MIN(timetable->next_sample, timetable->next_usage), now + BUSY_PERIOD);
}

static bool should_end(struct tracer *tracer, struct timetable *timetable, int64_t now)
{
    const struct live_options *options = tracer->options;
    const struct probe_requests *requests = probes_requests(tracer->probes);
    tracer->signals.console_input = requests->console_input;
    if (requests->interrupt)
        tracer->signals.interrupted = SIGINT;
    if (tracer->leaving || requests->leave || loop_is_told_to_leave(tracer))
        return true;
    if (tracer->tracees.root)
        return false;
    if (!tracer->ebpf->programs->counters->tasks || (options->command && options->first_tasks_only))
        return true;
    if (!options->command)
        return tracer->signals.interrupted;
    timetable->root_ended_at = timetable->root_ended_at ? timetable->root_ended_at : now;
    running_tell_of_stragglers(tracer, now - timetable->root_ended_at);
    return tracer->signals.interrupted && now - timetable->root_ended_at >= DYING_TIME;
}

static void end_trace(struct ebpf *ebpf)
{
    struct tracer *tracer = ebpf->tracer;
    probes_withdraw(tracer->probes);
    programs_detach(ebpf->programs);
    if (!tracer->short_of_memory)
        reports_drain_backlog(ebpf);
    if (tracer->tracees.phase == TRACER_STARTING)
        return;
    reports_warn_of_skips(ebpf);
    MAP_FOR_EACH (entry, &tracer->tracees.tasks)
        requests_end_process(ebpf, entry->value);
    requests_warn(ebpf);
    if (ebpf->programs->incomplete_groups & (PROGRAMS_FOR_DISKS | PROGRAMS_FOR_TIMELINES))
        emit_warning(ebpf->capture, "this kernel lacks some of the tracepoints of disks and page "
                                    "faults, so those events are missing");
    running_send_waits(tracer);
}

static void run(struct tracer *tracer)
{
    struct ebpf *ebpf = tracer->ebpf;
    struct capture *capture = &tracer->capture;
    struct timetable timetable = {0};
    for (;;) {
        size_t taken;
        bool behind = reports_drain(ebpf, &taken);
        int64_t now = tracees_now(&tracer->tracees);
        int64_t wake = now + (behind ? 0 : taken ? BUSY_PERIOD : IDLE_PERIOD);
        if (!behind) {
            int64_t next_sample = take_samples(tracer, &timetable, now);
            wake = MIN(wake, next_sample);
            emit_announce(capture);
        }
        if (tracer->tracees.phase != TRACER_STARTING && capture->consumer->flush)
            capture->consumer->flush(capture->consumer);
        if (taken && memory_budget_is_spent(&tracer->budget))
            tracer->leaving = tracer->short_of_memory = true;
        int64_t deadline = running_check_deadline(tracer, now),
                console = probes_poll(tracer->probes);
        follow_command(tracer);
        if (should_end(tracer, &timetable, now))
            break;
        wake = MIN(wake, MIN(deadline, console));
        signals_wait(&tracer->signals, tracer->tracees.root, MAX(wake - now, 0));
    }
    end_trace(ebpf);
}

static void release(struct tracer *tracer)
{
    struct ebpf *ebpf = tracer->ebpf;
    if (!ebpf)
        return;
    tracepoints_destroy(ebpf->tracepoints);
    programs_destroy(ebpf->programs);
    requests_destroy_all(ebpf->requests);
    buffer_free(&ebpf->name);
    free(ebpf);
}

const struct mechanism ebpf_mechanism = {prepare, take_command, attach, run, release};
