/*
 * strace's notation. A call that is still in progress leaves its line open; whatever is written
 * next ends that line with "<unfinished ...>", unless it is the rest of the same call.
 */
#include <ctype.h>
#include <sys/wait.h>

#include "stctrace/clock.h"
#include "tracer/text/write/explain.h"
#include "tracer/text/write/state.h"
#include "tracer/text/write/tokens.h"

#define COLOUR_NAME "\033[1;33m"
#define COLOUR_STRING "\033[32m"
#define COLOUR_CONSTANT "\033[36m"
#define COLOUR_DESCRIPTOR "\033[35m"
#define COLOUR_ERROR "\033[1;31m"
#define COLOUR_ASIDE "\033[2m"
#define COLOUR_END "\033[0m"

enum { DAY = 24 * 60 * 60 };

/* Everything goes through these, which count the columns that the text takes. */
static void add(struct listed_task *task, const char *text, size_t size)
{
    buffer_add(&task->stream->pending, text, size);
    task->column += size;
}

static void add_string(struct listed_task *task, const char *text)
{
    add(task, text, strlen(text));
}

static void add_in(const struct listing *listing, struct listed_task *task, const char *colour,
                   const char *text, size_t size)
{
    bool coloured = listing->coloured && colour;
    if (coloured)
        buffer_add_string(&task->stream->pending, colour);
    add(task, text, size);
    if (coloured)
        buffer_add_string(&task->stream->pending, COLOUR_END);
}

static const char *colour_of(struct token token)
{
    static const char *const colours[TOKEN_OTHER + 1] = {[TOKEN_STRING] = COLOUR_STRING,
                                                         [TOKEN_NAME] = COLOUR_DESCRIPTOR,
                                                         [TOKEN_COMMENT] = COLOUR_ASIDE};
    return token.kind == TOKEN_WORD && isupper((unsigned char)*token.text.at) ? COLOUR_CONSTANT
                                                                              : colours[token.kind];
}

/* Part of the scratch text. */
static void add_values(const struct listing *listing, struct listed_task *task, size_t start,
                       size_t end)
{
    if (start >= end)
        return;
    struct span text = {listing->text.bytes + start, listing->text.bytes + end};
    if (!listing->coloured) {
        add(task, text.at, span_size(text));
        return;
    }
    while (text.at < text.end) {
        struct token token = next_token(&text);
        add_in(listing, task, colour_of(token), token.text.at, span_size(token.text));
    }
}

static struct buffer *scratch(struct listing *listing)
{
    listing->text.size = 0;
    return &listing->text;
}

static void add_scratch(struct listing *listing, struct listed_task *task, const char *colour)
{
    add_in(listing, task, colour, listing->text.bytes, listing->text.size);
}

static void end_line(struct listed_task *task)
{
    buffer_add_byte(&task->stream->pending, '\n');
}

void close_line(struct listing *listing, struct listed_task *task, const char *ending)
{
    if (!task || !task->line_open)
        return;
    add_string(task, ending);
    end_line(task);
    task->line_open = false;
    listing->open_line = NULL;
}

static void put_fraction(struct buffer *out, uint64_t nanoseconds, int digits)
{
    if (!digits)
        return;
    buffer_add_byte(out, '.');
    text_padded(out,
                digits == 6   ? nanoseconds / 1000
                : digits == 3 ? nanoseconds / 1000000
                              : nanoseconds,
                (size_t)digits, '0');
}

void put_seconds(struct buffer *out, int64_t nanoseconds, size_t width, int digits)
{
    uint64_t time = nanoseconds > 0 ? (uint64_t)nanoseconds : 0;
    text_padded(out, time / SECOND, width, ' ');
    put_fraction(out, time % SECOND, digits);
}

static void put_time_of_day(struct buffer *out, int64_t time, int64_t utc_offset, int digits)
{
    uint64_t since_epoch = time > 0 ? (uint64_t)time : 0;
    uint64_t second = (since_epoch / SECOND + (uint64_t)(utc_offset % DAY + DAY)) % DAY;
    uint64_t parts[] = {second / 3600, second / 60 % 60, second % 60};
    char *to = buffer_room(out, 9);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        *to++ = (char)('0' + parts[i] / 10);
        *to++ = (char)('0' + parts[i] % 10);
        *to++ = ':';
    }
    out->size += 8;
    put_fraction(out, since_epoch % SECOND, digits);
}

