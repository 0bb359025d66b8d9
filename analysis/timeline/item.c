#include "analysis/timeline/item.h"

#include "analysis/report/text.h"
#include "analysis/timeline/observer.h"

static const char *text_of(const struct item *item, int index)
{
    return item->texts[index] ? item->texts[index] : "";
}

void item_merge(struct item *run, const struct item *next)
{
    if (next->start < run->start)
        run->start = next->start;
    if (next->end > run->end)
        run->end = next->end;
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

static bool needs_escape(char byte)
{
    return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
}

static void add_text(struct buffer *out, const char *text)
{
    size_t plain = 0;
    while (!needs_escape(text[plain]))
        plain++;
    buffer_add(out, text, plain);
    if (!text[plain])
        return;
    struct buffer valid = {0};
    text_escape(&valid, text + plain, TEXT_KEEP_LINES);
    for (size_t i = 0; i < valid.size; i++) {
        static const char special[] = "\"\\\n\r\t", spelled[] = "\"\\nrt";
        const char *found = strchr(special, valid.bytes[i]);
        if (found)
            buffer_add_byte(out, '\\');
        buffer_add(out, found ? &spelled[found - special] : &valid.bytes[i], 1);
    }
    buffer_free(&valid);
}

void render_string(struct buffer *out, const char *text)
{
    buffer_add_byte(out, '"');
    add_text(out, text);
    buffer_add_byte(out, '"');
}

/* printf would take most of the timeline's time. */
static void add_digits(struct buffer *out, uint64_t number, size_t at_least)
{
    char digits[20];
    size_t count = 0;
    for (; number || count < at_least; number /= 10)
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    buffer_add(out, digits + sizeof digits - count, count);
}

static void add_key(struct buffer *out, const char *key)
{
    buffer_add_string(out, out->bytes[out->size - 1] == '{' ? "\"" : ",\"");
    buffer_add_string(out, key);
    buffer_add_string(out, "\":");
}

/* Many parsers refuse what is not an int64_t, and the sums of a damaged log can be anything. */
static void add_count(struct buffer *out, const char *key, uint64_t number)
{
    add_key(out, key);
    add_digits(out, number < INT64_MAX ? number : INT64_MAX, 1);
}

static void add_signed(struct buffer *out, const char *key, int64_t number)
{
    add_key(out, key);
    if (number < 0)
        buffer_add_byte(out, '-');
    add_digits(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 1);
}

static void add_if_known(struct buffer *out, const char *key, int64_t number)
{
    if (number != NOT_KNOWN)
        add_signed(out, key, number);
}

static void add_thousandths(struct buffer *out, const char *key, uint64_t thousandths)
{
    add_count(out, key, thousandths / 1000);
    if (thousandths % 1000) {
        buffer_add_byte(out, '.');
        add_digits(out, thousandths % 1000, 3);
    }
}

static void add_string(struct buffer *out, const char *key, const char *text)
{
    if (!text[0])
        return;
    add_key(out, key);
    render_string(out, text);
}

static void begin_event(struct buffer *out, const char *phase, const char *category,
                        struct track track, int64_t time)
{
    buffer_add_string(out, ",\n{");
    add_string(out, "ph", phase);
    add_string(out, "cat", category);
    add_signed(out, "pid", track.pid);
    add_signed(out, "tid", track.tid);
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
    buffer_add_string(out, ",\"name\":\"");
    if (count > 1) {
        add_digits(out, count, 1);
        buffer_add_string(out, name[0] ? " x " : " ");
    }
    add_text(out, name[0] ? name : plural);
    if (subject[0])
        buffer_add_byte(out, ' ');
    add_text(out, subject);
    buffer_add_byte(out, '"');
}

static void render_call(struct buffer *out, const struct item *item)
{
    const char *name = item->kind == ITEM_BLOCK      ? "block"
                       : item->call.id == CALL_COUNT ? ""
                                                     : call_name(item->call.id);
    begin_event(out, "X", item->count > 1 ? "merged" : "call", item->track, item->start);
    add_thousandths(out, "dur", (uint64_t)(item->end - item->start));
    add_label(out, item->count, name, "calls", last_part(text_of(item, 0)));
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
            add_signed(out, "result", item->call.result);
        add_string(out, "error", text_of(item, 2));
    }
    buffer_add_string(out, "}}");
}

/* Asynchronous slices get a track of their own, so a run of calls may cross their ends. */
static void render_function_span(struct buffer *out, const struct item *item)
{
    const char *label = text_of(item, 0), *suffix = strrchr(label, '%');
    char *name = must_exist(strndup(label, suffix ? (size_t)(suffix - label) : strlen(label)));
    for (int end = 0; end < 2; end++) {
        begin_event(out, end ? "e" : "b", "function", item->track, end ? item->end : item->start);
        add_signed(out, "id", item->track.tid);
        add_label(out, 1, name, "probe", "");
        buffer_add_byte(out, '}');
    }
    free(name);
}

static void render_mark(struct buffer *out, const struct item *item)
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

static void render_sample(struct buffer *out, const struct item *item)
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

static void render_residency(struct buffer *out, const struct item *item)
{
    begin_event(out, "C", "", item->track, item->end);
    add_label(out, 1, "sampled bytes of", "", text_of(item, 0));
    begin_arguments(out);
    add_count(out, "resident", item->words[0]);
    buffer_add_string(out, "}}");
}

void item_render(struct buffer *out, const struct item *item)
{
    switch (item->kind) {
    case ITEM_CALL:
    case ITEM_BLOCK:
        render_call(out, item);
        break;
    case ITEM_SIGNAL:
    case ITEM_PROBE:
        render_mark(out, item);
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
