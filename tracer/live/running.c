/* What any live source does about processes that run before its trace, and on after it. */
#include "stctrace/units.h"
#include "tracer/capture/emit.h"
#include "tracer/live/tracer.h"
#include "tracer/proc/family.h"
#include <unistd.h>

struct number_list running_named(const struct tracer *tracer)
{
    struct number_list processes = {0};
    for (size_t i = 0; i < tracer->options->pids.count; i++) {
        pid_t leader = (pid_t)proc_status(tracer->options->pids.items[i], "Tgid", 10);
        if (leader)
            ARRAY_PUSH(processes, leader);
    }
    return processes;
}

/* A listing alone is to be as strace's, and says nothing of this. */
void running_warn_of_children(struct tracer *tracer)
{
    if (tracer->options->tree || !tracer->capture.needs.samples)
        return;
    struct number_list family = running_named(tracer);
    size_t named = family.count, left_out = 0;
    while (proc_add_children(&family, tracer->options->front.pid))
        continue;
    for (size_t i = named; i < family.count; i++)
        left_out += !task_by_tid(&tracer->tracees, family.items[i]);
    if (left_out)
        emit_warning(&tracer->capture,
                     "%zu descendant%s that already existed %s not traced; --tree takes %s too",
                     left_out, plural(left_out), left_out == 1 ? "was" : "were",
                     left_out == 1 ? "it" : "them");
    free(family.items);
}

int64_t running_check_deadline(struct tracer *tracer, int64_t now)
{
    if (!tracer->options->duration || tracer->tracees.phase != TRACER_TRACING || tracer->leaving)
        return INT64_MAX;
    if (!tracer->deadline)
        tracer->deadline = now + tracer->options->duration;
    if (now < tracer->deadline)
        return tracer->deadline;
    tracer->leaving = true;
    if (tracer->tracees.root && !tracer->filter.size)
        emit_warning(&tracer->capture, "the command runs on, untraced, as process %d",
                     tracer->tracees.root);
    return now;
}

void running_tell_of_stragglers(struct tracer *tracer, int64_t elapsed)
{
    size_t count = tracer->tracees.tasks.count;
    if (tracer->told_of_stragglers || tracer->signals.interrupted || elapsed < SECOND)
        return;
    tracer->told_of_stragglers = true;
    if (isatty(STDERR_FILENO))
        fprintf(stderr,
                "stctrace: the command has ended, but left %zu task%s running; still tracing "
                "(Ctrl-C reports now)\n",
                count, plural(count));
}

void running_send_waits(struct tracer *tracer)
{
    if (tracer->waits_sent || !tracer->capture.needs.samples || tracer->short_of_memory)
        return;
    tracer->waits_sent = true;
    struct number_list tids = {0};
    MAP_FOR_EACH (entry, &tracer->tracees.tasks) {
        const struct tracee *task = entry->value;
        if (!task->held && !task->exiting)
            ARRAY_PUSH(tids, task->tid);
    }
    emit_announce(&tracer->capture);
    waits_survey(tracer->options->earlier_waits, tids.items, tids.count, tracer->capture.consumer);
    free(tids.items);
}
