#include "tracer/live/live.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/capture/emit.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"
#include "tracer/proc/pid_namespace.h"
#include "tracer/proc/procfs.h"
#include "tracer/sample/sampler.h"
#include "tracer/sample/usage.h"
#include "tracer/stack/stacks.h"

/* A signal can be injected only at the stops of a task that has no filter. */
bool live_rules_out_filter(const struct live_options *options)
{
    return options->no_seccomp || options->detach_on_exec || options->daemon ||
           options->interruption == INTERRUPTION_ENDS ||
           (options->command && options->pids.count) ||
           (options->kill_on_exit && options->first_tasks_only) ||
           tamper_sends_signals(&options->tampering);
}

static void add_backlog(struct tracer *tracer)
{
    enum { AMPLE_MEMORY = 1 << 30 };
    struct memory_budget budget = memory_budget_find();
    if (tracer->capture.needs.prompt || probes_asked_for(&tracer->options->probes) ||
        MIN(budget.data_bytes, budget.address_bytes) < AMPLE_MEMORY)
        return;
    tracer->backlog = backlog_create(tracer->capture.consumer);
    tracer->capture.consumer = backlog_entrance(tracer->backlog);
}

static bool prepare(struct tracer *tracer, struct failure *failure)
{
    add_backlog(tracer);
    const struct live_options *options = tracer->options;
    tracer->may_trace_any = proc_status(getpid(), "CapEff", 16) >> CAP_SYS_PTRACE & 1;
    tracer->stacks_asked_for = call_set_count(&tracer->capture.needs.stacks) > 0;
    if (tracer->stacks_asked_for || probes_asked_for(&options->probes))
        tracer->stacks = stacks_create(&tracer->capture.consumer);
    if (tracer->capture.needs.samples)
        tracer->sampler = sampler_create(tracer->capture.consumer);
    bool may_filter = !live_rules_out_filter(options) && !tracer->capture.needs.satisfied &&
                      (options->command || options->attach_filter);
    tracer->async = async_create(&tracer->capture);
    tracer->pages = pages_create(&tracer->tracees, &tracer->capture);

    if (may_filter && !options->no_patch)
        tracer->fastpath = fastpath_create(&tracer->tracees, &tracer->capture,
                                           tracer->stacks_asked_for ? tracer->stacks : NULL,
                                           tracer->pages, tracer->async);
    tracer->probes = probes_create(&options->probes, &tracer->tracees, &tracer->capture,
                                   tracer->stacks, failure);
    if (failed(failure))
        return false;
    fastpath_withhold(tracer->fastpath, &probes_requests(tracer->probes)->calls);
    /* A filter that spares no call would only add its side effects. */
    if (!may_filter ||
        (call_set_count(&tracer->capture.needs.calls) == CALL_COUNT && !tracer->fastpath))
        return true;
    return filter_build(tracer, failure);
}

static const struct mechanism ptrace_mechanism = {prepare, seize_command, attach_all, loop_run,
                                                  NULL};

static void point_at_null(int fd)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, fd);
        close(null);
    }
}

