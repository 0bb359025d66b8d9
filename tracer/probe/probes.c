/* The probes' beginning and end, for the trace and for each task. */
#include <linux/sched.h>

#include "tracer/abi/disassembly.h"
#include "tracer/probe/console.h"
#include "tracer/probe/state.h"

bool probes_create(struct tracer *tracer, struct failure *failure)
{
    const struct probe_options *options = &tracer->options->probes;
    if (!probes_asked_for(options))
        return true;
    if (!capstone())
        return FAIL(failure, "probes need the Capstone library; install libcapstone%d",
                    CS_API_MAJOR);
    struct probes *probes = tracer->probes = allocate(1, sizeof *probes);
    probes->decoder = instruction_decoder_create();
    probes->may_break = options->console;
    for (size_t i = 0; i < options->specs.count; i++) {
        struct probe_spec spec;
        if (!spec_parse(options->specs.items[i], &spec, failure))
            return false;
        probes->may_break |= spec.symbol != NULL;
        probes->follows_code |= spec.stack || spec.register_count;
        if (!spec.symbol)
            call_set_add(&probes->filtered_calls, spec.call);
        probe_add(tracer, &spec);
    }
    probes->follows_code |= probes->may_break;
    probes->started = !probes->may_break;
    if (options->console)
        probes->console = console_open(tracer, failure);
    return !options->console || probes->console;
}

void probes_destroy(struct tracer *tracer)
{
    struct probes *probes = tracer->probes;
    if (!probes)
        return;
    if (probes->console)
        console_close(probes->console);
    while (probes->list.count)
        probe_remove(tracer, probes->list.items[0]);
    free(probes->list.items);
    code_files_free(&probes->files);
    instruction_decoder_destroy(probes->decoder);
    buffer_free(&probes->text);
    free(probes);
}

static bool follows_code(const struct tracer *tracer)
{
    return tracer->probes && tracer->probes->follows_code;
}

bool probes_need_every_call(const struct tracer *tracer)
{
    return tracer->probes && tracer->probes->every_call && !tracer->probes->withdrawn;
}

struct probe_task *probe_task_of(struct task *task)
{
    if (!task->probes)
        task->probes = allocate(1, sizeof *task->probes);
    return task->probes;
}

void probes_free_task(struct task *task)
{
    if (task->probes)
        free(task->probes->open_calls.items);
    free(task->probes);
}

void probes_on_attach(struct tracer *tracer)
{
    if (!tracer->probes)
        return;
    tracer->probes->started = true;
    placement_update_all(tracer);
    verdict_at_start(tracer);
}

void probes_on_spawn(struct tracer *tracer, struct task *child, const struct task *creator,
                     uint64_t flags)
{
    if (!tracer->probes)
        return;
    if (child->space != creator->space && creator->space->probes)
        child->space->probes = placement_copy(creator->space->probes);
    if (!creator->probes)
        return;
    struct probe_task *state = probe_task_of(child);
    state->wishes = creator->probes->wishes;
    state->wishes.caught &= !(flags & CLONE_CLEAR_SIGHAND);
    for (size_t i = 0; !(flags & CLONE_THREAD) && i < creator->probes->open_calls.count; i++)
        ARRAY_PUSH(state->open_calls, creator->probes->open_calls.items[i]);
}

void probes_on_first_stop(struct tracer *tracer, struct task *task)
{
    if (!follows_code(tracer) || tracer->phase == TRACER_STARTING)
        return;
    if (task->probes)
        sigtrap_read_mask(task);
    else
        sigtrap_read_all(task);
    if (!task->space->probes || !task->space->probes->surveyed)
        placement_update(tracer, task);
}

static bool awaits_start(const struct probe_space *space)
{
    MAP_FOR_EACH (entry, &space->breakpoints) {
        const struct breakpoint *breakpoint = entry->value;
        if (breakpoint->inserted && (breakpoint->duties & DUTY_START))
            return true;
    }
    return false;
}

void probes_on_exec(struct tracer *tracer, struct task *task)
{
    if (!follows_code(tracer) || tracer->probes->withdrawn)
        return;
    struct probe_task *state = probe_task_of(task);
    state->open_calls.count = state->retry.address = 0;
    sigtrap_read_all(task);
    placement_update(tracer, task);
    if (!tracer->probes->started && !awaits_start(task->space->probes))
        verdict_at_start(tracer);
}

int64_t probes_poll(struct tracer *tracer)
{
    const struct probes *probes = tracer->probes;
    return probes && probes->console && probes->started ? console_poll(probes->console) : INT64_MAX;
}

void probes_withdraw(struct tracer *tracer)
{
    if (!tracer->probes || tracer->probes->withdrawn)
        return;
    tracer->probes->withdrawn = true;
    placement_update_all(tracer);
}

void probes_finish(struct tracer *tracer, struct failure *failure)
{
    struct probes *probes = tracer->probes;
    if (!probes)
        return;
    if (probes->console)
        console_close(probes->console);
    probes->console = NULL;
    probes_withdraw(tracer);
    if (failed(&probes->failure))
        failure_set(failure, "%s", probes->failure.message);
    else
        verdict_at_end(tracer);
}
