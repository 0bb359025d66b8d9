#include "tracer/input/reader.h"

#include <inttypes.h>

enum { QUOTED_BYTES = 100 };

void send_end(struct consumer *consumer, uint64_t unparsed_lines)
{
    consumer->event(consumer,
                    &(struct event){.kind = EVENT_END, .end.unparsed_lines = unparsed_lines});
}

void note_unreadable_line(struct consumer *consumer, uint64_t *count, const char *name,
                          uint64_t number, const char *text, size_t size)
{
    if (++*count <= QUOTED_LINES)
        send_note(consumer, "%s: cannot read line %" PRIu64 ": %.*s%s", name, number,
                  size < QUOTED_BYTES ? (int)size : QUOTED_BYTES, text,
                  size > QUOTED_BYTES ? "..." : "");
}

void input_warn_of_damage(const struct input *input, struct failure *warning)
{
    if (input->damaged)
        failure_set(warning, "%s is damaged or cut short after line %" PRIu64 "; the rest is lost",
                    input->name, input->line_number);
}

void send_errors(const struct failure *fatal, const struct failure *warning,
                 struct consumer *consumer, struct failure *failure)
{
    if (failed(warning))
        send_note(consumer, "%s", warning->message);
    if (!failure_forward(failure, fatal))
        send_note(consumer, "%s; the rest was not read", fatal->message);
}