/* Whoever reads from the command has to see the end of the file when the command closes it. */
static void drop_inherited_descriptors(void)
{
    struct number_list open;
    proc_list(getpid(), "fd", &open);
    for (size_t i = 0; i < open.count; i++) {
        int fd = open.items[i];
        if (fd < STDERR_FILENO)
            point_at_null(fd);
        else if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    free(open.items);
}

/* There is one for each output, and for each process that hides its memory. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool start(struct tracer *tracer, struct failure *failure)
{
    const struct live_options *options = tracer->options;
    if (!proc_is_of_our_namespace())
        return FAIL(failure,
                    "/proc belongs to another pid namespace, so it would show other processes' "
                    "files; mount one for this namespace, as unshare --mount-proc does");
    if (!tracer->mechanism->prepare(tracer, failure) ||
        !signals_take_over(&tracer->signals, options->front, options->front.pid != 0, failure))
        return false;
    if (options->command && !launch_command(tracer))
        return false;
    if (options->command)
        drop_inherited_descriptors();
    raise_descriptor_limit();
    return options->command || tracer->mechanism->attach(tracer, failure);
}

static void end_trace(struct tracer *tracer, struct failure *failure)
{
    fastpath_drain(tracer->fastpath, NULL);
    probes_finish(tracer->probes, failure);
    if (tracer->short_of_memory) {
        emit_warning(
            &tracer->capture,
            "stctrace ran short of memory, and ended the trace here: the later calls are missing");
        failure_set(
            failure,
            "ran short of memory, so the outputs cover only the start of the run; " MEMORY_ADVICE);
    }
    size_t processes = 0;
    MAP_FOR_EACH (entry, &tracer->tracees.tasks) {
        struct tracee *task = entry->value;
        processes += !task->held && task->tid == task->process->pid;
        lifecycle_send_detached(tracer, task);
    }
    tamper_expire(tracer, INT64_MAX);
    if (processes && tracer->filter.size && !loop_ends_with_command(tracer) &&
        !(tracer->short_of_memory && tracer->tracees.root))
        emit_warning(&tracer->capture,
                     "%zu process%s still running, and no longer counted; the filter cannot be "
                     "removed, so process %d stays in the background to let the calls through, "
                     "and killing it kills what is left",
                     processes, processes == 1 ? " is" : "es are", getpid());
    if (tracer->sampler)
        usage_send_own(tracer->capture.consumer, &tracer->tracees, tracer->usage_at_start);
    async_finish(tracer->async);
    emit_end(&tracer->capture);
    backlog_deliver_all(tracer->backlog);
}

static void ignore_event(struct consumer *consumer, const struct event *event)
{
    (void)consumer, (void)event;
}

static void stop_recording(struct tracer *tracer)
{
    static struct consumer nowhere = {.event = ignore_event};
    if (tracer->sampler)
        sampler_destroy(tracer->sampler);
    tracer->sampler = NULL;
    backlog_destroy(tracer->backlog);
    tracer->backlog = NULL;
    tracer->capture.consumer = &nowhere;
    tracer->capture.needs = (struct needs){0};
    tracer->tracees.phase = TRACER_LINGERING;
}

/* Returns false if an allocation has failed. The sinks may then be in the middle of anything. */
static bool run_guarded(struct tracer *tracer, struct failure *failure)
{
    enum { RESERVE_SIZE = 1 << 20 };
    void *volatile reserve = malloc(RESERVE_SIZE);
    jmp_buf rescue;
    if (setjmp(rescue)) {
        memory_rescue = NULL;
        free(reserve);
        return false;
    }
    memory_rescue = &rescue;
    tracer->budget = memory_budget_find();
    tracer->usage_at_start = usage_of_tracer(&tracer->tracees);
    tracer->mechanism->run(tracer);
    if (tracer->tracees.phase != TRACER_STARTING)
        end_trace(tracer, failure);
    memory_rescue = NULL;
    free(reserve);
    return true;
}

/* The command is owed its end, and the user its output before ours. */
static void see_command_out(struct tracer *tracer)
{
    MAP_FOR_EACH (entry, &tracer->tracees.tasks) {
        struct tracee *task = entry->value;
        if (task->stopped && !task->held) {
            fastpath_evict(tracer->fastpath, task);
            stop_resume(&tracer->tracees, task, 0);
        }
    }
    tracer->seeing_out = true;
    if (tracer->tracees.root)
        loop_run(tracer);
    tracer->seeing_out = false;
}

static void free_tracer(struct tracer *tracer)
{
    while (tracer->tracees.tasks.count)
        task_free(tracer, map_next(&tracer->tracees.tasks, NULL)->value);
    probes_destroy(tracer->probes);
    if (tracer->mechanism->release)
        tracer->mechanism->release(tracer);
    stacks_destroy(tracer->stacks);
    fastpath_destroy(tracer->fastpath);
    async_destroy(tracer->async);
    pages_destroy(tracer->pages);
    map_free(&tracer->tracees.tasks);
    capture_free(&tracer->capture);
    buffer_free(&tracer->filter);
    waiter_free(&tracer->tracees.waiter);
    free(tracer);
}

static void note_outcome(const struct tracer *tracer, struct live_outcome *outcome,
                         struct failure *failure)
{
    if (tracer->launch_report && failed(&tracer->launch_report->failure)) {
        failure_set(failure, "%s", tracer->launch_report->failure.message);
        outcome->exit_status = tracer->launch_report->exit_status;
    } else if (tracer->signals.interrupted && tracer->signals.interruption == INTERRUPTION_ENDS) {
        outcome->fatal_signal = tracer->signals.interrupted;
    } else if (WIFSIGNALED(tracer->tracees.root_status)) {
        outcome->fatal_signal = WTERMSIG(tracer->tracees.root_status);
    } else {
        outcome->exit_status = WEXITSTATUS(tracer->tracees.root_status);
    }
}

bool live_run(const struct live_options *options, struct consumer *consumer,
              struct live_outcome *outcome, struct failure *failure)
{
    struct tracer *tracer = allocate(1, sizeof *tracer);
    tracer->options = options;
    tracer->mechanism = options->mechanism ? options->mechanism : &ptrace_mechanism;
    tracer->tracees.launched = options->command && !options->pids.count;
    tracer->signals.interruption = options->interruption;
    tracer->capture.tracees = &tracer->tracees;
    tracer->capture.consumer = consumer;
    tracer->tracees.clock_origin =
        clock_nanoseconds(CLOCK_REALTIME) - clock_nanoseconds(CLOCK_MONOTONIC);
    tracer->next_timeout = INT64_MAX;
    consumer->needs(consumer, &tracer->capture.needs);
    tamper_add_needs(&options->tampering, &tracer->capture.needs);
    waiter_init(&tracer->tracees.waiter, tracer->capture.needs.cpu_times);

    bool intact = !start(tracer, failure) || run_guarded(tracer, failure);
    bool traced = tracer->tracees.phase != TRACER_STARTING;
    stop_recording(tracer);
    if (!intact)
        failure_set(failure, "ran out of memory, and the outputs are lost; " MEMORY_ADVICE);
    if (tracer->filter.size && (!intact || tracer->short_of_memory))
        see_command_out(tracer);
    note_outcome(tracer, outcome, failure);
    if (traced && tracer->filter.size && !tracer->tracees.waiter.no_tracees)
        outcome->lingering = tracer;
    else
        free_tracer(tracer);

    if (intact && consumer->finish(consumer, failure))
        return !failed(failure);
    outcome->exit_status = traced ? 1 : outcome->exit_status;
    return false;
}

/* musl does it unasked. */
static void return_free_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void live_linger(struct tracer *tracer)
{
    tracer->signals.front.pid = 0;
    setsid();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        point_at_null(fd);
    if (chdir("/") == 0)
        return_free_memory();
    loop_run(tracer);
    free_tracer(tracer);
}
