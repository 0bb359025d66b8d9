/*
 * A file with a header before each line may hold the output of several straces, in any mixture.
 * The first lines show the header's shapes and which of its words name a stream. Then the file is
 * dealt out without its headers, and each stream is read as a log of its own.
 */
#include <xxhash.h>

#include "stctrace/map.h"
#include "tracer/text/read/damage.h"
#include "tracer/text/read/header.h"
#include "tracer/text/read/log.h"
#include "tracer/text/read/reader.h"

enum { SAMPLE_BYTES = 1 << 20, SAMPLE_LINES = 4096, ENOUGH_PLAIN_LINES = 16, MAX_SHAPES = 32 };

struct known_shape {
    struct header_shape shape;
    size_t uses;
};

struct field_hashes {
    uint64_t of[MAX_HEADER_FIELDS];
};

struct dealer {
    struct input *input;
    struct known_shape shapes[MAX_SHAPES];
    size_t shape_count;
    ARRAY(struct field_hashes) sample;
    uint32_t counters; /* A bit for each field that names no stream, such as a line's number. */

    struct log_streams *streams;
    struct map by_key;
    struct part *current;
    size_t leading_lines; /* Before the first of any stream. */
    bool has_sections;
};

static const struct call_set no_calls;

static void hash_fields(const struct header_fields *fields, struct field_hashes *hashes)
{
    *hashes = (struct field_hashes){0};
    for (int i = 0; i < fields->count; i++)
        hashes->of[i] = XXH3_64bits(fields->words[i].at, span_size(fields->words[i]));
}

static uint64_t key_of(const struct dealer *dealer, struct field_hashes hashes)
{
    for (int i = 0; i < MAX_HEADER_FIELDS; i++)
        hashes.of[i] = dealer->counters >> i & 1 ? 0 : hashes.of[i];
    return XXH3_64bits(&hashes, sizeof hashes);
}

/* False if the line has nothing before strace's text that could be a header. */
static bool learn_shape(struct dealer *dealer, const struct line *line)
{
    struct header_shape shape;
    if (!line_is_understood(line) || other_tracer_of(line) ||
        !header_shape_of(line->text, line->lead_size, &shape))
        return false;
    size_t i = 0;
    while (i < dealer->shape_count && strcmp(dealer->shapes[i].shape.tokens, shape.tokens) != 0)
        i++;
    if (i == MAX_SHAPES)
        return false;
    struct known_shape *known = &dealer->shapes[i];
    if (i == dealer->shape_count)
        dealer->shapes[dealer->shape_count++].shape = shape;
    known->shape.spaced &= shape.spaced;
    known->uses++;
    return true;
}

static bool take_known_header(const struct dealer *dealer, struct span *text,
                              struct header_fields *fields)
{
    struct span header;
    for (size_t i = 0; i < dealer->shape_count; i++) {
        if (take_header(text, &dealer->shapes[i].shape, &header)) {
            header_fields_of(header, fields);
            return true;
        }
    }
    return false;
}

/* As head and tail print it above each of several files. */
static bool is_section_heading(struct span text, struct span *name)
{
    *name = text;
    return take(name, "==> ") && take_suffix(name, " <==");
}

/* Whether most of strace's lines have a header. It takes nothing from the input. */
static bool take_sample(struct dealer *dealer)
{
    size_t plain_lines = 0;
    struct span text, name;
    for (size_t at = 0; at < SAMPLE_BYTES && dealer->sample.count < SAMPLE_LINES &&
                        plain_lines < dealer->sample.count + ENOUGH_PLAIN_LINES &&
                        peek_text(dealer->input, &at, &text);) {
        if (!plain_lines && !dealer->sample.count && is_section_heading(text, &name))
            return dealer->has_sections = true;
        struct line line;
        line_parse(&line, text, &no_calls);
        if (!line_is_of_task(&line) || (line_is_call(&line) && line.ending == ENDING_NONE))
            continue;
        if (!line.lead_size || !learn_shape(dealer, &line)) {
            plain_lines++;
            continue;
        }
        struct header_fields fields;
        struct field_hashes hashes;
        header_fields_of(span_of(text.at, line.lead_size), &fields);
        hash_fields(&fields, &hashes);
        ARRAY_PUSH(dealer->sample, hashes);
    }
    return dealer->sample.count > plain_lines;
}

static bool keys_repeat(const struct dealer *dealer)
{
    enum { MANY_LINES = 32 };
    struct map keys = {0};
    size_t lines = dealer->sample.count;
    for (size_t i = 0; i < lines; i++)
        map_index(&keys, key_of(dealer, dealer->sample.items[i]));
    size_t repeats = lines - keys.count;
    map_free(&keys);
    return repeats > (lines < MANY_LINES ? 0 : lines / 4);
}

