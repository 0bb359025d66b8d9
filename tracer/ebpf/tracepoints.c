/* Probes on the kernel's tracepoints. BTF gives the names and the types of their arguments. */
#include <inttypes.h>
#include <unistd.h>

#include "tracer/capture/emit.h"
#include "tracer/ebpf/kernel_symbols.h"
#include "tracer/ebpf/libbpf.h"
#include "tracer/ebpf/state.h"
#include "tracer/probe/kernel_probes.h"
#include "tracer/probe/nearest.h"

#define TYPE_PREFIX "btf_trace_"

struct probed_tracepoint {
    const struct probe_spec *spec; /* NULL if the slot is free. */
    uint64_t id, *hits;
    int link;
    const struct btf_param *arguments;
};

struct tracepoints {
    struct kernel_probes interface;
    struct ebpf *ebpf;
    const struct btf *types;
    struct probed_tracepoint slots[PROBE_SLOTS];
    struct kernel_stacks stacks;
    struct buffer text;
};

static const char *name_at(const struct tracepoints *all, uint32_t offset)
{
    return libbpf.btf__name_by_offset(all->types, offset);
}

static const struct btf_type *bare_type(const struct tracepoints *all, uint32_t id)
{
    const struct btf_type *type = libbpf.btf__type_by_id(all->types, id);
    while (btf_is_mod(type) || btf_is_typedef(type))
        type = libbpf.btf__type_by_id(all->types, type->type);
    return type;
}

static bool points_to(const struct tracepoints *all, uint32_t id, const char *target)
{
    const struct btf_type *type = bare_type(all, id);
    return btf_is_ptr(type) &&
           strcmp(name_at(all, bare_type(all, type->type)->name_off), target) == 0;
}

/* The tracepoint's own type has no names for them, but these functions of the same form do. */
static const struct btf_type *find_prototype(const struct tracepoints *all, const char *name,
                                             uint32_t own)
{
    static const char *const prefixes[] = {"__probestub_", "__traceiter_", "__bpf_trace_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char function[256];
        snprintf(function, sizeof function, "%s%s", prefixes[i], name);
        int id = libbpf.btf__find_by_name_kind(all->types, function, BTF_KIND_FUNC);
        if (id > 0)
            return bare_type(all, libbpf.btf__type_by_id(all->types, (uint32_t)id)->type);
    }
    return bare_type(all, bare_type(all, own)->type);
}

static bool refuse_name(const struct tracepoints *all, const char *wanted, struct failure *failure)
{
    /* As in sched:sched_switch, which is how perf has it. */
    struct nearest nearest = {.wanted = strrchr(wanted, ':') ? strrchr(wanted, ':') + 1 : wanted};
    struct buffer names = {0};
    for (uint32_t id = 1, count = libbpf.btf__type_cnt(all->types); id < count; id++) {
        const struct btf_type *type = libbpf.btf__type_by_id(all->types, id);
        const char *name = name_at(all, type->name_off);
        if (btf_is_typedef(type) && strncmp(name, TYPE_PREFIX, strlen(TYPE_PREFIX)) == 0)
            nearest_offer(&nearest, name + strlen(TYPE_PREFIX), false);
    }
    nearest_finish(&nearest, &names);
    failure_set(failure, "the kernel has no such tracepoint; nearest: %s", buffer_string(&names));
    buffer_free(&names);
    return false;
}

static bool set_probe(struct kernel_probes *interface, uint64_t id, const struct probe_spec *spec,
                      uint64_t *hits, struct failure *failure)
{
    struct tracepoints *all = (struct tracepoints *)interface;
    struct programs *programs = all->ebpf->programs;
    uint32_t type = programs_find_tracepoint(programs, spec->tracepoint);
    unsigned slot = 0;
    while (slot < PROBE_SLOTS && all->slots[slot].spec)
        slot++;
    if (!type)
        return refuse_name(all, spec->tracepoint, failure);
    if (slot == PROBE_SLOTS)
        return FAIL(failure, "at most %d tracepoints can be probed at once", PROBE_SLOTS);

    /* The first argument is the tracepoint's own, and no program gets it. */
    const struct btf_type *prototype = find_prototype(all, spec->tracepoint, type);
    const struct btf_param *arguments = btf_params(prototype) + 1;
    struct probe_slot order = {.id = (uint32_t)id,
                               .argument_count =
                                   (uint8_t)MIN(btf_vlen(prototype) - 1, MOST_PROBE_ARGUMENTS),
                               .takes_stack = spec->stack};
    for (unsigned i = 0; i < order.argument_count; i++) {
        order.string_arguments |= (uint16_t)(points_to(all, arguments[i].type, "char") << i);
        order.task_arguments |= (uint16_t)(points_to(all, arguments[i].type, "task_struct") << i);
    }
    programs->counters->probes[slot] = order;
    int link = programs_attach_probe(programs, slot, spec->tracepoint);
    if (link < 0)
        return FAIL(failure, "the kernel refuses a program on this tracepoint: %m");
    all->slots[slot] = (struct probed_tracepoint){spec, id, hits, link, arguments};
    return true;
}

