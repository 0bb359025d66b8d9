#include "tracer/live/loop.h"

#include <unistd.h>

#include "tracer/fastpath/fastpath.h"
#include "tracer/live/attach.h"
#include "tracer/live/dispatch.h"
#include "tracer/live/emit.h"
#include "tracer/live/waits.h"
#include "tracer/probe/probes.h"
#include "tracer/sample/sampler.h"

#define FLUSH_PERIOD (5 * MILLISECOND)
#define IDLE_PERIOD SECOND
#define BLOCKED_TIME (30 * MILLISECOND) /* Then a call is shown although it has not ended. */
#define DYING_TIME (200 * MILLISECOND)  /* For children that Ctrl-C is ending too. */
#define DETACH_PATIENCE (2 * SECOND)    /* The kernel lets go of the rest when we exit. */
#define LEFT_BEHIND_TIME SECOND

struct schedule {
    int64_t next_tick, next_sample, next_flush;
    int64_t root_ended_at, give_up_at;
    bool told_of_stragglers;
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void flush_if_due(struct tracer *tracer, struct schedule *schedule, int64_t now)
{
    if (now < schedule->next_flush)
        return;
    if (tracer->unannounced && now - tracer->unannounced->call.event.time >= BLOCKED_TIME)
        emit_announce(tracer);
    if (tracer->consumer->flush)
        tracer->consumer->flush(tracer->consumer);
    tracer->sent_since_flush = false;
    schedule->next_flush = now + FLUSH_PERIOD;
}

static void tell_of_stragglers(const struct tracer *tracer, struct schedule *schedule, int64_t now)
{
    if (schedule->told_of_stragglers || now - schedule->root_ended_at < LEFT_BEHIND_TIME)
        return;
    schedule->told_of_stragglers = true;
    if (isatty(STDERR_FILENO))
        fprintf(stderr,
                "stctrace: the command has ended, but left %zu task%s running; still tracing "
                "(Ctrl-C reports now)\n",
                tracer->tasks.count, tracer->tasks.count == 1 ? "" : "s");
}

/* The command gets the user's signal and decides for itself; the trace ends no sooner than it. */
static bool should_end(struct tracer *tracer, struct schedule *schedule, int64_t now)
{
    if ((tracer->root && !tracer->leaving) || tracer->phase == TRACER_LINGERING)
        return false;
    if (tracer->options->command && !tracer->leaving) {
        schedule->root_ended_at = schedule->root_ended_at ? schedule->root_ended_at : now;
        if (!tracer->signals.interrupted)
            tell_of_stragglers(tracer, schedule, now);
        if (now - schedule->root_ended_at < DYING_TIME)
            return false;
    }
    if (!tracer->signals.interrupted && !tracer->leaving)
        return false;
    if (tracer->filter.size)
        return true;
    if (tracer->phase != TRACER_DETACHING) {
        detach_begin(tracer);
        schedule->give_up_at = now + DETACH_PATIENCE;
    }
    return !tracer->tasks.count || now >= schedule->give_up_at;
}

/* All that is not a stop. */
static void tick(struct tracer *tracer, struct schedule *schedule, int64_t now)
{
    int64_t next = now + earlier(IDLE_PERIOD, fastpath_poll(tracer));
    if (now >= tracer->next_timeout)
        waits_expire(tracer, now);
    if (tracer->sampler && tracer->phase == TRACER_TRACING) {
        if (now >= schedule->next_sample)
            schedule->next_sample = sampler_tick(tracer->sampler, now);
        next = earlier(next, schedule->next_sample);
    }
    if (tracer->phase != TRACER_STARTING)
        flush_if_due(tracer, schedule, now);
    if (tracer->signals.interrupted && tracer->phase != TRACER_LINGERING)
        next = earlier(next, now + FLUSH_PERIOD);
    schedule->next_tick = next;
}

static int64_t next_wake(const struct tracer *tracer, const struct schedule *schedule, int64_t now)
{
    int64_t wake = earlier(schedule->next_tick, tracer->next_timeout);
    if (tracer->sent_since_flush || tracer->unannounced)
        wake = earlier(wake, schedule->next_flush);
    return wake > now ? wake : now;
}

void loop_run(struct tracer *tracer)
{
    struct schedule schedule = {0};
    for (;;) {
        struct wait_report report;
        bool busy = waiter_next(&tracer->waiter, tracer->tasks.count > 1, &report);
        if (!busy && tracer->waiter.no_tracees)
            return;
        int64_t began = busy ? dispatch(tracer, report) : 0;
        int64_t now = tracer_now(tracer), wake = next_wake(tracer, &schedule, now);
        if (busy) {
            tracer->overhead.handling_time += now - began;
            /* A stop may have started work that the last tick did not know of. */
            schedule.next_tick = earlier(schedule.next_tick, now + FLUSH_PERIOD / 2);
            if (wake > now)
                continue;
        }
        signals_wait(&tracer->signals, tracer->root, wake - now);
        now = tracer_now(tracer);
        if (now >= wake)
            tick(tracer, &schedule, now);
        schedule.next_tick = earlier(schedule.next_tick, probes_poll(tracer));
        if (should_end(tracer, &schedule, now))
            return;
    }
}
