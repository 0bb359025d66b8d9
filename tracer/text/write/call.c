#include "tracer/text/write/call.h"

#include <fcntl.h>

#include "stctrace/frame_modules.h"
#include "tracer/abi/formats/formats.h"
#include "tracer/arch/numbers.h"
#include "tracer/arch/registers.h"
#include "tracer/text/read/syntax.h"
#include "tracer/text/write/logged.h"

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

static struct span logged_text(const struct event *event, int slot)
{
    const char *text = event_string(event, ATTACH_TEXT, slot);
    return (struct span){text, text ? text + strlen(text) : NULL};
}

static bool has_logged_text(const struct event *call)
{
    for (size_t i = 0; i < call->attachment_count; i++)
        if (call->attachments[i].type == ATTACH_TEXT)
            return true;
    return false;
}

/* A log's text has lost the name of a descriptor that stood alone; -y puts it back. */
static void show_logged(struct decoder *decoder, int slot, struct span text)
{
    decoder->slot = slot;
    print_logged(decoder->out, text);
    char *end;
    long fd = strtol(text.at, &end, 10);
    enum argument_kind kind =
        slot == SLOT_RESULT ? ARG_FD : syscall_row(decoder->event->call)->arguments[slot].kind;
    if (span_is(text, "AT_FDCWD"))
        show_descriptor_name(decoder, AT_FDCWD, 0);
    else if (end > text.at && end == text.end && (kind == ARG_FD || kind == ARG_DIRFD))
        show_descriptor_name(decoder, (int)fd, 0);
}

static void show_slot(struct decoder *decoder, const struct format *format, int slot,
                      struct span logged)
{
    const struct event *call = decoder->event;
    if (logged.at)
        show_logged(decoder, slot, logged);
    else if ((call->flags & KNOWN_ARGUMENT(slot)) || event_attachment(call, ATTACH_STRING, slot))
        show_argument(decoder, format, slot);
    else
        print_format(decoder->out, VALUE_NULL, "?");
}

/* Of all calls, strace labels only the arguments of clone, and it shows them in another order. */
static void show_listed(struct decoder *decoder, int position, int logged_at)
{
    static const int clone_order[MAX_ARGUMENTS] = {1, 0, 2, 4, 3, 5};
    const struct event *call = decoder->event;
    bool is_clone = call->call == CALL_clone, is_logged = logged_at >= 0;
    int slot = is_clone && !is_logged ? clone_order[position] : position;
    const struct format *format = resolve_format(decoder, argument_format(call->call, slot));
    if (!format && !is_logged)
        return;
    struct span logged = logged_text(call, is_logged ? logged_at : slot);
    struct span label = is_logged ? take_label(&logged) : logged;
    const char *name = syscall_row(call->call)->arguments[slot].name;
    char spelled[64];
    if (span_size(label))
        snprintf(spelled, sizeof spelled, "%.*s", (int)span_size(label), label.at);
    else if (!name)
        snprintf(spelled, sizeof spelled, "arg%d", slot + 1);

    if (is_clone && printer_level(decoder->out)->fields == 2)
        await_exit(decoder);
    bool labelled = is_logged ? span_size(label) > 0 : is_clone;
    print_field_as(decoder->out, labelled ? FIELD_NAMED : FIELD_UNLABELLED,
                   span_size(label) || !name ? spelled : name);
    if (is_logged && format && (format->timing & ON_EXIT))
        await_exit(decoder);
    show_slot(decoder, format, slot, logged);
}

/* A log has no text for an argument that the call ignores, or that it had yet to fill in. */
static void show_logged_arguments(struct decoder *decoder)
{
    const struct event *call = decoder->event;
    const struct syscall *row = syscall_row(call->call);
    int count = 0, slot = 0;
    while (count < MAX_ARGUMENTS && logged_text(call, count).at)
        count++;
    for (int i = 0; i < count; i++, slot++) {
        while (row->operation == OP_NONE && count - i < row->argument_count - slot &&
               !resolve_format(decoder, argument_format(call->call, slot)))
            slot++;
        show_listed(decoder, slot, i);
    }
    if (slot >= row->argument_count || call->flags & KNOWN_RESULT || call->call == CALL_clone)
        return;
    const struct format *next = resolve_format(decoder, argument_format(call->call, slot));
    if (next && next->timing & ON_EXIT) {
        print_field_as(decoder->out, FIELD_UNLABELLED, row->arguments[slot].name);
        await_exit(decoder);
        print_format(decoder->out, VALUE_NULL, "?");
    }
}

/* A source that kept no registers has only the arguments as they were decoded. */
static void show_raw_arguments(struct decoder *decoder)
{
    const struct event *call = decoder->event;
    const struct syscall *row = syscall_row(call->call);
    const struct attachment *kept = event_attachment(call, ATTACH_REGISTERS, SLOT_SUBJECT);
    const uint64_t *registers = kept && kept->size >= sizeof call->args ? kept->data : NULL;
    bool narrow = abi_is_32_bit(call->abi);
    int count = row->argument_count;
    for (int slot = 0; registers && narrow && slot < row->argument_count; slot++)
        count +=
            row->arguments[slot].kind == ARG_INT64 || row->arguments[slot].kind == ARG_SPLIT_INT64;
    count += registers && !narrow && (call->call == CALL_preadv2 || call->call == CALL_pwritev2);
    if (syscall_by_number(call->abi, call->number) != call->call) /* As through socketcall. */
        registers = NULL;
    for (int i = 0; i < MIN(count, MAX_ARGUMENTS); i++) {
        char name[16];
        snprintf(name, sizeof name, "arg%d", i + 1);
        print_field_as(decoder->out, FIELD_UNLABELLED, name);
        if (registers)
            print_hex(decoder->out, narrow ? (uint32_t)registers[i] : registers[i]);
        else if (call->flags & KNOWN_ARGUMENT(i))
            print_hex(decoder->out, call->args[i]);
        else
            print_format(decoder->out, VALUE_NULL, "?");
    }
}

