#include "tracer/text/write/hits.h"

#include <inttypes.h>

#include "stctrace/clock.h"
#include "tracer/text/write/call.h"

enum { MOST_BYTES_HELD = 32 << 20 };

struct hits {
    struct sink sink;
    enum hit_lines lines;
    bool shows_notes;
    int64_t utc_offset, previous_time;
    struct buffer text;
    uint64_t dropped_hits;
    struct failure failure;
};

static void add_hit(struct hits *hits, const struct event *event, const struct frame *stack)
{
    struct buffer *out = &hits->text;
    const char *label = event_text(event, SLOT_SUBJECT),
               *captures = event_text(event, SLOT_MESSAGE);
    text_harmless(out, label, strlen(label));
    buffer_add_byte(out, ' ');
    text_time_of_day(out, event->time, hits->utc_offset, 6);
    buffer_add_string(out, " +");
    int64_t time = event->time - event->time % MICROSECOND;
    text_seconds(out, hits->previous_time ? time - hits->previous_time : 0, 0, 6);
    hits->previous_time = time;
    buffer_add_string(out, *captures ? " " : "");
    text_harmless(out, captures, strlen(captures));
    buffer_add_byte(out, '\n');
    for (; stack; stack = stack->caller) {
        write_frame_line(out, stack, true);
        buffer_add_byte(out, '\n');
    }
}

/* A line that begins with a blank is a frame of the hit before it. */
static void drop_older_half(struct hits *hits)
{
    struct buffer *text = &hits->text;
    size_t cut = 0;
    while (cut < text->size && (cut < text->size / 2 || text->bytes[cut] == ' ')) {
        hits->dropped_hits += text->bytes[cut] != ' ';
        cut = (size_t)((char *)memchr(text->bytes + cut, '\n', text->size - cut) - text->bytes) + 1;
    }
    text->size -= cut;
    memmove(text->bytes, text->bytes + cut, text->size);
}

bool hits_release(struct sink *sink, FILE *stream)
{
    struct hits *hits = (struct hits *)sink;
    size_t size = hits->text.size;
    if (hits->dropped_hits)
        fprintf(stream, "(%" PRIu64 " earlier hits were not kept; --record keeps all)\n",
                hits->dropped_hits);
    if (size && fwrite(hits->text.bytes, 1, size, stream) != size)
        failure_set(&hits->failure, "cannot print the hits: %m");
    hits->text.size = hits->dropped_hits = 0;
    return size > 0;
}

static void on_event(struct sink *sink, const struct event *event, const struct effect *effect)
{
    struct hits *hits = (struct hits *)sink;
    if (event->kind == EVENT_START) {
        hits->utc_offset = event->start.utc_offset;
    } else if (event->kind == EVENT_NOTE && hits->shows_notes) {
        print_line(stderr, "stctrace: ", event_text(event, SLOT_MESSAGE));
    } else if (event->kind == EVENT_PROBE && hits->lines != HITS_HIDDEN) {
        add_hit(hits, event, effect->stack);
        if (hits->lines == HITS_AT_ONCE)
            hits_release(sink, stderr);
        else if (hits->text.size > MOST_BYTES_HELD)
            drop_older_half(hits);
    }
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct hits *hits = (struct hits *)sink;
    bool printed = failure_forward(failure, &hits->failure);
    buffer_free(&hits->text);
    free(hits);
    return printed;
}

struct sink *hits_open(enum hit_lines lines, bool shows_notes)
{
    struct hits *hits = allocate(1, sizeof *hits);
    hits->sink = (struct sink){NULL, on_event, NULL, finish, .uses_effects = lines != HITS_HIDDEN};
    hits->lines = lines;
    hits->shows_notes = shows_notes;
    return &hits->sink;
}
