/* Walks a whole call, to capture what printing will need. */
#include "tracer/abi/formats/formats.h"
#include "tracer/abi/transfers.h"

enum { F_DUPFD = 0, F_DUPFD_CLOEXEC = 0x406 };

static struct datum argument_datum(const struct decoder *decoder, int slot)
{
    const struct event *call = decoder->event;
    size_t size = call->abi == ABI_I386 || call->abi == ABI_ARM ? 4 : 8;
    switch (syscall_row(call->call)->arguments[slot].kind) {
    case ARG_INT:
    case ARG_UINT:
    case ARG_FD:
    case ARG_DIRFD:
        size = 4;
        break;
    case ARG_INT64:
    case ARG_SPLIT_INT64:
    case ARG_PAGES:
        size = 8;
        break;
    default:
        break;
    }
    return (struct datum){(const uint8_t *)&call->args[slot], size, NULL};
}

void show_argument(struct decoder *decoder, const struct format *format, int slot)
{
    decoder->slot = slot;
    decoder->now = ON_ENTRY;
    decoder->data_left = UINT64_MAX;
    if (!decoder->out || decoder->style->shallow || !show_from_role(decoder, format))
        show_datum(decoder, format, argument_datum(decoder, slot));
}

void show_result(struct decoder *decoder, const struct format *format)
{
    decoder->slot = SLOT_RESULT;
    decoder->now = ON_EXIT;
    show_number(decoder, format, (uint64_t)decoder->event->result);
}

static struct decoding_style capturing_style(const struct event *event, const struct needs *needs)
{
    bool polls = result_format(event->call) == AS(poll_result);
    return (struct decoding_style){.string_limit = needs->string_limit,
                                   .unabridged =
                                       needs->unabridged || (polls && needs->every_descriptor),
                                   .descriptors = needs->descriptor_names ? DECODE_ALL : 0,
                                   .ids = needs->process_ids ? DECODE_COMMAND : 0};
}

static struct decoder begin_capture(struct event_builder *event, enum moment moment,
                                    const struct memory_reader *memory,
                                    const struct decoding_style *style)
{
    struct decoder decoder = decoder_begin(NULL, &event->event, style);
    decoder.builder = event;
    decoder.memory = memory;
    decoder.capturing = moment;
    return decoder;
}

/* A number can stand for a descriptor or a process, whose name has to be looked up on entry. */
static bool has_work(const struct decoder *decoder, const struct format *format)
{
    return format && ((format->timing & decoder->capturing) ||
                      (decoder->capturing == ON_ENTRY &&
                       (decoder->style->ids || decoder->style->descriptors)));
}

void contents_capture(struct event_builder *call, enum call_phase phase,
                      const struct memory_reader *memory, const struct needs *needs)
{
    const struct event *event = &call->event;
    struct decoding_style style = capturing_style(event, needs);
    struct decoder decoder =
        begin_capture(call, phase == PHASE_ENTRY ? ON_ENTRY : ON_EXIT, memory, &style);
    call->event.flags |= KNOWN_CONTENTS;
    for (int slot = 0; slot < syscall_row(event->call)->argument_count; slot++) {
        const struct format *format = resolve_format(&decoder, argument_format(event->call, slot));
        if (has_work(&decoder, format))
            show_argument(&decoder, format, slot);
    }
    const struct format *result = resolve_format(&decoder, result_format(event->call));
    if (phase == PHASE_EXIT && result && (result->timing || style.ids) && event_succeeded(event))
        show_result(&decoder, result);
    if (phase == PHASE_ENTRY && returns_from_signal(event))
        show_argument(&decoder, AS(signal_frame), 0);
    if (phase == PHASE_EXIT && is_dumped(event, &needs->dumped_reads, &needs->dumped_writes))
        walk_transfer(&decoder, NULL);
    decoder_end(&decoder);
}

void contents_capture_signal(struct event_builder *signal, const struct memory_reader *memory,
                             const struct needs *needs)
{
    uint8_t info[128];
    const struct attachment *given =
        event_attachment(&signal->event, ATTACH_MEMORY_IN, SLOT_SUBJECT);
    if (!needs->process_ids || !given || given->size != sizeof info)
        return;
    struct decoding_style style = {.ids = DECODE_COMMAND};
    struct decoder decoder = begin_capture(signal, ON_ENTRY, memory, &style);
    show_datum(&decoder, AS(siginfo),
               datum_at(memcpy(info, given->data, sizeof info), 0, sizeof info));
    decoder_end(&decoder);
}

bool argument_is_listed(const struct event *call, int slot)
{
    const struct format *format = argument_format(call->call, slot);
    if (format->kind != FORMAT_OPERAND && format->kind != FORMAT_OPTIONAL)
        return true;
    struct decoder decoder = decoder_begin(NULL, call, NULL);
    return resolve_format(&decoder, format) != NULL;
}

bool call_returned_descriptor(const struct event *call)
{
    if (!event_succeeded(call))
        return false;
    if (call->call == CALL_landlock_create_ruleset)
        return call->args[2] == 0;
    if (call->call == CALL_bpf)
        return resolve_format(&(struct decoder){.event = call}, AS(bpf_result)) == AS(fd);
    if (syscall_row(call->call)->operation != OP_FCNTL)
        return syscall_row(call->call)->result == RESULT_FD;
    int64_t command = event_value(call, ROLE_COMMAND, -1);
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC;
}