size_t print_arguments(struct printer *printer, const struct event *call,
                       const struct decoding_style *style)
{
    struct decoder decoder = decoder_begin(printer, call, style);
    print_begin(printer, COMPOUND_ARGUMENTS);
    if (style->raw) {
        show_raw_arguments(&decoder);
    } else if (has_logged_text(call)) {
        show_logged_arguments(&decoder);
    } else if (returns_from_signal(call)) {
        show_argument(&decoder, AS(signal_frame), 0);
    } else {
        for (int i = 0; i < syscall_row(call->call)->argument_count; i++)
            show_listed(&decoder, i, -1);
    }
    size_t count = printer_level(printer)->fields;
    print_end(printer);
    decoder_end(&decoder);
    return count;
}

void print_argument(struct printer *printer, const struct event *call,
                    const struct decoding_style *style, int slot)
{
    struct decoder decoder = decoder_begin(printer, call, style);
    const struct format *format = resolve_format(&decoder, argument_format(call->call, slot));
    struct span logged = logged_text(call, slot);
    if (logged.at)
        take_label(&logged);
    if (logged.at || (format && !has_logged_text(call)))
        show_slot(&decoder, format, slot, logged);
    decoder_end(&decoder);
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

static void print_error(struct printer *printer, int error)
{
    const char *name = errno_name(error), *restart = restart_meaning(error);
    const char *meaning = restart ? restart : errno_meaning(error);
    print_symbols(printer, restart ? "? " : "-1 ");
    if (!name)
        print_format(printer, VALUE_SYMBOLS, "(errno %d)", error);
    else if (meaning)
        print_format(printer, VALUE_SYMBOLS, "%s (%s)", name, meaning);
    else
        print_format(printer, VALUE_SYMBOLS, "%s (Unknown error %d)", name, error);
}

void print_result(struct printer *printer, const struct event *call,
                  const struct decoding_style *style)
{
    struct decoder decoder = decoder_begin(printer, call, style);
    decoder.slot = SLOT_RESULT;
    struct span logged = logged_text(call, SLOT_RESULT);
    const struct format *format = resolve_format(&decoder, result_format(call->call));
    uint64_t value = call->abi == ABI_I386 ? (uint32_t)call->result : (uint64_t)call->result;
    if (logged.at)
        show_logged(&decoder, SLOT_RESULT, logged);
    else if (call->flags & CALL_WITHDRAWN)
        print_error(printer, ERESTARTNOINTR);
    else if (!(call->flags & KNOWN_RESULT))
        print_symbols(printer, "?");
    else if (result_is_error(call->result))
        print_error(printer, (int)-call->result);
    else if (style->raw || (!format && syscall_row(call->call)->result == RESULT_ADDRESS))
        print_hex(printer, value);
    else if (call_returned_descriptor(call))
        show_descriptor(&decoder, (int)call->result, 0);
    else if (format)
        show_result(&decoder, format);

    else
        print_unsigned(printer, value);
    decoder_end(&decoder);
}

static struct span logged_details(const struct event *signal)
{
    const char *logged = event_string(signal, ATTACH_TEXT, SLOT_SUBJECT);
    const char *start = logged ? strchr(logged, '{') : NULL,
               *end = start ? strrchr(start, '}') : NULL;
    return end ? (struct span){start, end + 1} : (struct span){0};
}

bool has_signal_details(const struct event *signal)
{
    const struct attachment *info = event_attachment(signal, ATTACH_MEMORY_IN, SLOT_SUBJECT);
    return logged_details(signal).at || (info && info->size >= AS(siginfo)->size[0]);
}

void print_signal_details(struct printer *printer, const struct event *signal,
                          const struct decoding_style *style)
{
    struct decoder decoder = decoder_begin(printer, signal, style);
    decoder.narrow = false;
    const struct attachment *info = event_attachment(signal, ATTACH_MEMORY_IN, SLOT_SUBJECT);
    if (logged_details(signal).at)
        print_logged(printer, logged_details(signal));
    else
        show_datum(&decoder, AS(siginfo), datum_at(info->data, 0, info->size));
}

void write_frame_line(struct buffer *out, const struct frame *frame, bool with_source)
{
    text_name(out, " > ", frame->module);
    text_name(out, "(", frame->function);
    if (frame->function[0] && !frame->inlined && !frame_is_of_script(frame))
        buffer_format(out, "+0x%jx", (uintmax_t)frame->function_offset);
    buffer_format(out, ") [0x%jx]", (uintmax_t)frame->module_offset);
    if ((with_source && frame->source[0]) || frame_is_of_script(frame)) {
        text_name(out, " ", frame->source);
        buffer_format(out, ":%ju", (uintmax_t)frame->line);
    }
    buffer_add_string(out, frame->inlined ? " (inlined)" : "");
}
