#include "tracer/text/read/decode.h"

#include <sched.h>
#include <signal.h>

#include "tracer/abi/contents.h"
#include "tracer/abi/formats/constants.h"
#include "tracer/text/read/damage.h"
#include "tracer/text/read/value.h"

enum { MMAP2_UNIT = 4096 };

struct attachment *attach_unescaped(struct event_builder *builder, enum attachment_type type,
                                    int slot, struct span text)
{
    return builder_commit(builder, type, slot,
                          span_unescape(text, builder_room(builder, span_size(text))));
}

static struct span argument_value(const struct line *line, int slot)
{
    struct span text = line->arguments[slot].text;
    take_label(&text);
    return text;
}

static bool attach_quoted(struct call_decoder *decoder, int slot, struct span value)
{
    struct span inside;
    bool truncated;
    if (!read_quoted(value, &inside, &truncated))
        return false;
    attach_unescaped(&decoder->builder, ATTACH_STRING, slot, inside)->flags =
        truncated ? ATTACHMENT_TRUNCATED : 0;
    decoder->dialect.deleted_is_outside |= span_ends(inside, " (deleted)");
    return true;
}

static uint64_t fit_to_kind(struct dialect *dialect, enum argument_kind kind, uint64_t value)
{
    switch (kind) {
    case ARG_INT:
    case ARG_FD:
    case ARG_DIRFD:
        return (uint64_t)(int32_t)value;
    case ARG_UINT:
        return (uint32_t)value;
    case ARG_PAGES:
        dialect->mmap_in_pages |= value % MMAP2_UNIT != 0;
        return dialect->mmap_in_pages ? value * MMAP2_UNIT : value;
    default:
        return value;
    }
}

static void set_argument(struct event *event, int slot, uint64_t value)
{
    event->args[slot] = value;
    event->flags |= KNOWN_ARGUMENT(slot);
}

/* Most arguments are a count or a descriptor, and need none of read_value(). */
static inline bool is_plain_number(struct span text, uint64_t *value)
{
    if (span_starts(text, "0") && span_size(text) > 1)
        return false;
    return take_decimal(&text, value) && (span_is_empty(text) || span_starts(text, "</"));
}

static bool decode_argument(struct call_decoder *decoder, const struct argument *argument, int slot,
                            const struct item *item)
{
    struct span text = {item->text.at, item->text.end};
    take_label(&text);
    char first = span_first(text);
    uint64_t value;
    if (first == '"') {
        if (argument->kind == ARG_PATH || argument->role == ROLE_PATH ||
            argument->role == ROLE_PATH2)
            attach_quoted(decoder, slot, text);
    } else if (first == '[' || first == '{') {
        attach_structure(decoder, argument->role, slot, text);
    } else if (is_plain_number(text, &value) || read_value(text, &value)) {
        set_argument(&decoder->builder.event, slot,
                     fit_to_kind(&decoder->dialect, argument->kind, value));
    } else {
        return argument_is_understood(text);
    }
    return true;
}

bool read_clone_flags(enum call_id call, struct span arguments, uint64_t *flags)
{
    if (call == CALL_fork || call == CALL_vfork) {
        *flags = call == CALL_fork ? SIGCHLD : CLONE_VM | CLONE_VFORK | SIGCHLD;
        return true;
    }
    /* With -e raw, clone's flags come first and have no name. */
    return (take_through(&arguments, "flags=") || call == CALL_clone) &&
           read_value(arguments, flags);
}

/* strace names clone's arguments, leaves some out, and has an order of its own. */
static void decode_clone(struct event *event, const struct line *line)
{
    int slot = event_slot(event, ROLE_FLAGS);
    uint64_t flags;
    if (slot >= 0 && read_clone_flags(line->call, line->body, &flags))
        set_argument(event, slot, flags);
}

/* The <...> after a pid, as in kill(412<cat>, ...), is no descriptor's name. */
static bool names_descriptor(const struct line *line, int slot)
{
    const struct syscall *row = syscall_row(line->call);
    if (span_is_empty(line->arguments[slot].decoration) || slot >= row->argument_count)
        return false;
    return row->arguments[slot].kind == ARG_FD || row->arguments[slot].kind == ARG_DIRFD;
}

bool read_call_arguments(struct call_decoder *decoder, const struct line *line)
{
    const struct syscall *row = syscall_row(line->call);
    struct event *event = &decoder->builder.event;
    if (line->call == CALL_clone) {
        decode_clone(event, line);
        return true;
    }
    bool understood = true;
    bool has_gaps = line->argument_count < row->argument_count && row->operation == OP_NONE;
    for (int slot = 0, i = 0; slot < row->argument_count && i < line->argument_count; slot++) {
        if (has_gaps && !argument_is_listed(event, slot))
            continue;
        const struct item *item = &line->arguments[i];
        understood &= decode_argument(decoder, &row->arguments[slot], slot, item);
        if (names_descriptor(line, i))
            attach_descriptor_name(decoder, item->decoration, slot, 0);
        /* -e raw shows both registers of a split offset. */
        bool doubled = row->arguments[slot].kind == ARG_SPLIT_INT64 &&
                       line->argument_count > row->argument_count;
        i += doubled ? 2 : 1;
    }
    return understood || row->operation == OP_NONE;
}

