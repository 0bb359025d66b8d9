/* Walks a whole call, to capture what printing will need. */
#include "tracer/abi/formats/formats.h"

#include <fcntl.h>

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
    if (!decoder->out || !show_from_role(decoder, format))
        show_datum(decoder, format, argument_datum(decoder, slot));
}

void show_result(struct decoder *decoder, const struct format *format)
{
    decoder->slot = SLOT_RESULT;
    decoder->now = ON_EXIT;
    show_number(decoder, format, (uint64_t)decoder->event->result);
}

void contents_capture(struct event_builder *call, enum call_phase phase,
                      const struct memory_reader *memory, const struct needs *needs)
{
    const struct event *event = &call->event;
    struct decoding_style style = {.string_limit = needs->string_limit,
                                   .unabridged = needs->unabridged,
                                   .names = needs->descriptor_names};
    struct decoder decoder = decoder_begin(NULL, event, &style);
    decoder.builder = call;
    decoder.memory = memory;
    decoder.capturing = phase == PHASE_ENTRY ? ON_ENTRY : ON_EXIT;

    for (int slot = 0; slot < syscall_row(event->call)->argument_count; slot++) {
        const struct format *format = resolve_format(&decoder, argument_format(event->call, slot));
        if (format && (format->timing & decoder.capturing))
            show_argument(&decoder, format, slot);
    }
    const struct format *result = resolve_format(&decoder, result_format(event->call));
    if (phase == PHASE_EXIT && result && result->timing && event_succeeded(event))
        show_result(&decoder, result);
    if (phase == PHASE_ENTRY && returns_from_signal(event))
        show_argument(&decoder, AS(signal_frame), 0);

    for (size_t i = 0; i < decoder.copies.count; i++)
        free(decoder.copies.items[i]);
    free(decoder.copies.items);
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
    if (syscall_row(call->call)->operation != OP_FCNTL)
        return syscall_row(call->call)->result == RESULT_FD;
    int64_t command = event_value(call, ROLE_COMMAND, -1);
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC;
}