static void put_times(struct listing *listing, struct buffer *out, int64_t time)
{
    const struct listing_options *options = listing->options;
    if (options->absolute.shown) {
        if (options->since_epoch)
            put_seconds(out, time, 0, options->absolute.digits);
        else
            put_time_of_day(out, time, listing->utc_offset, options->absolute.digits);
        buffer_add_byte(out, ' ');
    }
    if (options->relative.shown) {
        int64_t gap = listing->has_previous_time
                          ? (int64_t)((uint64_t)time - (uint64_t)listing->previous_time)
                          : 0;
        listing->has_previous_time = true;
        listing->previous_time = time;
        buffer_add_string(out, options->absolute.shown ? "(+" : "");
        put_seconds(out, gap, 6, options->relative.digits);
        buffer_add_string(out, options->absolute.shown ? ") " : " ");
    }
}

static void put_task_id(const struct listing *listing, struct buffer *out, int32_t tid)
{
    const struct listing_options *options = listing->options;
    if (listing->separately)
        return;
    if (options->output && (options->follow || options->attach_count > 1)) {
        size_t start = out->size;
        text_signed(out, tid);
        do
            buffer_add_byte(out, ' ');
        while (out->size < start + 6);
    } else if (listing->tasks.count > 1) {
        buffer_add_string(out, "[pid ");
        text_padded(out, (uint32_t)tid, 5, ' ');
        buffer_add_string(out, "] ");
    }
}

static void put_place(const struct listing *listing, struct buffer *out,
                      const struct listed_task *task, const struct event *event)
{
    if (listing->options->call_number) {
        buffer_add_byte(out, '[');
        text_padded(out, task->last_number, 4, ' ');
        buffer_add_string(out, "] ");
    }
    if (listing->options->instruction_pointer) {
        size_t digits = task->abi == ABI_X86_64 || task->abi == ABI_AARCH64 ? 16 : 8;
        buffer_add_byte(out, '[');
        if (event->flags & KNOWN_IP)
            text_hex_digits(out, event->ip, digits);
        else
            buffer_add(out, "????????????????", digits);
        buffer_add_string(out, "] ");
    }
}

static void begin_line(struct listing *listing, struct listed_task *task, const struct event *event,
                       int64_t time)
{
    close_line(listing, listing->separately ? task : listing->open_line, " <unfinished ...>");
    struct buffer *out = &task->stream->pending;
    size_t start = out->size;
    put_task_id(listing, out, task->tid);
    if (event->flags & KNOWN_TIME)
        put_times(listing, out, time);
    put_place(listing, out, task, event);
    task->column = out->size - start;
}

static void add_name(struct listing *listing, struct listed_task *task, const struct event *call)
{
    write_call_name(scratch(listing), call);
    add_scratch(listing, task, COLOUR_NAME);
}

/* Leaves the arguments in the scratch text, and returns how much of it was known on entry. */
static size_t render_arguments(struct listing *listing, const struct listed_task *task,
                               const struct event *call, struct argument_spans *spans)
{
    write_arguments(scratch(listing), call, &listing->style, spans);
    if (call->call == CALL_restart_syscall && !spans->count)
        buffer_format(&listing->text, "<... resuming interrupted %s ...>",
                      task->last_call == CALL_UNKNOWN ? "system call"
                                                      : syscall_row(task->last_call)->name);
    return smaller(spans->split, listing->text.size);
}

static void write_entry(struct listing *listing, struct listed_task *task, const struct event *call)
{
    struct argument_spans spans;
    begin_line(listing, task, call, call->time);
    add_name(listing, task, call);
    add_string(task, "(");
    add_values(listing, task, 0, render_arguments(listing, task, call, &spans));
    task->half_shown = task->line_open = true;
    listing->open_line = task;
}

static void add_result(struct listing *listing, struct listed_task *task, const struct event *call)
{
    add_string(task, ") ");
    if (task->column < listing->result_column) {
        size_t gap = listing->result_column - task->column;
        memset(buffer_room(&task->stream->pending, gap), ' ', gap);
        task->stream->pending.size += gap;
    }
    add_string(task, "= ");
    write_result(scratch(listing), call, &listing->style);
    if (result_is_error(call->result))
        add_scratch(listing, task, COLOUR_ERROR);
    else
        add_values(listing, task, 0, listing->text.size);
    if (listing->options->durations.shown && (call->flags & KNOWN_DURATION) &&
        (call->flags & KNOWN_RESULT)) {
        add_string(task, " <");
        put_seconds(&task->stream->pending, call->duration, 0, listing->options->durations.digits);
        add_string(task, ">");
    }
}

static void put_escaped(struct buffer *out, const char *text)
{
    if (text)
        text_escaped(out, text, strlen(text), HEX_NEVER, false);
}

