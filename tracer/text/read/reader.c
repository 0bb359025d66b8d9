#include "tracer/text/read/reader.h"

#include <inttypes.h>

#include "stctrace/clock.h"
#include "tracer/text/read/damage.h"
#include "tracer/text/read/output.h"
#include "tracer/text/read/value.h"

#define DAY (86400 * SECOND)

/* The first line of -r has the time 0. A board with no clock counts from 1970 instead. */
#define LONGEST_FIRST_INTERVAL (1000 * SECOND)

enum { ESCAPE = 033, MAX_JOIN_ATTEMPTS = 16, RESULT_REACH = 100, NARROWEST_TERMINAL = 40 };
enum { CALLS_TO_EARN_TRUST = 200 };

/* Pads with returns, so that the line reads the same if it is put back. */
static __attribute__((noinline)) size_t remove_colours(char *text, size_t size)
{
    char *out = text;
    for (const char *at = text, *end = text + size; at < end; at++) {
        if (*at != ESCAPE) {
            *out++ = *at;
        } else if (at + 1 < end && at[1] == '[') {
            at += 2;
            while (at < end - 1 && *at < '@')
                at++;
        }
    }
    memset(out, '\r', size - (size_t)(out - text));
    return (size_t)(out - text);
}

static inline bool as_text(char *bytes, size_t size, struct span *text)
{
    if (bytes)
        *text = span_of(bytes, memchr(bytes, ESCAPE, size) ? remove_colours(bytes, size) : size);
    return bytes != NULL;
}

bool next_text(struct input *input, struct span *text)
{
    size_t size = 0;
    char *bytes = input_line(input, &size);
    return as_text(bytes, size, text);
}

bool peek_text(struct input *input, size_t *offset, struct span *text)
{
    size_t size = 0;
    char *bytes = input_peek_line(input, offset, &size);
    return as_text(bytes, size, text);
}

static void put_back(struct input *input, struct span text)
{
    input->next -= input->next - text.at;
    input->line_number--;
}

static struct span joined_text(struct line_reader *reader)
{
    return span_of(buffer_string(&reader->joined), reader->joined.size);
}

/* Source code has a bracket after the count, where a log has the output. */
static bool begins_logged_write(const struct line *line)
{
    struct span rest = line->body;
    struct item item;
    uint64_t count;
    return line->call == CALL_write && line->name.at == line->text.at && take_item(&rest, &item) &&
           take(&rest, ", ") && take_item(&rest, &item) && take(&rest, ", ") &&
           take_decimal(&rest, &count) && !span_starts(rest, ");");
}

/* A program that prints source code has lines such as "    close(fd);". */
static bool starts_afresh(struct span text, bool inside_write)
{
    struct line line;
    line_parse(&line, text, &(struct call_set){0});
    if (!line_is_call(&line))
        return line_is_of_task(&line);
    bool prefixed = line.prefix.tid || line.prefix.flags, known = line.call != CALL_UNKNOWN;
    if (line.ending != ENDING_NONE)
        return known || prefixed;
    return known &&
           (prefixed || begins_logged_write(&line) || !(inside_write || span_ends(text, ";")));
}

/* Leaves out what is not the call's: a notice, a mail's quoting, a manual's line break. */
static void add_piece(struct line_reader *reader, struct span piece)
{
    const char *notice = trailing_notice(piece);
    if (notice)
        piece.end = notice;
    if (reader->joined.size && reader->joined.bytes[0] == '>')
        while (take(&piece, "> ") || take(&piece, ">"))
            continue;
    if (span_starts(piece, "strace: "))
        return;
    take_suffix(&piece, " \\");
    buffer_add(&reader->joined, piece.at, span_size(piece));
}

/* Adds the next line to the joined text, if it is no line of its own. */
static bool take_piece(struct line_reader *reader, const struct line *line, struct span *piece)
{
    enum operation operation = line_operation(line);
    if (!next_text(reader->input, piece))
        return false;
    if (reader->joined.size + span_size(*piece) > MAX_LINE_SIZE ||
        starts_afresh(*piece, line->ending == ENDING_NONE &&
                                  (operation == OP_WRITE || operation == OP_COPY))) {
        put_back(reader->input, *piece);
        return false;
    }
    add_piece(reader, *piece);
    return true;
}

static bool may_be_whole(struct span text, size_t piece_size)
{
    if (span_size(text) > piece_size + RESULT_REACH)
        text.at = text.end - piece_size - RESULT_REACH;
    return span_ends(span_trimmed(text), "...>") || last_result_bracket(text);
}

static bool is_broken(const struct line *line)
{
    return line_is_call(line) && (line->ending == ENDING_NONE || line->ending == ENDING_DOUBTFUL);
}

