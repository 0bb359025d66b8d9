/* Making the event for a hit. */
#include <inttypes.h>

#include "tracer/capture/emit.h"
#include "tracer/probe/state.h"

static void add_symbol(struct probes *probes, const struct probe_space *space, uint64_t value)
{
    for (size_t i = 0; space && i < space->regions.count; i++) {
        const struct region *region = &space->regions.items[i];
        const struct binary *binary = region->file->module->binary;
        uint64_t address = value - region->code.bias;
        const struct symbol *symbol = binary_function_at(binary, address);
        if (!symbol && !(symbol = binary_object_at(binary, address)))
            continue;
        char *plain = resolve_plain_name(probes, symbol);
        buffer_format(&probes->text, address > symbol->address ? " <%s+0x%" PRIx64 ">" : " <%s>",
                      plain, address - symbol->address);
        free(plain);
        return;
    }
}

static const char *describe_captures(struct probes *probes, const struct tracee *task,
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

void hit_send(struct probes *probes, struct tracee *task, struct probe *probe,
              const struct registers *registers, int64_t now)
{
    const struct probe_spec *spec = &probe->spec;
    uint32_t stack = spec->stack ? stacks_take(probes->stacks, task, NULL) : 0;
    struct event *event = emit_begin(probes->capture, EVENT_PROBE, task);
    /* What the tracer does at the two stops is kept out of the time between them. */
    if (spec->is_return)
        event->time = now;
    event->flags |= KNOWN_IP;
    event->ip = registers_ip(registers);
    event->abi = registers_abi(registers);
    event->stack = stack;
    event->probe.id = probe->id;
    event->probe.is_return = spec->is_return;
    builder_attach_string(&probes->capture->scratch, ATTACH_STRING, SLOT_SUBJECT, spec->label);
    builder_attach_string(&probes->capture->scratch, ATTACH_STRING, SLOT_MESSAGE,
                          describe_captures(probes, task, spec, registers));
    emit_send(probes->capture);
    probe->hits++;
}
