#include "stctrace/source.h"

#include "stctrace/event_builder.h"

void send_with_string(struct consumer *consumer, const struct event *event, int slot,
                      const char *text)
{
    struct event_builder builder = {.event = *event};
    builder_attach_string(&builder, ATTACH_STRING, slot, text);
    consumer->event(consumer, &builder.event);
    builder_free(&builder);
}

void send_note(struct consumer *consumer, const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    send_with_string(consumer, &(struct event){.kind = EVENT_NOTE}, SLOT_MESSAGE, message);
    free(message);
}