static void write_stack(struct listing *listing, struct listed_task *task,
                        const struct event *event)
{
    struct stack_walk walk = stack_of(listing, event);
    for (const struct frame *frame; (frame = next_frame(listing, &walk));) {
        struct buffer *out = scratch(listing);
        buffer_add_string(out, " > ");
        put_escaped(out, frame->module);
        buffer_add_byte(out, '(');
        put_escaped(out, frame->function);
        if (frame->function)
            buffer_format(out, "+0x%jx", (uintmax_t)frame->function_offset);
        buffer_format(out, ") [0x%jx]", (uintmax_t)frame->module_offset);
        if (listing->options->stacks > 1 && frame->source) {
            buffer_add_byte(out, ' ');
            put_escaped(out, frame->source);
            buffer_format(out, ":%ju", (uintmax_t)frame->line);
        }
        add_scratch(listing, task, COLOUR_ASIDE);
        end_line(task);
    }
}

static void write_explanation(struct listing *listing, struct listed_task *task,
                              const struct event *call)
{
    buffer_add_string(scratch(listing), "    # ");
    explain_call(&listing->text, call, listing->style.lookup);
    add_scratch(listing, task, COLOUR_ASIDE);
    end_line(task);
}

static void write_call(struct listing *listing, struct listed_task *task, const struct event *call)
{
    if (task->half_shown && !task->line_open && (call->flags & CALL_DETACHED))
        return;
    if (!task->half_shown) {
        begin_line(listing, task, call, call->time);
        add_name(listing, task, call);
        add_string(task, "(");
    } else if (!task->line_open) {
        begin_line(listing, task, call, (int64_t)((uint64_t)call->time + (uint64_t)call->duration));
        add_string(task, "<... ");
        add_name(listing, task, call);
        add_string(task, " resumed>");
    }
    struct argument_spans spans;
    size_t known = render_arguments(listing, task, call, &spans);
    bool ended = call->flags & (KNOWN_RESULT | CALL_WITHDRAWN);
    add_values(listing, task, task->half_shown ? known : 0, ended ? listing->text.size : known);
    task->half_shown = task->line_open = false;
    listing->open_line = NULL;

    if (call->flags & CALL_DETACHED) {
        add_string(task, " <detached ...>");
    } else {
        if (!ended && spans.split != SIZE_MAX)
            add_string(task, " <unfinished ...>");
        add_result(listing, task, call);
    }
    end_line(task);
    if (listing->options->explain)
        write_explanation(listing, task, call);
    if (call->stack)
        write_stack(listing, task, call);
}

static void write_remark(struct listing *listing, struct listed_task *task,
                         const struct event *event, const char *fence)
{
    begin_line(listing, task, event, event->time);
    add(task, fence, 3);
    add_string(task, " ");
    add_values(listing, task, 0, listing->text.size);
    add_string(task, " ");
    add(task, fence, 3);
    end_line(task);
    if (event->stack)
        write_stack(listing, task, event);
}

static void write_signal(struct listing *listing, struct listed_task *task,
                         const struct event *event)
{
    struct buffer *out = scratch(listing);
    buffer_add_string(out, event->signal.group_stop ? "stopped by " : "");
    write_signal_name(out, event->signal.number);
    if (!event->signal.group_stop) {
        buffer_add_byte(out, ' ');
        if (!write_signal_details(out, event, &listing->style))
            out->size--;
    }
    write_remark(listing, task, event, "---");
}

static void write_exit(struct listing *listing, struct listed_task *task, const struct event *event)
{
    int status = (int)event->exit.wait_status;
    struct buffer *out = scratch(listing);
    if (WIFSIGNALED(status)) {
        buffer_add_string(out, "killed by ");
        write_signal_name(out, WTERMSIG(status));
        buffer_add_string(out, WCOREDUMP(status) ? " (core dumped)" : "");
    } else {
        buffer_format(out, "exited with %d", WEXITSTATUS(status));
    }
    write_remark(listing, task, event, "+++");
}

static void write_superseded(struct listing *listing, struct listed_task *task,
                             const struct event *event)
{
    buffer_format(scratch(listing), "superseded by execve in pid %d", (int)event->exec.former_tid);
    write_remark(listing, task, event, "+++");
}

static void write_probe(struct listing *listing, struct listed_task *task,
                        const struct event *event)
{
    struct buffer *out = scratch(listing);
    const char *captures = event_string(event, ATTACH_STRING, SLOT_MESSAGE);
    buffer_add_string(out, "probe ");
    put_escaped(out, event_string(event, ATTACH_STRING, SLOT_SUBJECT));
    if (captures && *captures) {
        buffer_add_byte(out, ' ');
        text_harmless(out, captures, strlen(captures));
    }
    write_remark(listing, task, event, "***");
}

const struct notation strace_notation = {write_entry, write_call,       write_signal,
                                         write_exit,  write_superseded, write_probe};