/* A call that looks whole but fills the terminal's width may have lost the end of its result. */
static void finish_wrapped(struct line_reader *reader, struct line *line, struct span piece)
{
    while (reader->wrap_width && span_size(piece) == reader->wrap_width &&
           take_piece(reader, line, &piece))
        continue;
    line_parse(line, joined_text(reader), reader->wanted);
}

/* The line is the joined text, and `part` lies within it. */
static void cut_out(struct line_reader *reader, struct line *line, struct span part)
{
    char *start = reader->joined.bytes + (part.at - reader->joined.bytes);
    memmove(start, part.end, (size_t)(joined_text(reader).end - part.end));
    reader->joined.size -= span_size(part);
    line_parse(line, joined_text(reader), reader->wanted);
}

/* A terminal wraps a long line, and a notice or the program's output can land inside a call. */
static void rejoin(struct line_reader *reader, struct line *line)
{
    struct span piece = line->text;
    reader->joined.size = 0;
    add_piece(reader, piece);
    size_t width = span_size(piece), best_size = reader->joined.size;
    bool may_be_wrapped =
        best_size == width && width >= NARROWEST_TERMINAL && line_operation(line) != OP_WRITE;
    for (int attempts = 0;
         is_broken(line) && attempts < MAX_JOIN_ATTEMPTS && take_piece(reader, line, &piece);) {
        if (!may_be_whole(joined_text(reader), span_size(piece)))
            continue;
        attempts++;
        line_parse(line, joined_text(reader), reader->wanted);
        const char *echo = find_echo(line, piece);
        if (echo && echo + span_size(piece) <= line->text.end) {
            cut_out(reader, line, (struct span){echo, line->text.end - span_size(piece)});
            may_be_wrapped = false;
        }
        if (last_result_bracket(piece))
            best_size = reader->joined.size;
    }
    if (is_broken(line)) {
        reader->joined.size = best_size;
        line_parse(line, joined_text(reader), reader->wanted);
        return;
    }
    if (may_be_wrapped && !span_starts(piece, ")") && !span_starts(piece, " <"))
        reader->wrap_width = width;
    finish_wrapped(reader, line, piece);
}

/* Reading on may move the input's bytes. The line has to be parsed again from the copy. */
static void keep_text(struct line_reader *reader, const struct line *line)
{
    if (line->text.at != reader->joined.bytes) {
        reader->joined.size = 0;
        buffer_add(&reader->joined, line->text.at, span_size(line->text));
    }
}

static bool remove_exact_output(struct line_reader *reader, struct line *line)
{
    struct exact_output output;
    if (!find_exact_output(line, reader->input, &output))
        return false;
    struct span rest;
    if (!output.ends_in_line) {
        input_skip(reader->input, output.ahead);
        if (next_text(reader->input, &rest))
            buffer_add(&reader->joined, rest.at, span_size(rest));
    }
    const char *text = joined_text(reader).at;
    cut_out(reader, line, (struct span){text + output.start, text + output.end});
    return true;
}

static __attribute__((noinline)) void remove_output(struct line_reader *reader, struct line *line)
{
    keep_text(reader, line);
    line_move(line, joined_text(reader).at);
    if (remove_exact_output(reader, line))
        return;
    if (is_broken(line) || span_size(line->text) == reader->wrap_width) {
        struct buffer first = reader->joined; /* rejoin() starts the joined text afresh. */
        reader->joined = (struct buffer){0};
        rejoin(reader, line);
        buffer_free(&first);
    }

    struct span output = find_likely_output(line, reader->input->line_number - line->number);
    if (!span_is_empty(output))
        cut_out(reader, line, output);
}

static bool prefix_follows(const struct input *input)
{
    struct span next = span_of(input->next, input_available(input));
    uint64_t number;
    return span_starts(next, "[pid ") ||
           (take_decimal(&next, &number) && strchr(" <:.", span_first(next)));
}

/* With -z or -Z, strace can put a call's second half right below its first, with no heading. */
static void join_bare_half(struct line_reader *reader, struct line *line)
{
    size_t first_half = (size_t)(line->body.end - line->text.at);
    keep_text(reader, line);
    struct span piece;
    if (next_text(reader->input, &piece)) {
        if (last_result_bracket(piece) && !starts_afresh(piece, false)) {
            struct buffer whole = {0};
            buffer_add(&whole, reader->joined.bytes, first_half);
            buffer_add(&whole, piece.at, span_size(piece));
            line_parse(line, span_of(whole.bytes, whole.size), reader->wanted);
            bool joined = line->ending == ENDING_RESULT;
            buffer_free(joined ? &reader->joined : &whole);
            if (joined) {
                reader->joined = whole;
                return;
            }
        }
        put_back(reader->input, piece);
    }
    line_parse(line, joined_text(reader), reader->wanted);
}

static bool frame_follows(const struct input *input)
{
    return span_starts(span_of(input->next, input_available(input)), " > ");
}

