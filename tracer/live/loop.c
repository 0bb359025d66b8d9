#include <sys/wait.h>

#include "tracer/capture/emit.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/tracer.h"
#include "tracer/probe/probes.h"
#include "tracer/sample/sampler.h"
#include "tracer/sample/usage.h"

#define FLUSH_PERIOD (5 * MILLISECOND)
#define IDLE_PERIOD SECOND
#define BLOCKED_TIME (30 * MILLISECOND) /* Then a call is shown although it has not ended. */
#define DYING_TIME (200 * MILLISECOND)  /* For children that Ctrl-C is ending too. */
#define DETACH_PATIENCE (2 * SECOND)    /* The kernel lets go of the rest when we exit. */

struct schedule {
    int64_t next_tick, next_sample, next_usage, next_flush;
    uint64_t calls_at_memory_check;
    int64_t root_ended_at, give_up_at;
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void flush_if_due(struct tracer *tracer, struct schedule *schedule, int64_t now)
{
    if (now < schedule->next_flush)
        return;
    if (tracer->capture.unannounced &&
        now - tracer->capture.unannounced->call.event.time >= BLOCKED_TIME)
        emit_announce(&tracer->capture);
    if (tracer->capture.consumer->flush)
        tracer->capture.consumer->flush(tracer->capture.consumer);
    tracer->capture.sent_since_flush = false;
    schedule->next_flush = now + FLUSH_PERIOD;
}

/* Its children are traced only because of the filter, and no output shows them. */
bool loop_ends_with_command(const struct tracer *tracer)
{
    return tracer->options->first_tasks_only && tracer->filter.size && tracer->options->command;
}

bool loop_is_told_to_leave(const struct tracer *tracer)
{
    const bool *satisfied = tracer->capture.needs.satisfied;
    return tracer->tracees.phase == TRACER_TRACING &&
           ((satisfied && *satisfied) ||
            (!tracer->tracees.root && loop_ends_with_command(tracer)) ||
            (tracer->signals.interrupted && tracer->signals.interruption == INTERRUPTION_ENDS));
}

static void kill_all(const struct tracer *tracer)
{
    MAP_FOR_EACH (entry, &tracer->tracees.tasks)
        kill(((struct tracee *)entry->value)->tid, SIGKILL);
}

/* The command gets the user's signal and decides for itself; the trace ends no sooner than it. */
static bool should_end(struct tracer *tracer, struct schedule *schedule, int64_t now)
{
    if (tracer->seeing_out)
        return !tracer->tracees.root;
    tracer->leaving |= loop_is_told_to_leave(tracer);
    if ((tracer->tracees.root && !tracer->leaving) || tracer->tracees.phase == TRACER_LINGERING)
        return false;
    if (tracer->options->command && !tracer->options->pids.count && !tracer->leaving) {
        schedule->root_ended_at = schedule->root_ended_at ? schedule->root_ended_at : now;
        running_tell_of_stragglers(tracer, now - schedule->root_ended_at);
        if (now - schedule->root_ended_at < DYING_TIME)
            return false;
    }
    if (!tracer->signals.interrupted && !tracer->leaving)
        return false;
    running_send_waits(tracer);
    if (tracer->options->kill_on_exit) {
        kill_all(tracer);
        return false;
    }
    if (tracer->filter.size)
        return true;
    if (tracer->tracees.phase != TRACER_DETACHING) {
        detach_begin(tracer);
        schedule->give_up_at = now + DETACH_PATIENCE;
    }
    return !tracer->tracees.tasks.count || now >= schedule->give_up_at;
}

static void check_memory(struct tracer *tracer, struct schedule *schedule)
{
    enum { CALLS_BETWEEN_CHECKS = 1024 };
    const struct overhead *overhead = &tracer->capture.overhead;
    uint64_t calls = overhead->stopped_calls + overhead->unstopped_calls;
    if (calls - schedule->calls_at_memory_check < CALLS_BETWEEN_CHECKS)
        return;
    schedule->calls_at_memory_check = calls;
    if (memory_budget_is_spent(&tracer->budget))
        tracer->leaving = tracer->short_of_memory = true;
}

static void drain_lanes(void *fastpath)
{
    fastpath_drain(fastpath, NULL);
}

/* All that is not a stop. */
static void tick(struct tracer *tracer, struct schedule *schedule, int64_t now)
{
    int64_t next = now + earlier(IDLE_PERIOD, fastpath_poll(tracer->fastpath));
    next = earlier(next, running_check_deadline(tracer, now));
    if (tracer->tracees.phase == TRACER_TRACING) {
        check_memory(tracer, schedule);
        next = now + earlier(next - now, pages_poll(tracer->pages, now));
        if (tracer->backlog &&
            backlog_tick(tracer->backlog, !waiter_has_core_to_spare(&tracer->tracees.waiter)))
            next = now;
    }
    if (now >= tracer->next_timeout) {
        restart_expire(tracer, now);
        tamper_expire(tracer, now);
    }
    if (tracer->sampler && tracer->tracees.phase == TRACER_TRACING) {
        if (now >= schedule->next_sample)
            schedule->next_sample = sampler_tick(
                tracer->sampler, &(struct catch_up){drain_lanes, tracer->fastpath}, now);
        if (now >= schedule->next_usage)
            schedule->next_usage = usage_tick(tracer->capture.consumer, &tracer->tracees, now);
        next = earlier(next, earlier(schedule->next_sample, schedule->next_usage));
    }
    if (tracer->tracees.phase != TRACER_STARTING)
        flush_if_due(tracer, schedule, now);
    if ((tracer->signals.interrupted || tracer->leaving) &&
        tracer->tracees.phase != TRACER_LINGERING)
        next = earlier(next, now + FLUSH_PERIOD);
    schedule->next_tick = next;
}

static int64_t next_wake(const struct tracer *tracer, const struct schedule *schedule, int64_t now)
{
    int64_t wake = earlier(schedule->next_tick, tracer->next_timeout);
    if (tracer->capture.sent_since_flush || tracer->capture.unannounced)
        wake = earlier(wake, schedule->next_flush);
    return wake > now ? wake : now;
}

/* The console may have acted since the last stop, or at it. */
static void obey_probes(struct tracer *tracer)
{
    const struct probe_requests *requests = probes_requests(tracer->probes);
    tracer->signals.console_input = requests->console_input;
    if (requests->interrupt)
        tracer->signals.interrupted = SIGINT;
    tracer->leaving |= requests->leave;
    fastpath_withhold(tracer->fastpath, &requests->calls);
}

/* A command that -b has let go is still our child, and its status is ours. */
static bool awaits_untraced_command(struct tracer *tracer)
{
    int status;
    pid_t root = tracer->options->detach_on_exec && !tracer->leaving ? tracer->tracees.root : 0;
    pid_t found = root ? waitpid(root, &status, WNOHANG) : -1;
    if (found > 0)
        lifecycle_on_root_gone(tracer, status);
    return found == 0;
}

void loop_run(struct tracer *tracer)
{
    struct schedule schedule = {0};
    tracer->tracees.waiter.pass_time = drain_lanes;
    tracer->tracees.waiter.context = tracer->fastpath;
    for (;;) {
        struct wait_report report;
        bool busy = waiter_next(&tracer->tracees.waiter, tracer->tracees.tasks.count > 1, &report);
        if (!busy && tracer->tracees.waiter.no_tracees && !awaits_untraced_command(tracer))
            return;
        int64_t began = busy ? dispatch_stop(tracer, report) : 0;
        if (tracer->probes)
            obey_probes(tracer);
        int64_t now = tracees_now(&tracer->tracees), wake = next_wake(tracer, &schedule, now);
        if (busy) {
            tracer->capture.overhead.handling_time += now - began;
            /* A stop may have started work that the last tick did not know of. */
            schedule.next_tick = earlier(schedule.next_tick, now + FLUSH_PERIOD / 2);
            if (loop_is_told_to_leave(tracer) && !tracer->leaving)
                wake = now;
            if (wake > now)
                continue;
        }
        bool sleeps = wake > now && tracer->sampler;
        if (sleeps)
            waiter_before_sleep(&tracer->tracees.waiter);
        signals_wait(&tracer->signals, tracer->tracees.root, wake - now);
        if (sleeps)
            waiter_after_sleep(&tracer->tracees.waiter);
        now = tracees_now(&tracer->tracees);
        if (now >= wake)
            tick(tracer, &schedule, now);
        if (tracer->options->probes.console)
            fastpath_drain(tracer->fastpath, NULL);
        schedule.next_tick = earlier(schedule.next_tick, probes_poll(tracer->probes));
        obey_probes(tracer);
        if (should_end(tracer, &schedule, now))
            return;
    }
}
