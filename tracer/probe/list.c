/* The probes that are set. */
#include "tracer/probe/state.h"

struct probe *probe_by_id(const struct probes *probes, uint64_t id)
{
    for (size_t i = 0; i < probes->list.count; i++)
        if (probes->list.items[i]->id == id)
            return probes->list.items[i];
    return NULL;
}

struct probe *probe_by_label(const struct probes *probes, const char *label)
{
    for (size_t i = 0; i < probes->list.count; i++)
        if (strcmp(probes->list.items[i]->spec.label, label) == 0)
            return probes->list.items[i];
    return NULL;
}

/* The filter cannot be changed, and a task can be told to stop on every call only at a stop. */
static void choose_stops(struct probes *probes)
{
    struct tracees *tracees = probes->tracees;
    bool before = tracees->every_call;
    tracees->every_call = false;
    for (size_t i = 0; i < probes->list.count && tracees->has_filter; i++) {
        const struct probe_spec *spec = &probes->list.items[i]->spec;
        tracees->every_call |= !spec->symbol && !call_set_has(&tracees->filtered_calls, spec->call);
    }
    if (tracees->every_call && !before)
        MAP_FOR_EACH (entry, &probes->tracees->tasks) {
            const struct tracee *task = entry->value;
            if (task->filtered && !task->awaiting_exit && !task->stopped)
                stop_request(task);
        }
}

static bool set_in_kernel(struct probes *probes, struct probe *probe)
{
    if (!probes->kernel)
        return FAIL(&probe->refusal, "a tracepoint of the kernel needs --ebpf");
    if (!probe->spec.tracepoint)
        return FAIL(&probe->refusal,
                    "--ebpf never stops the program, so it takes only kernel:TRACEPOINT");
    return probes->kernel->set(probes->kernel, probe->id, &probe->spec, &probe->hits,
                               &probe->refusal);
}

void probe_change(struct probes *probes, struct probe *probe, struct probe_spec *spec)
{
    if (probes->kernel)
        probes->kernel->remove(probes->kernel, probe->id);
    spec_free(&probe->spec);
    probe->spec = *spec;
    if (probes->kernel)
        probe->placed = set_in_kernel(probes, probe);
}

struct probe *probe_add(struct probes *probes, struct probe_spec *spec)
{
    struct probe *probe = allocate(1, sizeof *probe);
    *probe = (struct probe){.id = ++probes->last_id, .spec = *spec, .placed = !spec->symbol};
    ARRAY_PUSH(probes->list, probe);
    if (probes->kernel || spec->tracepoint) {
        probe->placed = set_in_kernel(probes, probe);
    } else if (spec->symbol) {
        placement_update_all(probes);
    } else {
        call_set_add(&probes->requests.calls, spec->call);
        choose_stops(probes);
    }
    return probe;
}

void probe_remove(struct probes *probes, struct probe *probe)
{
    size_t kept = 0;
    for (size_t i = 0; i < probes->list.count; i++)
        if (probes->list.items[i] != probe)
            probes->list.items[kept++] = probes->list.items[i];
    probes->list.count = kept;
    if (probes->kernel)
        probes->kernel->remove(probes->kernel, probe->id);
    else if (probe->spec.symbol)
        placement_update_all(probes);
    else
        choose_stops(probes);
    spec_free(&probe->spec);
    free(probe);
}

bool probe_options_check(const struct probe_options *options, struct failure *failure)
{
    struct probe_spec *specs = allocate(options->specs.count, sizeof *specs);
    size_t count = 0;
    while (count < options->specs.count && !failed(failure) &&
           spec_parse(options->specs.items[count], &specs[count], failure)) {
        for (size_t i = 0; i < count; i++)
            if (strcmp(specs[i].label, specs[count].label) == 0)
                failure_set(failure, "probe %s is given twice; name all its captures in one",
                            specs[i].label);
        count++;
    }
    while (count > 0)
        spec_free(&specs[--count]);
    free(specs);
    return !failed(failure);
}
