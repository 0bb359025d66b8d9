#include "tracer/record/recording.h"

#include <inttypes.h>
#include <zstd.h>

#include "stctrace/map.h"
#include "tracer/record/decoder.h"

enum state { READING, COMPLETE, CUT_SHORT, DAMAGED, FOLLOWED };

struct recording {
    struct source source;
    struct input *input;
    enum state state;
    uint32_t version;
    struct buffer content;
    struct frame_decoder decoder;
    const struct event *first; /* Read to prove that there is one, and not yet sent. */
    uint64_t event_count, newer_events;
    struct map open_hosts; /* Those whose EVENT_END is still to come. */
};

bool is_recording(struct input *input)
{
    return input_starts_with(input, RECORDING_MAGIC, MAGIC_SIZE);
}

static bool read_exactly(struct input *input, void *out, size_t size)
{
    if (!input_fill(input, size))
        return false;
    memcpy(out, input->next, size);
    input->next += size;
    return true;
}

static enum state read_end_marker(struct recording *recording)
{
    uint64_t event_count;
    if (!read_exactly(recording->input, &event_count, sizeof event_count))
        return CUT_SHORT;
    if (event_count != recording->event_count)
        return DAMAGED;
    return input_fill(recording->input, 1) ? FOLLOWED : COMPLETE;
}

static enum state read_frame(struct recording *recording)
{
    struct input *input = recording->input;
    uint32_t size;
    if (!read_exactly(input, &size, sizeof size))
        return CUT_SHORT;
    if (size == 0)
        return read_end_marker(recording);
    if (size > MAX_FRAME_SIZE)
        return DAMAGED;
    if (!input_fill(input, size))
        return CUT_SHORT;
    unsigned long long content_size = ZSTD_getFrameContentSize(input->next, size);
    if (content_size > MAX_FRAME_SIZE)
        return DAMAGED;
    char *content = buffer_room(&recording->content, content_size);
    if (ZSTD_decompress(content, content_size, input->next, size) != content_size)
        return DAMAGED;
    input->next += size;
    frame_decoder_start(&recording->decoder, content, content_size);
    return READING;
}

static const struct event *next_event(struct recording *recording)
{
    while (recording->state == READING) {
        const struct event *event = frame_decoder_next(&recording->decoder);
        if (event) {
            recording->event_count++;
            return event;
        }
        recording->state = recording->decoder.damaged ? DAMAGED : read_frame(recording);
    }
    return NULL;
}

static void describe_state(const struct recording *recording, struct failure *warning)
{
    const char *name = recording->input->name;
    if (recording->state == CUT_SHORT)
        failure_set(
            warning,
            "%s is cut short, as by a killed tracer or a full disk: its whole frames hold %" PRIu64
            " events",
            name, recording->event_count);
    else if (recording->state == DAMAGED)
        failure_set(warning, "%s is damaged after %" PRIu64 " events; the rest is lost", name,
                    recording->event_count);
    else if (recording->state == FOLLOWED)
        failure_set(
            warning,
            "%s has more data after its end, which was not read; name each recording by itself",
            name);
}

static void conclude(struct recording *recording, struct consumer *consumer,
                     struct failure *failure)
{
    struct failure warning = {0};
    describe_state(recording, &warning);
    send_errors(&recording->input->failure, &warning, consumer, failure);
    if (recording->newer_events)
        send_note(consumer,
                  "%s: %" PRIu64
                  " events of kinds that only a newer stctrace knows were passed over",
                  recording->input->name, recording->newer_events);
}

/* The last EVENT_END waits for the end marker, so that any warning can go before it. */
static bool end_host(struct recording *recording, const struct event *event,
                     struct consumer *consumer, struct failure *failure)
{
    map_remove(&recording->open_hosts, event->host);
    if (recording->open_hosts.count) {
        consumer->event(consumer, event);
        return true;
    }
    struct event_builder end = {0};
    builder_copy(&end, event);
    if (next_event(recording))
        recording->state = FOLLOWED;
    conclude(recording, consumer, failure);
    consumer->event(consumer, &end.event);
    builder_free(&end);
    return false;
}

/* Version 1 had no promises, and told of a thread's name in an EVENT_SAMPLE. */
static void send_upgraded(struct consumer *consumer, const struct event *old)
{
    struct event event = *old;
    if (event.kind == EVENT_START && event.start.source != SOURCE_LOG)
        event.start.promises = PROMISES_OF_A_TRACER;
    struct attachment name = event.attachment_count ? event.attachments[0] : (struct attachment){0};
    if (event.kind == EVENT_SAMPLE && name.data && name.type == ATTACH_STRING) {
        event.kind = EVENT_THREAD_NAME;
        event.tid = (int32_t)name.index;
        name.index = 0;
        event.attachments = &name;
        event.attachment_count = 1;
    }
    consumer->event(consumer, &event);
}

static bool step(struct source *source, struct consumer *consumer, struct failure *failure)
{
    struct recording *recording = (struct recording *)source;
    const struct event *event = recording->first ? recording->first : next_event(recording);
    recording->first = NULL;
    if (!event) {
        conclude(recording, consumer, failure);
        MAP_FOR_EACH (host, &recording->open_hosts)
            consumer->event(consumer,
                            &(struct event){.kind = EVENT_END, .host = (uint32_t)host->key});
        return false;
    }
    if (event->kind == EVENT_END)
        return end_host(recording, event, consumer, failure);
    if (event->kind == EVENT_START)
        map_put(&recording->open_hosts, event->host, recording);
    if (event->kind >= EVENT_KIND_COUNT)
        recording->newer_events++;
    else if (recording->version == 1)
        send_upgraded(consumer, event);
    else
        consumer->event(consumer, event);
    return true;
}

static void close_recording(struct source *source)
{
    struct recording *recording = (struct recording *)source;
    input_close(recording->input);
    buffer_free(&recording->content);
    frame_decoder_free(&recording->decoder);
    map_free(&recording->open_hosts);
    free(recording);
}

static bool read_header(struct recording *recording, struct failure *failure)
{
    struct input *input = recording->input;
    struct recording_header header;
    if (!read_exactly(input, &header, sizeof header))
        return FAIL(failure, "%s is a recording that is cut short inside its header", input->name);
    if (header.version > RECORDING_VERSION)
        return FAIL(failure,
                    "%s is a recording of format version %u, and this stctrace reads up to version "
                    "%d; use a newer stctrace",
                    input->name, header.version, RECORDING_VERSION);
    if (header.checksum != header_checksum(&header) || header.version == 0)
        return FAIL(failure, "%s is a recording with a damaged header", input->name);
    if (header.features & ~(uint32_t)KNOWN_FEATURES)
        return FAIL(failure,
                    "%s is a recording with features (%#x) that only a newer stctrace reads",
                    input->name, header.features);
    recording->version = header.version;
    return true;
}

struct source *recording_open(struct input *input, struct failure *failure)
{
    /* One rank that died before its first frame does not cost a job the others. */
    static const struct event stand_in = {.kind = EVENT_START, .start.time_base = TIME_EPOCH};
    struct recording *recording = allocate(1, sizeof *recording);
    recording->source = (struct source){step, close_recording};
    recording->input = input;
    if (read_header(recording, failure)) {
        recording->first = next_event(recording);
        if (!recording->first && recording->state == CUT_SHORT)
            recording->first = &stand_in;
        if (recording->first && recording->first->kind == EVENT_START)
            return &recording->source;
        failure_set(failure, "%s is a recording whose first frame is damaged", input->name);
    }
    close_recording(&recording->source);
    return NULL;
}
