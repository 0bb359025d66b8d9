/* Walks a whole call: to print it, and to capture what printing will need. */
#include "tracer/abi/call_text.h"

#include <fcntl.h>

#include "tracer/abi/constants.h"
#include "tracer/abi/formats.h"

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

static void show_argument(struct decoder *decoder, const struct format *format, int slot)
{
    decoder->slot = slot;
    decoder->now = ON_ENTRY;
    decoder->data_left = UINT64_MAX;
    show(decoder, format, argument_datum(decoder, slot));
}

static void show_result(struct decoder *decoder, const struct format *format)
{
    decoder->slot = SLOT_RESULT;
    decoder->now = ON_EXIT;
    show_number(decoder, format, (uint64_t)decoder->event->result);
}

static bool returns_from_signal(const struct event *call)
{
    return call->call == CALL_rt_sigreturn || call->call == CALL_sigreturn;
}

void contents_capture(struct event_builder *call, enum call_phase phase,
                      const struct memory_reader *memory, const struct needs *needs)
{
    const struct event *event = &call->event;
    struct decoding_style style = {.string_limit = needs->string_limit,
                                   .unabridged = needs->unabridged,
                                   .names = needs->descriptor_names};
    struct decoder decoder = decoder_begin(event, &style);
    decoder.builder = call;
    decoder.memory = memory;
    decoder.capturing = phase == PHASE_ENTRY ? ON_ENTRY : ON_EXIT;

    for (int slot = 0; slot < syscall_row(event->call)->argument_count; slot++) {
        const struct format *format = resolve(&decoder, argument_format(event->call, slot));
        if (format && (format->timing & decoder.capturing))
            show_argument(&decoder, format, slot);
    }
    const struct format *result = resolve(&decoder, result_format(event->call));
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
    struct decoder decoder = decoder_begin(call, NULL);
    return resolve(&decoder, format) != NULL;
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

void write_call_name(struct buffer *out, const struct event *call)
{
    if (call->call != CALL_UNKNOWN) {
        buffer_add_string(out, syscall_row(call->call)->name);
        return;
    }
    const char *logged = event_string(call, ATTACH_TEXT, SLOT_SUBJECT);
    if (logged) {
        text_harmless(out, logged, strlen(logged));
    } else {
        buffer_add_string(out, "syscall_");
        text_hex(out, call->number);
    }
}

static bool has_logged_text(const struct event *call)
{
    for (size_t i = 0; i < call->attachment_count; i++)
        if (call->attachments[i].type == ATTACH_TEXT)
            return true;
    return false;
}

/* A log's text has lost the name of a descriptor that stood alone; -y puts it back. */
static void write_logged(struct decoder *decoder, int slot, const char *text)
{
    decoder->slot = slot;
    text_harmless(decoder->out, text, strlen(text));
    char *end;
    long fd = strtol(text, &end, 10);
    enum argument_kind kind =
        slot == SLOT_RESULT ? ARG_FD : syscall_row(decoder->event->call)->arguments[slot].kind;
    if (strcmp(text, "AT_FDCWD") == 0)
        put_descriptor_name(decoder, AT_FDCWD, 0);
    else if (end > text && !*end && (kind == ARG_FD || kind == ARG_DIRFD))
        put_descriptor_name(decoder, (int)fd, 0);
}

static size_t begin_argument(struct decoder *decoder, const struct argument_spans *spans)
{
    if (decoder->event->call == CALL_clone && spans->count == 2)
        await_exit(decoder);
    if (spans->count)
        buffer_add(decoder->out, ", ", 2);
    return decoder->out->size;
}

static void write_logged_arguments(struct decoder *decoder, struct argument_spans *spans)
{
    const struct event *call = decoder->event;
    for (int slot = 0; slot < MAX_ARGUMENTS; slot++) {
        const char *text = event_string(call, ATTACH_TEXT, slot);
        if (!text)
            return;
        size_t start = begin_argument(decoder, spans);
        const struct format *format = resolve(decoder, argument_format(call->call, slot));
        if (format && (format->timing & ON_EXIT))
            await_exit(decoder);
        write_logged(decoder, slot, text);
        spans->spans[spans->count++] = (struct argument_span){slot, start, decoder->out->size};
    }
}

static void write_argument(struct decoder *decoder, int slot, struct argument_spans *spans)
{
    const struct event *call = decoder->event;
    const struct format *format = resolve(decoder, argument_format(call->call, slot));
    if (!format)
        return;
    size_t start = begin_argument(decoder, spans);
    if (call->call == CALL_clone)
        put_format(decoder, "%s=", syscall_row(call->call)->arguments[slot].name);
    if ((call->flags & KNOWN_ARGUMENT(slot)) || event_attachment(call, ATTACH_STRING, slot))
        show_argument(decoder, format, slot);
    else
        put(decoder, "?");
    spans->spans[spans->count++] = (struct argument_span){slot, start, decoder->out->size};
}

void write_arguments(struct buffer *out, const struct event *call,
                     const struct decoding_style *style, struct argument_spans *spans)
{
    static const int clone_order[MAX_ARGUMENTS] = {1, 0, 2, 4, 3, 5};
    struct decoder decoder = decoder_begin(call, style);
    decoder.out = out;
    spans->count = 0;
    if (has_logged_text(call)) {
        write_logged_arguments(&decoder, spans);
    } else if (returns_from_signal(call)) {
        show_argument(&decoder, AS(signal_frame), 0);
    } else {
        for (int i = 0; i < syscall_row(call->call)->argument_count; i++)
            write_argument(&decoder, call->call == CALL_clone ? clone_order[i] : i, spans);
    }
    spans->split = decoder.split;
}

static const char *restart_meaning(int error)
{
    switch (error) {
    case ERESTARTSYS:
        return "To be restarted if SA_RESTART is set";
    case ERESTARTNOINTR:
        return "To be restarted";
    case ERESTARTNOHAND:
        return "To be restarted if no handler";
    case ERESTART_RESTARTBLOCK:
        return "Interrupted by signal";
    default:
        return NULL;
    }
}

static void write_error(struct decoder *decoder, int error)
{
    const char *name = errno_name(error), *restart = restart_meaning(error);
    const char *meaning = restart ? restart : strerrordesc_np(error);
    put(decoder, restart ? "? " : "-1 ");
    if (!name) {
        put_format(decoder, "(errno %d)", error);
        return;
    }
    put(decoder, name);
    put(decoder, " (");
    if (meaning)
        put(decoder, meaning);
    else
        put_format(decoder, "Unknown error %d", error);
    put(decoder, ")");
}

void write_result(struct buffer *out, const struct event *call, const struct decoding_style *style)
{
    struct decoder decoder = decoder_begin(call, style);
    decoder.out = out;
    decoder.slot = SLOT_RESULT;
    const char *logged = event_string(call, ATTACH_TEXT, SLOT_RESULT);
    const struct format *format = resolve(&decoder, result_format(call->call));
    uint64_t value = call->abi == ABI_I386 ? (uint32_t)call->result : (uint64_t)call->result;
    if (logged)
        write_logged(&decoder, SLOT_RESULT, logged);
    else if (call->flags & CALL_WITHDRAWN)
        write_error(&decoder, ERESTARTNOINTR);
    else if (!(call->flags & KNOWN_RESULT))
        put(&decoder, "?");
    else if (result_is_error(call->result))
        write_error(&decoder, (int)-call->result);
    else if (call_returned_descriptor(call))
        show_descriptor(&decoder, (int)call->result, 0);
    else if (format)
        show_result(&decoder, format);
    else if (syscall_row(call->call)->result == RESULT_ADDRESS)
        text_hex(out, value);
    else
        text_unsigned(out, value);
}

void write_signal_name(struct buffer *out, int64_t number)
{
    if (signal_name(number))
        buffer_add_string(out, signal_name(number));
    else
        text_signed(out, number);
}

bool write_signal_details(struct buffer *out, const struct event *signal,
                          const struct decoding_style *style)
{
    struct decoder decoder = decoder_begin(signal, style);
    decoder.out = out;
    decoder.narrow = false;
    const char *logged = event_string(signal, ATTACH_TEXT, SLOT_SUBJECT);
    if (logged && strchr(logged, '{') && strrchr(logged, '}') > strchr(logged, '{')) {
        const char *start = strchr(logged, '{');
        text_harmless(out, start, (size_t)(strrchr(logged, '}') - start) + 1);
        return true;
    }
    const struct attachment *info = event_attachment(signal, ATTACH_MEMORY_IN, SLOT_SUBJECT);
    if (!info || info->size < size_of(&decoder, AS(siginfo)))
        return false;
    show(&decoder, AS(siginfo), datum_at(info->data, 0, info->size));
    return true;
}
