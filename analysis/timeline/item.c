#include "analysis/timeline/item.h"

#include "analysis/timeline/observer.h"
#include "stctrace/capped.h"
#include "stctrace/json.h"

static const char *text_of(const struct timeline_item *item, int index)
{
    return item->texts[index] ? item->texts[index] : "";
}

void item_merge(struct timeline_item *run, const struct timeline_item *next)
{
    run->start = MIN(run->start, next->start);
    run->end = MAX(run->end, next->end);
    run->count += next->count;
    run->json_size = 0;
    if (run->kind == ITEM_SAMPLE || run->kind == ITEM_RESIDENCY) {
        memcpy(run->words, next->words, sizeof run->words);
        return;
    }
    if (run->texts[0] && strcmp(run->texts[0], text_of(next, 0)) != 0)
        run->texts[0] = NULL;
    run->texts[1] = run->texts[2] = NULL;
    if (run->call.id != next->call.id)
        run->call.id = CALL_COUNT;
    run->call.bytes += next->call.bytes;
    run->call.errors += next->call.errors;
    run->call.busy_time += next->call.busy_time;
}

/* Viewers show what they are given, so controls are spelled out before JSON escapes the rest. */
static void add_string(struct buffer *out, const char *key, const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~')
        end++;
    struct buffer shown = {0};
    if (*end)
        text_escape(&shown, text, TEXT_KEEP_LINES);
    json_text_member(out, key, *end ? buffer_string(&shown) : text);
    buffer_free(&shown);
}

/* Many parsers refuse what is not an int64_t, and the sums of a damaged log can be anything. */
static void add_count(struct buffer *out, const char *key, uint64_t number)
{
    text_unsigned(json_key(out, key), capped(number));
}

static void add_if_known(struct buffer *out, const char *key, int64_t number)
{
    if (number != NOT_KNOWN)
        text_signed(json_key(out, key), number);
}

static void add_thousandths(struct buffer *out, const char *key, uint64_t thousandths)
{
    add_count(out, key, thousandths / 1000);
    if (thousandths % 1000) {
        buffer_add_byte(out, '.');
        text_padded(out, thousandths % 1000, 3, '0');
    }
}

static void begin_event(struct buffer *out, const char *phase, const char *category,
                        struct track track, int64_t time)
{
    buffer_add_string(out, ",\n{");
    add_string(out, "ph", phase);
    add_string(out, "cat", category);
    text_signed(json_key(out, "pid"), track.pid);
    text_signed(json_key(out, "tid"), track.tid);
    add_thousandths(out, "ts", (uint64_t)time);
}

