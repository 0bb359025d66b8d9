#include "tracer/probe/printer.h"

#include <inttypes.h>

#include "stctrace/buffer.h"
#include "stctrace/clock.h"

enum { MOST_BYTES_HELD = 32 << 20 };

struct frame {
    uint64_t caller;
    char *line;
};

struct printer {
    struct sink sink;
    enum hit_lines lines;
    bool shows_notes;
    int64_t utc_offset, previous_time;
    ARRAY(struct frame) frames; /* By id, less one. */
    struct buffer text;
    uint64_t dropped_hits;
    struct failure failure;
};

static void add_text(struct buffer *out, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++) {
        if (*c < ' ' || *c >= 0x7f)
            buffer_format(out, "\\%03o", *c);
        else
            buffer_add_byte(out, (char)*c);
    }
}

void printer_put_line(FILE *stream, const char *prefix, const char *text)
{
    struct buffer line = {0};
    add_text(&line, text);
    fprintf(stream, "%s%s\n", prefix, buffer_string(&line));
    buffer_free(&line);
}

static void add_frame(struct printer *printer, const struct event *event)
{
    const char *function = event_string(event, ATTACH_STRING, SLOT_FUNCTION);
    const char *module = event_string(event, ATTACH_STRING, SLOT_MODULE);
    const char *source = event_string(event, ATTACH_STRING, SLOT_SOURCE);
    struct buffer line = {0};
    buffer_add_string(&line, " > ");
    add_text(&line, module);
    buffer_add_byte(&line, '(');
    add_text(&line, function);
    if (function && !event->frame.inlined)
        buffer_format(&line, "+0x%" PRIx64, event->frame.function_offset);
    buffer_format(&line, ") [0x%" PRIx64 "]", event->frame.module_offset);
    if (source) {
        buffer_add_byte(&line, ' ');
        add_text(&line, source);
        buffer_format(&line, ":%" PRIu64, event->frame.line);
    }
    buffer_add_string(&line, event->frame.inlined ? " (inlined)\n" : "\n");
    ARRAY_PUSH(printer->frames, (struct frame){event->frame.caller, buffer_string(&line)});
}

static void add_hit(struct printer *printer, const struct event *event)
{
    enum { PER_SECOND = SECOND / MICROSECOND, DAY = 24 * 3600 };
    struct buffer *out = &printer->text;
    int64_t time = event->time / MICROSECOND;
    int64_t gap = printer->previous_time ? time - printer->previous_time : 0;
    int second = (int)((time / PER_SECOND + printer->utc_offset) % DAY);
    printer->previous_time = time;

    add_text(out, event_string(event, ATTACH_STRING, SLOT_SUBJECT));
    buffer_format(out, " %02d:%02d:%02d.%06" PRId64 " +%" PRId64 ".%06" PRId64, second / 3600,
                  second / 60 % 60, second % 60, time % PER_SECOND, gap / PER_SECOND,
                  gap % PER_SECOND);
    const char *captures = event_string(event, ATTACH_STRING, SLOT_MESSAGE);
    if (captures && *captures)
        buffer_add_byte(out, ' ');
    add_text(out, captures);
    buffer_add_byte(out, '\n');
    for (uint64_t id = event->stack; id && id <= printer->frames.count;
         id = printer->frames.items[id - 1].caller)
        buffer_add_string(out, printer->frames.items[id - 1].line);
}

/* A line that begins with a blank is a frame of the hit before it. */
static void drop_older_half(struct printer *printer)
{
    struct buffer *text = &printer->text;
    size_t cut = 0;
    while (cut < text->size && (cut < text->size / 2 || text->bytes[cut] == ' ')) {
        printer->dropped_hits += text->bytes[cut] != ' ';
        cut = (size_t)((char *)memchr(text->bytes + cut, '\n', text->size - cut) - text->bytes) + 1;
    }
    text->size -= cut;
    memmove(text->bytes, text->bytes + cut, text->size);
}

bool printer_release(struct sink *sink, FILE *stream)
{
    struct printer *printer = (struct printer *)sink;
    size_t size = printer->text.size;
    if (printer->dropped_hits)
        fprintf(stream, "(%" PRIu64 " earlier hits were not kept; --record keeps all)\n",
                printer->dropped_hits);
    if (size && fwrite(printer->text.bytes, 1, size, stream) != size)
        failure_set(&printer->failure, "cannot print the hits: %m");
    printer->text.size = printer->dropped_hits = 0;
    return size > 0;
}

static void on_event(struct sink *sink, const struct event *event)
{
    struct printer *printer = (struct printer *)sink;
    if (event->kind == EVENT_START) {
        printer->utc_offset = event->start.utc_offset;
    } else if (event->kind == EVENT_NOTE && printer->shows_notes) {
        printer_put_line(stderr, "stctrace: ", event_string(event, ATTACH_STRING, SLOT_MESSAGE));
    } else if (event->kind == EVENT_FRAME && printer->lines != HITS_HIDDEN) {
        add_frame(printer, event);
    } else if (event->kind == EVENT_PROBE && printer->lines != HITS_HIDDEN) {
        add_hit(printer, event);
        if (printer->lines == HITS_AT_ONCE)
            printer_release(sink, stderr);
        else if (printer->text.size > MOST_BYTES_HELD)
            drop_older_half(printer);
    }
}

static void need_nothing(struct sink *sink, struct needs *needs)
{
    (void)sink, (void)needs;
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct printer *printer = (struct printer *)sink;
    bool printed = !failed(&printer->failure) || FAIL(failure, "%s", printer->failure.message);
    for (size_t i = 0; i < printer->frames.count; i++)
        free(printer->frames.items[i].line);
    free(printer->frames.items);
    buffer_free(&printer->text);
    free(printer);
    return printed;
}

struct sink *printer_open(enum hit_lines lines, bool shows_notes)
{
    struct printer *printer = allocate(1, sizeof *printer);
    printer->sink = (struct sink){.needs = need_nothing, .event = on_event, .finish = finish};
    printer->lines = lines;
    printer->shows_notes = shows_notes;
    return &printer->sink;
}
