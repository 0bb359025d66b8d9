/* The probes that are set. */
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/filter.h"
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
static void choose_stops(struct tracer *tracer)
{
    struct probes *probes = tracer->probes;
    bool before = probes->every_call;
    probes->every_call = false;
    for (size_t i = 0; i < probes->list.count && tracer->filter.size; i++) {
        const struct probe_spec *spec = &probes->list.items[i]->spec;
        probes->every_call |= !spec->symbol && !filter_always_stops(tracer, spec->call);
    }
    if (probes->every_call && !before)
        MAP_FOR_EACH (entry, &tracer->tasks) {
            const struct task *task = entry->value;
            if (task->filtered && !task->awaiting_exit && !task->stopped)
                stop_request(task);
        }
}

struct probe *probe_add(struct tracer *tracer, struct probe_spec *spec)
{
    struct probes *probes = tracer->probes;
    struct probe *probe = allocate(1, sizeof *probe);
    *probe = (struct probe){.id = ++probes->last_id, .spec = *spec, .placed = !spec->symbol};
    ARRAY_PUSH(probes->list, probe);
    if (spec->symbol) {
        placement_update_all(tracer);
    } else {
        fastpath_withhold(tracer, spec->call);
        choose_stops(tracer);
    }
    return probe;
}

void probe_remove(struct tracer *tracer, struct probe *probe)
{
    struct probes *probes = tracer->probes;
    size_t kept = 0;
    for (size_t i = 0; i < probes->list.count; i++)
        if (probes->list.items[i] != probe)
            probes->list.items[kept++] = probes->list.items[i];
    probes->list.count = kept;
    if (probe->spec.symbol)
        placement_update_all(tracer);
    else
        choose_stops(tracer);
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
