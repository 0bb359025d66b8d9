/* Making the event for a hit. */
#include <inttypes.h>

#include "tracer/live/capture.h"
#include "tracer/live/emit.h"
#include "tracer/probe/state.h"
#include "tracer/stack/stacks.h"

static void add_symbol(struct probes *probes, const struct probe_space *space, uint64_t value)
{
    for (size_t i = 0; space && i < space->regions.count; i++) {
        const struct region *region = &space->regions.items[i];
        uint64_t offset;
        char *name = code_file_name_at(region->file, value - region->code.bias, &offset);
        if (!name)
            continue;
        char *plain =
            resolve_plain_name(probes, &(struct symbol){.name = name, .length = strlen(name)});
        buffer_format(&probes->text, offset ? " <%s+0x%" PRIx64 ">" : " <%s>", plain, offset);
        free(plain);
        free(name);
        return;
    }
}

static const char *describe_captures(struct probes *probes, const struct task *task,
                                     const struct probe_spec *spec,
                                     const struct registers *registers)
{
    struct buffer *text = &probes->text;
    text->size = 0;
    if (spec->pid)
        buffer_format(text, " pid=%d", task->process->pid);
    if (spec->pid && task->tid != task->process->pid)
        buffer_format(text, " tid=%d", task->tid);
    for (size_t i = 0; i < spec->register_count; i++) {
        uint64_t value = register_value(registers, spec->registers[i]);
        buffer_format(text, " %s=0x%" PRIx64, spec->registers[i]->name, value);
        add_symbol(probes, task->space->probes, value);
    }
    return buffer_string(text) + (text->size > 0);
}

static uint32_t take_stack(struct tracer *tracer, struct task *task)
{
    if (!tracer->stacks)
        tracer->stacks = stacks_create();
    if (!task->space->stack)
        task->space->stack = stack_space_create(tracer->stacks);
    return capture_stack(tracer, task);
}

void hit_send(struct tracer *tracer, struct task *task, struct probe *probe,
              const struct registers *registers, int64_t now)
{
    const struct probe_spec *spec = &probe->spec;
    uint32_t stack = spec->stack ? take_stack(tracer, task) : 0;
    struct event *event = emit_begin(tracer, EVENT_PROBE, task);
    /* What the tracer does at the two stops is kept out of the time between them. */
    if (spec->is_return)
        event->time = now;
    event->flags |= KNOWN_IP;
    event->ip = registers_ip(registers);
    event->abi = machine_abi(registers);
    event->stack = stack;
    event->probe.id = probe->id;
    event->probe.is_return = spec->is_return;
    builder_attach_string(&tracer->scratch, ATTACH_STRING, SLOT_SUBJECT, spec->label);
    builder_attach_string(&tracer->scratch, ATTACH_STRING, SLOT_MESSAGE,
                          describe_captures(tracer->probes, task, spec, registers));
    emit_send(tracer);
    probe->hits++;
}