/* Its hits so far are still in the ring, and need its description. */
static void remove_probe(struct kernel_probes *interface, uint64_t id)
{
    struct tracepoints *all = (struct tracepoints *)interface;
    for (struct probed_tracepoint *slot = all->slots; slot < all->slots + PROBE_SLOTS; slot++) {
        if (!slot->spec || slot->id != id)
            continue;
        close(slot->link);
        if (all->ebpf->tracer->tracees.phase != TRACER_LINGERING)
            reports_drain_backlog(all->ebpf);
        slot->spec = NULL;
    }
}

struct tracepoints *tracepoints_create(struct ebpf *ebpf)
{
    struct tracepoints *all = allocate(1, sizeof *all);
    *all = (struct tracepoints){.interface = {set_probe, remove_probe},
                                .ebpf = ebpf,
                                .types = ebpf->programs->kernel_types};
    return all;
}

struct kernel_probes *tracepoints_interface(struct tracepoints *tracepoints)
{
    return &tracepoints->interface;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    if (!tracepoints)
        return;
    kernel_stacks_free(&tracepoints->stacks);
    buffer_free(&tracepoints->text);
    free(tracepoints);
}

static const char *enumerator_of(const struct tracepoints *all, const struct btf_type *type,
                                 uint64_t value)
{
    for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
        if ((uint32_t)btf_enum(type)[i].val == (uint32_t)value)
            return name_at(all, btf_enum(type)[i].name_off);
    return NULL;
}

static void add_value(struct tracepoints *all, uint32_t type_id, uint64_t value,
                      struct report report)
{
    struct buffer *out = &all->text;
    const struct btf_type *type = bare_type(all, type_id);
    const char *enumerator = enumerator_of(all, type, value);
    bool is_string = points_to(all, type_id, "char");
    PART_FOR_EACH (part, report) {
        if (is_string && part->kind == PART_MEMORY_IN && part->address == value) {
            buffer_format(out, "\"%s\"", (const char *)(part + 1));
            return;
        }
    }
    if (points_to(all, type_id, "task_struct")) {
        buffer_format(out, "task:%" PRIu64, value);
    } else if (enumerator) {
        buffer_add_string(out, enumerator);
    } else if (btf_is_int(type) && btf_int_encoding(type) & BTF_INT_BOOL) {
        buffer_add_string(out, value ? "true" : "false");
    } else if (btf_is_int(type) && btf_int_encoding(type) & BTF_INT_SIGNED &&
               type->size <= sizeof value) {
        unsigned spare = 64 - 8 * type->size;
        buffer_format(out, "%" PRId64, (int64_t)(value << spare) >> spare);
    } else { /* A large number is most likely an address, or a set of bits. */
        buffer_format(out, btf_is_ptr(type) || value > UINT32_MAX ? "%#" PRIx64 : "%" PRIu64,
                      value);
    }
}

static const char *describe_hit(struct tracepoints *all, struct report report)
{
    const struct probe_report *hit = (const void *)report.head;
    const struct probed_tracepoint *probe = &all->slots[hit->slot];
    struct buffer *text = &all->text;
    text->size = 0;
    if (probe->spec->pid)
        buffer_format(text, " pid=%d", hit->head.pid);
    if (probe->spec->pid && hit->head.tid != hit->head.pid)
        buffer_format(text, " tid=%d", hit->head.tid);
    for (unsigned i = 0; i < all->ebpf->programs->counters->probes[hit->slot].argument_count; i++) {
        const char *name = name_at(all, probe->arguments[i].name_off);
        if (name[0])
            buffer_format(text, " %s=", name);
        else
            buffer_format(text, " arg%u=", i + 1);
        add_value(all, probe->arguments[i].type, hit->arguments[i], report);
    }
    return buffer_string(text) + (text->size > 0);
}

void take_hit(struct ebpf *ebpf, struct report report)
{
    const struct probe_report *hit = (const void *)report.head;
    struct tracepoints *all = ebpf->tracepoints;
    const struct probed_tracepoint *probe = &all->slots[hit->slot];
    if (!probe->spec || probe->id != hit->id)
        return;
    const struct report_part *frames = find_part(report, PART_STACK, 0);
    uint32_t stack =
        frames ? kernel_stack_id(&all->stacks, ebpf->capture, (const uint64_t *)(frames + 1),
                                 frames->size / sizeof(uint64_t))
               : 0;
    struct event *event = report_begin_event(ebpf, EVENT_PROBE, report);
    event->stack = stack;
    event->probe.id = probe->id;
    builder_attach_string(&ebpf->capture->scratch, ATTACH_STRING, SLOT_SUBJECT, probe->spec->label);
    builder_attach_string(&ebpf->capture->scratch, ATTACH_STRING, SLOT_MESSAGE,
                          describe_hit(all, report));
    emit_send(ebpf->capture);
    ++*probe->hits;
}