/* A stream has many lines. Until they show, the word that changes most often is a counter. */
static void find_counters(struct dealer *dealer)
{
    size_t changes[MAX_HEADER_FIELDS] = {0};
    const struct field_hashes *lines = dealer->sample.items;
    for (size_t i = 1; i < dealer->sample.count; i++)
        for (int field = 0; field < MAX_HEADER_FIELDS; field++)
            changes[field] += lines[i].of[field] != lines[i - 1].of[field];
    while (!keys_repeat(dealer)) {
        int most = 0;
        for (int field = 1; field < MAX_HEADER_FIELDS; field++)
            most = changes[field] >= changes[most] ? field : most;
        if (!changes[most])
            return;
        changes[most] = 0;
        dealer->counters |= 1U << most;
    }
}

static int compare_uses(const void *left, const void *right)
{
    const struct known_shape *a = left, *b = right;
    return a->uses != b->uses ? (a->uses < b->uses) - (a->uses > b->uses)
                              : strcmp(a->shape.tokens, b->shape.tokens);
}

static struct part *add_stream(struct dealer *dealer, const struct header_fields *fields,
                               uint64_t key)
{
    struct buffer label = {0}, name = {0};
    for (int i = 0; i < fields->count; i++)
        if (!(dealer->counters >> i & 1))
            buffer_format(&label, "%s%.*s", label.size ? " " : "", (int)span_size(fields->words[i]),
                          fields->words[i].at);
    buffer_format(&name, "%s (%s)", dealer->input->name, buffer_string(&label));
    struct part *part = parts_add(&dealer->streams->parts, name.bytes);
    bool is_file_name =
        !strchr(label.bytes, ' ') && label.bytes[strspn(label.bytes, "0123456789.")];
    ARRAY_PUSH(
        dealer->streams->files,
        (struct log_file){.part = part, .tid = is_file_name ? log_name_tid(label.bytes, NULL) : 0});
    map_put(&dealer->by_key, key, part);
    buffer_free(&label);
    buffer_free(&name);
    return part;
}

static bool is_straces(struct span text)
{
    struct line line;
    line_parse(&line, text, &no_calls);
    return line_is_call(&line) ? line.call != CALL_UNKNOWN
                               : line_is_of_task(&line) || line.kind == LINE_ATTACHED;
}

/* Only a line of strace's begins a stream. Any other stays with the line before it. */
static void choose_stream(struct dealer *dealer, const struct header_fields *fields,
                          struct span text)
{
    struct field_hashes hashes;
    hash_fields(fields, &hashes);
    uint64_t key = key_of(dealer, hashes);
    struct part *part = map_get(&dealer->by_key, key);
    if (part || is_straces(text))
        dealer->current = part ? part : add_stream(dealer, fields, key);
}

static bool take_any_header(struct dealer *dealer, struct span *text, struct header_fields *fields)
{
    if (take_known_header(dealer, text, fields))
        return true;
    struct line line;
    line_parse(&line, *text, &no_calls);
    return line_is_of_task(&line) && learn_shape(dealer, &line) &&
           take_known_header(dealer, text, fields);
}

static bool deal(struct dealer *dealer, struct failure *failure)
{
    struct buffer section = {0};
    for (struct span text, name; !failed(failure) && next_text(dealer->input, &text);) {
        struct header_fields fields = {.count = 1};
        if (!dealer->has_sections) {
            if (take_any_header(dealer, &text, &fields))
                choose_stream(dealer, &fields, text);
        } else if (is_section_heading(text, &name)) {
            section.size = 0;
            buffer_add(&section, name.at, span_size(name));
            continue;
        } else {
            fields.words[0] = span_of(buffer_string(&section), section.size);
            choose_stream(dealer, &fields, text);
        }
        dealer->leading_lines += !dealer->current;
        /* What they said is of no use, but they are counted and numbered. */
        for (; dealer->current && dealer->leading_lines; dealer->leading_lines--)
            part_add_line(dealer->current, "?", 1, failure);
        if (dealer->current)
            part_add_line(dealer->current, text.at, span_size(text), failure);
    }
    buffer_free(&section);
    failure_forward(failure, &dealer->input->failure);
    if (!dealer->current)
        return FAIL(failure, "%s is no strace log", dealer->input->name);
    dealer->current->damaged = dealer->input->damaged;
    if (dealer->by_key.count == 1) {
        free(dealer->current->name);
        dealer->current->name = copy_string(dealer->input->name);
    }
    return !failed(failure);
}

bool log_find_streams(struct input *input, struct log_streams *streams, struct failure *failure)
{
    struct dealer dealer = {.input = input, .streams = streams};
    input_expect_text(input);
    if (take_sample(&dealer)) {
        find_counters(&dealer);
        qsort(dealer.shapes, dealer.shape_count, sizeof *dealer.shapes, compare_uses);
        deal(&dealer, failure);
    }
    free(dealer.sample.items);
    map_free(&dealer.by_key);
    return !failed(failure);
}

void log_streams_free(struct log_streams *streams)
{
    parts_free(&streams->parts);
    free(streams->files.items);
}
