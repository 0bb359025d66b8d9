/* The sink of --timeline: events become items, which in the end become Chrome trace JSON. */
#include "analysis/timeline/timeline.h"

#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>
#include <zlib.h>

#include "analysis/timeline/observer.h"
#include "analysis/timeline/tracks.h"
#include "stctrace/analysis.h"
#include "stctrace/output_file.h"
#include "stctrace/units.h"
#include "stctrace/version.h"

enum {
    DEFAULT_LIMIT = 100 * 1000 * 1000,
    ENVELOPE_SIZE = 4096, /* Room for what stands before and after the items. */
    CHUNK_SIZE = 1 << 16,
    SMALLEST_COUNTED_MAPPING = 1 << 20, /* Each small library would be one more track. */
};

struct timeline {
    struct sink sink;
    struct output_file output;
    bool compressed, started, has_origin;
    int64_t origin; /* The first time in the trace, which the timeline shows as 0. */
    uint64_t limit, disk_requests;
    struct observer observer;
    struct spool spool;
    struct tracks tracks;
    gzFile gzip;
};

/* A log's times are rounded, so a call can seem to begin before the last one has ended. */
static struct timeline_item slice_on(struct task_track *task, enum item_kind kind, int64_t time,
                                     int64_t duration)
{
    struct timeline_item item = {.kind = kind, .track = task->track, .count = 1};
    item.start = MAX(time, task->busy_until);
    item.end = task->busy_until = MAX(time + duration, item.start);
    item.call.busy_time = (uint64_t)(item.end - item.start);
    return item;
}

static struct timeline_item call_item(struct task_track *task, const struct event *event,
                                      const struct observation *seen, int64_t time)
{
    const struct request_tag *request = event_request(event);
    struct task_track apart = {.track = task->track};
    struct timeline_item item =
        slice_on(request ? &apart : task, request ? ITEM_REQUEST : ITEM_CALL, time, seen->duration);
    item.call.request_id = request ? (uint64_t)event->host << 40 ^ request->id : 0;
    item.call.id = event->call;
    item.call.has_result = event->flags & KNOWN_RESULT;
    item.call.result = seen->error[0] ? -1 : event->result;
    item.call.fd = seen->fd;
    item.call.offset = seen->offset;
    item.call.length = seen->length;
    item.call.bytes = seen->bytes;
    item.call.errors = seen->error[0] && !result_is_restart(event->result);
    item.texts[0] = seen->file;
    item.texts[1] = seen->target;
    item.texts[2] = seen->error;
    return item;
}

static struct timeline_item mark_on(const struct task_track *task, enum item_kind kind,
                                    int64_t time, const char *name)
{
    return (struct timeline_item){.kind = kind,
                                  .track = task->track,
                                  .start = time,
                                  .end = time,
                                  .count = 1,
                                  .texts = {name}};
}

static void add_task_event(struct timeline *timeline, const struct event *event,
                           const struct effect *effect, const struct observation *seen,
                           int64_t time)
{
    struct task_track *task = tracks_find(&timeline->tracks, event);
    if (event->kind == EVENT_ENTER || event->kind == EVENT_CALL)
        task->entered = event->kind == EVENT_ENTER ? time : NOT_KNOWN;
    if (!task->shown || event->kind == EVENT_ENTER || (event->flags & CALL_WITHDRAWN))
        return;
    struct timeline_item item;
    if (event->kind == EVENT_CALL || event->kind == EVENT_REQUEST) {
        item = call_item(task, event, seen, time);
    } else if (event->kind == EVENT_BLOCK) {
        item = slice_on(task, ITEM_BLOCK, time, seen->duration);
        item.call.result = (int64_t)event->block.number;
    } else if (event->kind == EVENT_SIGNAL) {
        item = mark_on(task, ITEM_SIGNAL, time, seen->signal);
    } else {
        const struct activation *run = effect->activation;
        item = mark_on(task, ITEM_PROBE, time, event_text(event, SLOT_SUBJECT));
        item.texts[1] = event_text(event, SLOT_MESSAGE);
        if (run && run->returns && run->entered >= timeline->origin && run->entered < seen->time) {
            item.start = run->entered - timeline->origin;
            item.texts[2] = run->function;
        }
    }
    spool_add(&timeline->spool, &item);
}