static void attach_text(struct event_builder *builder, int slot, struct span text, struct span gap)
{
    char *start = builder_room(builder, span_size(text));
    char *end = mempcpy(start, text.at, (size_t)(gap.at - text.at));
    end = mempcpy(end, gap.end, (size_t)(text.end - gap.end));
    builder_commit(builder, ATTACH_TEXT, slot, (size_t)(end - start));
}

void attach_argument_texts(struct call_decoder *decoder, const struct line *line)
{

    for (int slot = 0; slot < line->argument_count; slot++) {
        const struct item *item = &line->arguments[slot];
        struct span text = item->text;
        attach_text(&decoder->builder, slot, text,
                    names_descriptor(line, slot) ? item->decoration : span_of(text.at, 0));
    }
    if (line->call == CALL_UNKNOWN)
        attach_text(&decoder->builder, SLOT_SUBJECT, line->name, span_of(line->name.at, 0));
}

void attach_program(struct call_decoder *decoder, const struct line *line)
{
    const int8_t *slots = syscall_row(line->call)->slot_of_role;
    if (slots[ROLE_PATH] >= 0 && slots[ROLE_PATH] < line->argument_count)
        attach_quoted(decoder, SLOT_EXECUTABLE, argument_value(line, slots[ROLE_PATH]));
    if (slots[ROLE_ARGV] < 0 || slots[ROLE_ARGV] >= line->argument_count)
        return;
    struct span list = list_inside(argument_value(line, slots[ROLE_ARGV])), word;
    char *start = builder_room(&decoder->builder, span_size(list)), *end = start;
    bool truncated = false, cut;
    for (struct item item; take_element(&list, &item); truncated |= cut) {
        if (!read_quoted(item.text, &word, &cut)) {
            cut = true;
        } else if (!cut || !span_is_empty(word)) {
            end += span_unescape(word, end);
            *end++ = '\0';
        }
    }
    if (end > start) {
        builder_commit(&decoder->builder, ATTACH_STRING, SLOT_COMMAND, (size_t)(end - start - 1))
            ->flags = truncated ? ATTACHMENT_TRUNCATED : 0;
    } else if (slots[ROLE_PATH] >= 0) { /* -s0 leaves nothing of the words. */
        attach_quoted(decoder, SLOT_COMMAND, argument_value(line, slots[ROLE_PATH]));
    }
}

static void take_duration(struct span *text, struct event *event)
{
    if (!span_ends(*text, ">"))
        return;
    const char *at = text->end - 1;
    while (at > text->at && (is_digit(at[-1]) || at[-1] == '.'))
        at--;
    struct span before = {text->at, at};
    if (take_suffix(&before, " <") &&
        take_seconds(&(struct span){at, text->end}, &event->duration)) {
        event->flags |= KNOWN_DURATION;
        *text = before;
    }
}

/* "ENOENT (...)", "(errno 600)" or "ERRNO_600". Returns 0 if the text names no error. */
static int64_t read_error(struct span text)
{
    take_blanks(&text);
    struct span name = take_word(&text), digits = name;
    uint64_t number = 0;
    bool numbered = take(&digits, "ERRNO_")
                        ? take_decimal(&digits, &number)
                        : take_through(&text, "(errno ") && take_decimal(&text, &number);
    if (!numbered && span_first(name) != 'E')
        return 0;
    if (!numbered)
        constant_by_name(name.at, span_size(name), &number);
    return number >= 1 && number <= MAX_ERRNO ? (int64_t)number : MAX_ERRNO;
}

static bool returns_descriptor(const struct line *line, struct span decoration)
{
    enum result_kind kind = syscall_row(line->call)->result;
    return kind == RESULT_FD || (kind != RESULT_PID && (span_starts(decoration, "</") ||
                                                        line_operation(line) == OP_FCNTL));
}

bool read_call_result(struct call_decoder *decoder, const struct line *line, bool with_text)
{
    struct event *event = &decoder->builder.event;
    struct span text = line->result;
    take_duration(&text, event);
    struct span rest = text, decoration = span_of(text.at, 0);
    uint64_t value = UINT64_MAX;
    bool unknown = take(&rest, "?");
    bool is_decimal = span_first(rest) > '0';
    if ((!unknown && !(is_decimal ? take_decimal(&rest, &value) : take_number(&rest, &value))) ||
        (!span_is_empty(rest) && !result_tail_is_understood(rest)))
        return false;
    int64_t error = value == UINT64_MAX || value == UINT32_MAX ? read_error(rest) : 0;
    enum operation operation = line_operation(line);
    /* The kernel moves less than 2 GiB in one call. */
    if ((operation == OP_READ || operation == OP_WRITE) && !unknown && !error &&
        value > INT32_MAX && !result_is_error((int64_t)value))
        return false;
    if (error || !unknown) {
        event->result = error ? -error : (int64_t)value;
        event->flags |= KNOWN_RESULT;
    }
    if (span_first(rest) == '<' && returns_descriptor(line, rest)) {
        decoration = decoration_at(rest);
        attach_descriptor_name(decoder, decoration, SLOT_RESULT, 0);
    }
    if (with_text)
        attach_text(&decoder->builder, SLOT_RESULT, text, decoration);
    return true;
}
