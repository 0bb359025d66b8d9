/* The probes' beginning and end, for the trace and for each task. */
#include <linux/sched.h>

#include "stctrace/system.h"
#include "tracer/arch/capstone.h"
#include "tracer/probe/console.h"
#include "tracer/probe/state.h"

struct probes *probes_create(const struct probe_options *options, struct tracees *tracees,
                             struct capture *capture, struct stacks *stacks,
                             struct failure *failure)
{
    if (!probes_asked_for(options))
        return NULL;
    if (!capstone_library()) {
        failure_set(failure, "probes need the Capstone library; install libcapstone%d",
                    CS_API_MAJOR);
        return NULL;
    }
    struct probes *probes = allocate(1, sizeof *probes);
    *probes =
        (struct probes){tracees, capture, stacks, options, .files.modules = stacks_modules(stacks)};
    probes->may_break = options->console;
    for (size_t i = 0; i < options->specs.count; i++) {
        struct probe_spec spec;
        if (!spec_parse(options->specs.items[i], &spec, failure))
            return probes;
        probes->may_break |= spec.symbol != NULL;
        probes->follows_code |= spec.stack || spec.register_count;
        const struct probe *probe = probe_add(probes, &spec);
        if (spec.tracepoint && verdict_on(probes, probe, true, failure) == PROBE_WRONG)
            return probes;
    }
    probes->follows_code |= probes->may_break;
    probes->started = !probes->may_break;
    if (options->console)
        probes->console = console_open(probes, failure);
    return probes;
}

struct probes *probes_create_in_kernel(const struct probe_options *options, struct tracees *tracees,
                                       struct capture *capture, struct kernel_probes *kernel,
                                       struct failure *failure)
{
    struct probes *probes = allocate(1, sizeof *probes);
    *probes = (struct probes){
        .tracees = tracees, .capture = capture, .options = options, .kernel = kernel};
    for (size_t i = 0; i < options->specs.count; i++) {
        struct probe_spec spec;
        if (!spec_parse(options->specs.items[i], &spec, failure) ||
            verdict_on(probes, probe_add(probes, &spec), true, failure) == PROBE_WRONG)
            return probes;
    }
    if (options->console)
        probes->console = console_open(probes, failure);
    return probes;
}

const struct probe_requests *probes_requests(const struct probes *probes)
{
    static const struct probe_requests none;
    return probes ? &probes->requests : &none;
}

void probes_destroy(struct probes *probes)
{
    if (!probes)
        return;
    if (probes->console)
        console_close(probes->console);
    while (probes->list.count)
        probe_remove(probes, probes->list.items[0]);
    free(probes->list.items);
    code_files_free(&probes->files);
    buffer_free(&probes->text);
    free(probes);
}

static bool follows_code(const struct probes *probes)
{
    return probes && probes->follows_code;
}

struct probe_task *probe_task_of(struct tracee *task)
{
    if (!task->probes)
        task->probes = allocate(1, sizeof *task->probes);
    return task->probes;
}

void probes_free_task(struct tracee *task)
{
    if (task->probes)
        free(task->probes->open_calls.items);
    free(task->probes);
}

void probes_on_attach(struct probes *probes)
{
    if (!probes)
        return;
    probes->started = true;
    placement_update_all(probes);
    verdict_at_start(probes);
}

void probes_on_spawn(struct probes *probes, struct tracee *child, const struct tracee *creator,
                     uint64_t flags)
{
    if (!probes)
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

void probes_on_first_stop(struct probes *probes, struct tracee *task)
{
    if (!follows_code(probes) || probes->tracees->phase == TRACER_STARTING)
        return;
    if (task->probes)
        sigtrap_read_mask(task);
    else
        sigtrap_read_all(task);
    if (!task->space->probes || !task->space->probes->surveyed)
        placement_update(probes, task);
}

static bool awaits_start(const struct space *space)
{
    MAP_FOR_EACH (entry, &space->probes->breakpoints) {
        const struct breakpoint *breakpoint = entry->value;
        if (breakpoint_is_in(space, entry->key) && (breakpoint->duties & DUTY_START))
            return true;
    }
    return false;
}

void probes_on_exec(struct probes *probes, struct tracee *task)
{
    if (!follows_code(probes) || probes->withdrawn)
        return;
    struct probe_task *state = probe_task_of(task);
    state->open_calls.count = state->retry.address = 0;
    sigtrap_read_all(task);
    placement_update(probes, task);
    if (!probes->started && !awaits_start(task->space))
        verdict_at_start(probes);
}

int64_t probes_poll(struct probes *probes)
{
    return probes && probes->console && probes->started ? console_poll(probes->console) : INT64_MAX;
}

void probes_withdraw(struct probes *probes)
{
    if (!probes || probes->withdrawn)
        return;
    probes->withdrawn = true;
    probes->tracees->every_call = false;
    for (size_t i = 0; probes->kernel && i < probes->list.count; i++)
        probes->kernel->remove(probes->kernel, probes->list.items[i]->id);
    placement_update_all(probes);
}

void probes_finish(struct probes *probes, struct failure *failure)
{
    if (!probes)
        return;
    if (probes->console)
        console_close(probes->console);
    probes->console = NULL;
    probes_withdraw(probes);
    if (failed(&probes->failure))
        failure_set(failure, "%s", probes->failure.message);
    else
        verdict_at_end(probes);
}