static void add_kernel_event(struct timeline *timeline, const struct event *event,
                             const struct observation *seen, int64_t time)
{
    struct task_track *task =
        event->kind == EVENT_DISK ? NULL : tracks_find(&timeline->tracks, event);
    int64_t duration = MAX(seen->duration, 0);
    struct timeline_item item = {.track = track_of(event),
                                 .start = time,
                                 .end = time + duration,
                                 .count = 1,
                                 .texts = {seen->file, kernel_event_name(event)}};
    item.call.offset = seen->offset;
    if (!task) {
        item.kind = ITEM_DISK;
        item.texts[2] = event_text(event, SLOT_SUBJECT);
        item.call.request_id = ++timeline->disk_requests;
        item.call.result = event->disk.length ? (int64_t)event->disk.offset : NOT_KNOWN;
        item.call.bytes = event->disk.length;
        item.call.errors = event->disk.failed != 0;
        item.call.busy_time = (uint64_t)duration;
    } else if (event->kind == EVENT_FAULT) {
        item.kind = ITEM_FAULT;
        item.call.result = (int64_t)event->fault.address;
    } else {
        bool runs = event->schedule.state == THREAD_RUNNING;
        item.kind = ITEM_SCHEDULE;
        item.end = MAX(seen->time + duration - timeline->origin, time);
        item.texts[0] = item.texts[1];
        item.call.result = runs ? (int64_t)event->schedule.cpu : NOT_KNOWN;
        item.call.busy_time = runs ? (uint64_t)duration : 0;
        task->has_schedule = true;
    }
    if (task ? task->shown : spool_has_room(&timeline->spool))
        spool_add(&timeline->spool, &item);
}

static void add_counters(struct timeline *timeline, const struct event *event, int64_t time)
{
    struct timeline_item item = {.kind = ITEM_SAMPLE, .start = time, .end = time, .count = 1};
    const uint64_t *words = event_words(event, SLOT_SUBJECT, SAMPLE_WORDS);
    if (!tracks_find_process(&timeline->tracks, event, &item.track))
        return;
    if (event->kind == EVENT_SAMPLE && words) {
        memcpy(item.words, words, sizeof item.words);
        spool_add(&timeline->spool, &item);
    } else if (event->kind == EVENT_RESIDENCY && spool_has_room(&timeline->spool) &&
               event->residency.mapped_bytes >= SMALLEST_COUNTED_MAPPING) {
        item.kind = ITEM_RESIDENCY;
        item.words[0] = event->residency.resident_bytes;
        item.texts[0] = event_text(event, SLOT_SUBJECT);
        spool_add(&timeline->spool, &item);
    }
}

static void add_note(struct timeline *timeline, const char *text, int64_t time)
{
    if (!spool_has_room(&timeline->spool))
        return;
    struct buffer json = {0};
    render_note(&json, time, text);
    spool_add_fixed(&timeline->spool, &json);
    buffer_free(&json);
}

static void take_event(struct sink *sink, const struct event *event, const struct effect *effect)
{
    struct timeline *timeline = (struct timeline *)sink;
    struct observation seen = observe_event(&timeline->observer, event, effect);
    timeline->started = true;
    if (!timeline->has_origin && timeline->observer.timed) {
        timeline->has_origin = true;
        timeline->origin = seen.time;
    }
    int64_t time = seen.time > timeline->origin ? seen.time - timeline->origin : 0;
    switch (event->kind) {
    case EVENT_ENTER:
    case EVENT_CALL:
    case EVENT_BLOCK:
    case EVENT_SIGNAL:
    case EVENT_PROBE:
        add_task_event(timeline, event, effect, &seen, time);
        break;
    case EVENT_REQUEST:
        if (event_is_analysed(event) && event_request(event))
            add_task_event(timeline, event, effect, &seen, time);
        break;
    case EVENT_SAMPLE:
    case EVENT_RESIDENCY:
        add_counters(timeline, event, time);
        break;
    case EVENT_SCHEDULE:
    case EVENT_DISK:
    case EVENT_FAULT:
        add_kernel_event(timeline, event, &seen, time);
        break;
    case EVENT_NOTE:
        add_note(timeline, event_text(event, SLOT_MESSAGE), time);
        break;
    default:
        tracks_follow(&timeline->tracks, event, time);
    }
}

static void write_out(struct timeline *timeline, struct buffer *json)
{
    if (timeline->compressed)
        gzwrite(timeline->gzip, json->bytes, (unsigned)json->size);
    else
        fwrite(json->bytes, 1, json->size, timeline->output.stream);
    json->size = 0;
}

