#include "tracer/replay/source.h"

#include <inttypes.h>

#include "stctrace/event_builder.h"

enum { QUOTED_BYTES = 100 };

static void send_with_string(struct sink *sink, const struct event *event, int slot,
                             const char *text)
{
    struct event_builder builder = {.event = *event};
    builder_attach_string(&builder, ATTACH_STRING, slot, text);
    sink->event(sink, &builder.event);
    builder_free(&builder);
}

void send_start(struct sink *sink, const struct event *start, const char *name)
{
    send_with_string(sink, start, SLOT_COMMAND, name);
}

void send_end(struct sink *sink, uint64_t unparsed_lines)
{
    sink->event(sink, &(struct event){.kind = EVENT_END, .end.unparsed_lines = unparsed_lines});
}

void send_note(struct sink *sink, const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    send_with_string(sink, &(struct event){.kind = EVENT_NOTE}, SLOT_MESSAGE, message);
    free(message);
}

void note_unreadable_line(struct sink *sink, uint64_t *count, const char *name, uint64_t number,
                          const char *text, size_t size)
{
    if (++*count <= QUOTED_LINES)
        send_note(sink, "%s: cannot read line %" PRIu64 ": %.*s%s", name, number,
                  size < QUOTED_BYTES ? (int)size : QUOTED_BYTES, text,
                  size > QUOTED_BYTES ? "..." : "");
}

void describe_damage(const struct input *input, struct failure *warning)
{
    if (input->damaged)
        failure_set(warning, "%s is damaged or cut short after line %" PRIu64 "; the rest is lost",
                    input->name, input->line_number);
}

void report_trouble(const struct failure *fatal, const struct failure *warning, struct sink *sink,
                    struct failure *failure)
{
    if (failed(warning))
        send_note(sink, "%s", warning->message);
    if (failed(fatal)) {
        failure_set(failure, "%s", fatal->message);
        send_note(sink, "%s; the rest was not read", fatal->message);
    }
}