static void begin_arguments(struct buffer *out)
{
    buffer_add_string(out, ",\"args\":{");
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

/* "read data.bin", "12 x read data.bin" or "40 calls". */
static void add_label(struct buffer *out, uint64_t count, const char *name, const char *plural,
                      const char *subject)
{
    struct buffer label = {0};
    if (count > 1) {
        text_unsigned(&label, count);
        buffer_add_string(&label, name[0] ? " x " : " ");
    }
    buffer_add_string(&label, name[0] ? name : plural);
    if (subject[0])
        buffer_add_byte(&label, ' ');
    buffer_add_string(&label, subject);
    add_string(out, "name", buffer_string(&label));
    buffer_free(&label);
}

static void render_call(struct buffer *out, const struct timeline_item *item)
{
    const char *name = item->kind == ITEM_BLOCK      ? "block"
                       : item->call.id == CALL_COUNT ? ""
                                                     : call_name(item->call.id);
    if (item->kind == ITEM_REQUEST) {
        for (int end = 0; end < 2; end++) {
            buffer_add_string(out, end ? "}" : "");
            begin_event(out, end ? "e" : "b", "request", item->track,
                        end ? item->end : item->start);
            add_count(out, "id", item->call.request_id);
            add_label(out, item->count, name, "requests", last_part(text_of(item, 0)));
        }
    } else {
        begin_event(out, "X", item->count > 1 ? "merged" : "call", item->track, item->start);
        add_thousandths(out, "dur", (uint64_t)(item->end - item->start));
        add_label(out, item->count, name, "calls", last_part(text_of(item, 0)));
    }
    begin_arguments(out);
    add_string(out, "file", text_of(item, 0));
    if (item->count > 1) {
        add_count(out, "calls", item->count);
        add_count(out, "errors", item->call.errors);
        add_count(out, "bytes", item->call.bytes);
        add_thousandths(out, "busy_us", item->call.busy_time);
    } else if (item->kind == ITEM_BLOCK) {
        add_count(out, "number", (uint64_t)item->call.result);
    } else {
        add_string(out, "target", text_of(item, 1));
        add_if_known(out, "fd", item->call.fd);
        add_if_known(out, "offset", item->call.offset);
        add_if_known(out, "length", item->call.length);
        if (item->call.has_result)
            text_signed(json_key(out, "result"), item->call.result);
        add_string(out, "error", text_of(item, 2));
    }
    buffer_add_string(out, "}}");
}

/* Asynchronous slices get a track of their own, so a run of calls may cross their ends. */
static void render_function_span(struct buffer *out, const struct timeline_item *item)
{
    for (int end = 0; end < 2; end++) {
        begin_event(out, end ? "e" : "b", "function", item->track, end ? item->end : item->start);
        text_signed(json_key(out, "id"), item->track.tid);
        add_label(out, 1, text_of(item, 2), "probe", "");
        buffer_add_byte(out, '}');
    }
}

static void render_mark(struct buffer *out, const struct timeline_item *item)
{
    bool probe = item->kind == ITEM_PROBE;
    if (item->count == 1 && item->end > item->start)
        render_function_span(out, item);
    begin_event(out, "i", probe ? "probe" : "signal", item->track, item->end);
    add_string(out, "s", "t");
    add_label(out, item->count, text_of(item, 0), probe ? "probes" : "signals", "");
    begin_arguments(out);
    if (item->count > 1)
        add_count(out, "count", item->count);
    add_string(out, "captures", text_of(item, 1));
    buffer_add_string(out, "}}");
}

static void render_schedule(struct buffer *out, const struct timeline_item *item)
{
    begin_event(out, "X", "sched", schedule_track(item->track), item->start);
    add_thousandths(out, "dur", (uint64_t)(item->end - item->start));
    add_label(out, item->count, text_of(item, 0), "spells", "");
    begin_arguments(out);
    if (item->count > 1)
        add_thousandths(out, "running_us", item->call.busy_time);
    else
        add_if_known(out, "cpu", item->call.result);
    buffer_add_string(out, "}}");
}

static void render_disk_request(struct buffer *out, const struct timeline_item *item)
{
    for (int end = 0; end < 2; end++) {
        begin_event(out, end ? "e" : "b", "block", item->track, end ? item->end : item->start);
        add_count(out, "id", item->call.request_id);
        add_label(out, item->count, text_of(item, 1), "disk requests", last_part(text_of(item, 0)));
        if (!end) {
            begin_arguments(out);
            add_string(out, "device", text_of(item, 2));
            add_string(out, "file", text_of(item, 0));
            add_count(out, "bytes", item->call.bytes);
            add_thousandths(out, "latency_us", item->call.busy_time / item->count);
            add_if_known(out, "offset", item->count > 1 ? NOT_KNOWN : item->call.offset);
            add_if_known(out, "device_offset", item->count > 1 ? NOT_KNOWN : item->call.result);
            add_if_known(out, "errors", item->call.errors ? (int64_t)item->call.errors : NOT_KNOWN);
            buffer_add_byte(out, '}');
        }
        buffer_add_byte(out, '}');
    }
}

static void render_fault(struct buffer *out, const struct timeline_item *item)
{
    begin_event(out, "i", "fault", item->track, item->end);
    add_string(out, "s", "t");
    add_label(out, item->count, "fault", "", last_part(text_of(item, 0)));
    begin_arguments(out);
    add_string(out, "file", text_of(item, 0));
    add_string(out, "cause", text_of(item, 1));
    if (item->count == 1) {
        add_if_known(out, "offset", item->call.offset);
        buffer_format(json_key(out, "address"), "\"%#jx\"", (uintmax_t)item->call.result);
    }
    buffer_add_string(out, "}}");
}

static void render_sample(struct buffer *out, const struct timeline_item *item)
{
    for (size_t i = 0; i < SAMPLE_WORDS;) {
        const char *counter = sample_fields[i].counter;
        begin_event(out, "C", "", item->track, item->end);
        add_string(out, "name", counter);
        begin_arguments(out);
        for (; i < SAMPLE_WORDS && strcmp(sample_fields[i].counter, counter) == 0; i++) {
            if (sample_fields[i].is_time)
                add_thousandths(out, sample_fields[i].series, item->words[i] / 1000);
            else
                add_count(out, sample_fields[i].series, item->words[i]);
        }
        buffer_add_string(out, "}}");
    }
}

static void render_residency(struct buffer *out, const struct timeline_item *item)
{
    begin_event(out, "C", "", item->track, item->end);
    add_label(out, 1, "sampled bytes of", "", text_of(item, 0));
    begin_arguments(out);
    add_count(out, "resident", item->words[0]);
    buffer_add_string(out, "}}");
}

void item_render(struct buffer *out, const struct timeline_item *item)
{
    switch (item->kind) {
    case ITEM_CALL:
    case ITEM_REQUEST:
    case ITEM_BLOCK:
        render_call(out, item);
        break;
    case ITEM_SIGNAL:
    case ITEM_PROBE:
        render_mark(out, item);
        break;
    case ITEM_SCHEDULE:
        render_schedule(out, item);
        break;
    case ITEM_DISK:
        render_disk_request(out, item);
        break;
    case ITEM_FAULT:
        render_fault(out, item);
        break;
    case ITEM_SAMPLE:
        render_sample(out, item);
        break;
    case ITEM_RESIDENCY:
        render_residency(out, item);
        break;
    case ITEM_FIXED:
        buffer_add_string(out, text_of(item, 0));
        break;
    }
}

void render_track_name(struct buffer *out, const char *kind, struct track track, const char *name)
{
    begin_event(out, "M", "", track, 0);
    add_string(out, "name", kind);
    begin_arguments(out);
    add_string(out, "name", name);
    buffer_add_string(out, "}}");
}

void render_note(struct buffer *out, int64_t time, const char *text)
{
    begin_event(out, "i", "note", (struct track){0}, time);
    add_string(out, "s", "g");
    add_string(out, "name", text);
    buffer_add_byte(out, '}');
}

/* Viewers tie each end of an arrow to a slice, and a log may have none at that moment. */
static void render_arrow_end(struct buffer *out, const char *name, uint64_t id,
                             const struct arrow_end *end, bool head)
{
    begin_event(out, "X", "task", end->track, end->time);
    add_count(out, "dur", 0);
    add_label(out, 1, end->label, name, "");
    buffer_add_byte(out, '}');
    begin_event(out, head ? "f" : "s", "task", end->track, end->time);
    add_string(out, "name", name);
    add_count(out, "id", id);
    add_string(out, "bp", head ? "e" : "");
    buffer_add_byte(out, '}');
}

void render_arrow(struct buffer *out, const char *name, uint64_t id, const struct arrow_end *from,
                  const struct arrow_end *to)
{
    render_arrow_end(out, name, id, from, false);
    render_arrow_end(out, name, id, to, true);
}