/* What the timeline does not show as it was. Empty if there is nothing to say. */
static void describe_losses(const struct timeline *timeline, struct buffer *text)
{
    const struct spool *spool = &timeline->spool;
    const struct tracks *tracks = &timeline->tracks;
    bool left_out = tracks->hidden_tasks || tracks->hidden_arrows || spool->lost;
    if (spool->resolution || left_out)
        buffer_format(text, "to keep the timeline under %.3g MB, ", (double)timeline->limit / 1e6);
    if (spool->resolution)
        buffer_format(text, "runs of short calls are merged into slices of up to %s%s",
                      human_time((uint64_t)spool->resolution).text, left_out ? ", and " : "");
    if (left_out)
        buffer_format(text, "%s tasks, %s arrows and %s other events are left out",
                      human_count(tracks->hidden_tasks).text,
                      human_count(tracks->hidden_arrows).text, human_count(spool->lost).text);
}

static void render_ending(const struct timeline *timeline, struct buffer *json, const char *losses)
{
    if (losses[0])
        render_note(json, 0, losses);
    if (!timeline->observer.timed)
        render_note(json, 0, "the trace has no times: calls are laid end to end, in their order");
    buffer_format(json,
                  "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"version\":\"stctrace %s\","
                  "\"origin_ns\":\"%" PRId64
                  "\",\"timed\":%s,\"merged\":%s,\"resolution_ns\":%" PRId64
                  ",\"tasks_left_out\":%" PRIu64 "}}\n",
                  STCTRACE_VERSION, timeline->origin, timeline->observer.timed ? "true" : "false",
                  timeline->spool.resolution ? "true" : "false", timeline->spool.resolution,
                  timeline->tracks.hidden_tasks);
}

static bool write_timeline(struct timeline *timeline, struct failure *failure)
{
    struct buffer json = {0}, losses = {0};
    spool_rewind(&timeline->spool);
    if (timeline->compressed)
        timeline->gzip = gzdopen(dup(fileno(timeline->output.stream)), "wb1");
    /* Viewers skip metadata that they do not know. It gives every later event a comma to follow. */
    buffer_add_string(&json, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"ts\":0,"
                             "\"name\":\"tracer\",\"args\":{\"name\":\"stctrace\"}}");
    while (!ferror(timeline->output.stream) && spool_render_next(&timeline->spool, &json))
        if (json.size >= CHUNK_SIZE)
            write_out(timeline, &json);
    describe_losses(timeline, &losses);
    if (!failed(&timeline->spool.failure))
        render_ending(timeline, &json, buffer_string(&losses));
    write_out(timeline, &json);
    if (timeline->compressed && gzclose(timeline->gzip) != Z_OK)
        failure_set(&timeline->spool.failure, "cannot write %s: %m", timeline->output.path);

    bool written = failure_forward(failure, &timeline->spool.failure) &&
                   output_commit(&timeline->output, failure);
    if (written && losses.size)
        fprintf(stderr, "stctrace: %s\n", buffer_string(&losses));
    buffer_free(&json);
    buffer_free(&losses);
    return written;
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct timeline *timeline = (struct timeline *)sink;
    tracks_finish(&timeline->tracks);
    bool written = !timeline->started || write_timeline(timeline, failure);
    output_discard(&timeline->output);
    spool_close(&timeline->spool);
    observer_free(&timeline->observer);
    free(timeline);
    return written;
}

struct sink *timeline_open_within(const char *path, uint64_t limit, struct failure *failure)
{
    struct timeline *timeline = allocate(1, sizeof *timeline);
    timeline->sink = (struct sink){observer_needs, take_event, NULL, finish, .uses_effects = true};
    timeline->limit = limit;
    timeline->tracks.spool = &timeline->spool;
    const char *extension = strrchr(path, '.');
    timeline->compressed = extension && strcmp(extension, ".gz") == 0;

    bool opened = output_open(&timeline->output, NULL, path, failure);
    if (opened) {
        char *beside = copy_string(timeline->output.path);
        opened = spool_open(&timeline->spool, timeline->output.direct ? NULL : dirname(beside),
                            limit > ENVELOPE_SIZE ? limit - ENVELOPE_SIZE : 0, failure);
        free(beside);
    }
    if (opened)
        return &timeline->sink;
    finish(&timeline->sink, failure);
    return NULL;
}

struct sink *timeline_open(const char *path, struct failure *failure)
{
    return timeline_open_within(path, DEFAULT_LIMIT, failure);
}