static void gather_frames(struct line_reader *reader, struct line *line)
{
    size_t size = span_size(line->text);
    keep_text(reader, line);
    struct span frame;
    while (frame_follows(reader->input) && reader->joined.size < MAX_LINE_SIZE &&
           next_text(reader->input, &frame)) {
        buffer_add_byte(&reader->joined, '\n');
        buffer_add(&reader->joined, frame.at, span_size(frame));
    }
    struct span all = joined_text(reader);
    line_parse(line, span_of(all.at, size), reader->wanted);
    line->text = all;
    line->frames = (struct span){all.at + size, all.end};
}

int64_t nearest_time_of_day(int64_t time_of_day, int64_t clock)
{
    int64_t time = clock - clock % DAY + time_of_day;
    if (time < clock - DAY / 2 && time < MAX_SECONDS * SECOND)
        return time + DAY;
    /* Only a line that is a little late belongs to the day before; a program may sleep long. */
    return time > clock + DAY - DAY / 24 && time >= DAY ? time - DAY : time;
}

static void learn_time_base(struct line_reader *reader, const struct line *line)
{
    const struct prefix *prefix = &line->prefix;
    reader->time_base = prefix->time_base;
    if (prefix->time_base != TIME_RELATIVE)
        return;
    if (prefix->time > LONGEST_FIRST_INTERVAL)
        reader->time_base = TIME_EPOCH;
    else
        reader->whole_seconds = !span_find_byte((struct span){line->text.at, line->name.at}, '.');
}

static void complete_time(struct line_reader *reader, struct line *line)
{
    struct prefix *prefix = &line->prefix;
    if (!(prefix->flags & KNOWN_TIME)) {
        if (!reader->whole_seconds || !is_blank(*line->text.at))
            return;
        prefix->flags |= KNOWN_TIME;
        prefix->time_base = TIME_RELATIVE;
        prefix->time = prefix->tid * SECOND;
        prefix->tid = 0;
    }
    if (reader->time_base == TIME_NONE)
        learn_time_base(reader, line);
    if (reader->time_base == TIME_EPOCH && prefix->time_base == TIME_RELATIVE)
        prefix->time_base = TIME_EPOCH;
    if (prefix->time_base == TIME_OF_DAY && reader->has_clock)
        prefix->time = nearest_time_of_day(prefix->time, reader->clock);
    else if (prefix->time_base == TIME_RELATIVE)
        prefix->time += reader->clock;
    if (prefix->time_base != reader->time_base || prefix->time > MAX_SECONDS * SECOND) {
        prefix->flags &= ~(uint32_t)KNOWN_TIME;
        prefix->time = 0;
        return;
    }
    reader->clock = prefix->time;
    reader->has_clock = true;
}

/* Output lands inside the call that writes it. Elsewhere, a doubtful line is a damaged one. */
static bool is_credible(const struct line *line)
{
    enum operation operation = line_operation(line);
    return line->ending == ENDING_DOUBTFUL &&
           (operation == OP_WRITE || operation == OP_COPY || operation == OP_NONE ||
            operation == OP_IOCTL) &&
           !damage_of(line->text);
}

bool line_reader_next(struct line_reader *reader, struct line *line)
{
    struct input *input = reader->input;
    struct span text;
    if (failed(&input->failure) || !next_text(input, &text))
        return false;
    line->file = input->name;
    line->number = input->line_number;
    line_parse(line, text, reader->wanted);
    if (line->kind == LINE_CALL && may_hold_output(line))
        remove_output(reader, line);
    else if (is_broken(line) || (span_size(text) == reader->wrap_width && line_is_of_task(line)))
        rejoin(reader, line);
    if (line->kind == LINE_CALL && line->ending == ENDING_UNFINISHED && !prefix_follows(input))
        join_bare_half(reader, line);
    if (line->ending == ENDING_TOO_DEEP)
        return FAIL(&input->failure, "%s: line %" PRIu64 " nests more than %d brackets deep",
                    input->name, line->number, MAX_NESTING);
    if (line->kind == LINE_FOREIGN && is_damaged_call(line->text))
        line->kind = LINE_UNREADABLE;
    if (!line_is_of_task(line))
        return true;
    if (frame_follows(input))
        gather_frames(reader, line);
    complete_time(reader, line);
    if (is_broken(line) && !is_credible(line))
        line->kind = LINE_UNREADABLE;
    if (reader->sound_calls < CALLS_TO_EARN_TRUST && line->kind == LINE_CALL) {
        bool sound = line_is_understood(line);
        reader->sound_calls = sound ? reader->sound_calls + 1 : 0;
        line->kind = sound ? LINE_CALL : LINE_UNREADABLE;
    }
    return true;
}

void line_reader_close(struct line_reader *reader)
{
    input_close(reader->input);
    reader->input = NULL;
    buffer_free(&reader->joined);
}
