/*
 * strace's notation. A call that is still in progress leaves its line open; whatever is written
 * next ends that line with "<unfinished ...>", unless it is the rest of the same call.
 */
#include <sys/wait.h>

#include "tracer/text/write/call.h"
#include "tracer/text/write/dump.h"
#include "tracer/text/write/explain.h"
#include "tracer/text/write/requests.h"
#include "tracer/text/write/state.h"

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

static struct buffer *scratch(struct listing *listing)
{
    listing->text.size = 0;
    return &listing->text;
}

static void add_scratch(struct listing *listing, struct listed_task *task, const char *colour)
{
    add_in(listing, task, colour, listing->text.bytes, listing->text.size);
}

/* Prints into the scratch text. */
static struct printer *start_printing(struct listing *listing)
{
    printer_start(&listing->printer, listing->coloured ? &colour_writer : &text_writer,
                  scratch(listing));
    return &listing->printer;
}

enum half { BEFORE_EXIT = 1 << 0, AFTER_EXIT = 1 << 1, WHOLE = BEFORE_EXIT | AFTER_EXIT };

static void add_printed(const struct listing *listing, struct listed_task *task, unsigned halves)
{
    const struct printer *printer = &listing->printer;
    size_t split = smaller(printer->split, listing->text.size);
    size_t unseen = printer->split == SIZE_MAX ? printer->unseen : printer->unseen_before_split;
    if (halves & BEFORE_EXIT) {
        add(task, listing->text.bytes, split);
        task->column -= unseen;
    }
    if (halves & AFTER_EXIT && split < listing->text.size) {
        add(task, listing->text.bytes + split, listing->text.size - split);
        task->column -= printer->unseen - unseen;
    }
}

static void end_line(struct listed_task *task)
{
    buffer_add_byte(&task->stream->pending, '\n');
}

void listing_end_line(struct listing *listing, struct listed_task *task, const char *ending)
{
    if (!task || !task->line_open)
        return;
    add_string(task, ending);
    end_line(task);
    task->line_open = false;
    listing->open_line = NULL;
}

static void put_times(struct listing *listing, struct buffer *out, int64_t time)
{
    const struct listing_options *options = listing->options;
    if (options->absolute.shown) {
        if (options->since_epoch)
            text_seconds(out, time, 0, options->absolute.digits);
        else
            text_time_of_day(out, time, listing->utc_offset, options->absolute.digits);
        buffer_add_byte(out, ' ');
    }
    if (options->relative.shown) {
        int64_t gap = listing->has_previous_time
                          ? (int64_t)((uint64_t)time - (uint64_t)listing->previous_time)
                          : 0;
        listing->has_previous_time = true;
        listing->previous_time = time;
        buffer_add_string(out, options->absolute.shown ? "(+" : "");
        text_seconds(out, gap, 6, options->relative.digits);
        buffer_add_string(out, options->absolute.shown ? ") " : " ");
    }
}

static void put_task_id(const struct listing *listing, struct buffer *out,
                        const struct listed_task *task)
{
    const struct listing_options *options = listing->options;
    bool named = options->ids & DECODE_COMMAND;
    bool leading =
        options->output && (options->always_show_pid ||
                            (!listing->separately &&
                             (options->follow || options->attach_count + options->launches > 1)));
    if (!leading && !options->always_show_pid && (listing->separately || listing->tasks.count <= 1))
        return;
    size_t start = out->size;
    buffer_add_string(out, leading ? "" : "[pid ");
    text_padded(out, (uint32_t)task->tid, leading || named ? 0 : 5, ' ');
    if (named && task->name[0]) {
        buffer_add_byte(out, '<');
        text_escaped(out, task->name, strlen(task->name), options->hex, true);
        buffer_add_byte(out, '>');
    }
    buffer_add_string(out, leading ? " " : "] ");
    while (!named && out->size < start + 6)
        buffer_add_byte(out, ' ');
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
    listing_end_line(listing, listing->separately ? task : listing->open_line, " <unfinished ...>");
    struct buffer *out = &task->stream->pending;
    size_t start = out->size;
    put_task_id(listing, out, task);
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

/* Leaves the arguments in the scratch text. The printer's `split` ends what was known on entry. */
static void render_arguments(struct listing *listing, const struct listed_task *task,
                             const struct event *call)
{
    if (!print_arguments(start_printing(listing), call, &listing->style) &&
        call->call == CALL_restart_syscall)
        buffer_format(&listing->text, "<... resuming interrupted %s ...>",
                      task->last_call == CALL_UNKNOWN ? "system call"
                                                      : syscall_row(task->last_call)->name);
}

static void write_entry(struct listing *listing, struct listed_task *task, const struct event *call)
{
    begin_line(listing, task, call, call->time);
    add_name(listing, task, call);
    add_string(task, "(");
    render_arguments(listing, task, call);
    add_printed(listing, task, BEFORE_EXIT);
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
    struct printer *printer = start_printing(listing);
    if (result_is_error(call->result))
        printer->writer = &text_writer;
    print_result(printer, call, &listing->style);
    add_scratch(listing, task, result_is_error(call->result) ? COLOUR_ERROR : NULL);
    if (call->flags & CALL_POKED)
        add_string(task,
                   call->flags & CALL_INJECTED ? " (INJECTED: args, retval)" : " (INJECTED: args)");
    else if (call->flags & CALL_INJECTED)
        add_string(task, " (INJECTED)");
    if (call->flags & CALL_DELAYED)
        add_string(task, " (DELAYED)");
    if (listing->options->durations.shown && (call->flags & KNOWN_DURATION) &&
        (call->flags & KNOWN_RESULT)) {
        add_string(task, " <");
        text_seconds(&task->stream->pending, call->duration, 0, listing->options->durations.digits);
        add_string(task, ">");
    }
}

static void write_stack(struct listing *listing, struct listed_task *task,
                        const struct event *event)
{
    size_t count = 0;
    for (const struct frame *frame = shown_stack(listing, event); frame;
         frame = shown_frame(listing, frame->caller)) {
        bool cut = is_frame_limit(listing, count++);
        if (cut)
            buffer_add_string(scratch(listing), " > too many stack frames");
        else
            write_frame_line(scratch(listing), frame, listing->options->stacks > 1);
        add_scratch(listing, task, COLOUR_ASIDE);
        end_line(task);
        if (cut)
            return;
    }
}

static void write_explanation(struct listing *listing, struct listed_task *task,
                              const struct event *call)
{
    buffer_add_string(scratch(listing), "    # ");
    explain_call(&listing->text, call, listing->style.effect);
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
    render_arguments(listing, task, call);
    bool ended = call->flags & (KNOWN_RESULT | CALL_WITHDRAWN);
    add_printed(listing, task, (task->half_shown ? 0 : BEFORE_EXIT) | (ended ? AFTER_EXIT : 0));
    task->half_shown = task->line_open = false;
    listing->open_line = NULL;

    if (call->flags & CALL_DETACHED) {
        add_string(task, " <detached ...>");
    } else {
        if (!ended && listing->printer.split != SIZE_MAX)
            add_string(task, " <unfinished ...>");
        add_result(listing, task, call);
    }
    end_line(task);
    if (shows_dump(listing, call))
        write_dump(&task->stream->pending, call);
    if (listing->options->explain)
        write_explanation(listing, task, call);
    write_stack(listing, task, call);
}

static void write_remark(struct listing *listing, struct listed_task *task,
                         const struct event *event, const char *fence)
{
    begin_line(listing, task, event, event->time);
    add(task, fence, 3);
    add_string(task, " ");
    add_printed(listing, task, WHOLE);
    add_string(task, " ");
    add(task, fence, 3);
    end_line(task);
    write_stack(listing, task, event);
}

static void write_signal(struct listing *listing, struct listed_task *task,
                         const struct event *event)
{
    struct printer *printer = start_printing(listing);
    print_symbols(printer, event->signal.group_stop ? "stopped by " : "");
    print_signal(printer, event->signal.number);
    if (!event->signal.group_stop && has_signal_details(event)) {
        print_symbols(printer, " ");
        print_signal_details(printer, event, &listing->style);
    }
    write_remark(listing, task, event, "---");
}

static void write_exit(struct listing *listing, struct listed_task *task, const struct event *event)
{
    int status = (int)event->exit.wait_status;
    struct printer *printer = start_printing(listing);
    if (WIFSIGNALED(status)) {
        print_symbols(printer, "killed by ");
        print_signal(printer, WTERMSIG(status));
        print_symbols(printer, WCOREDUMP(status) ? " (core dumped)" : "");
    } else {
        print_format(printer, VALUE_SYMBOLS, "exited with %d", WEXITSTATUS(status));
    }
    write_remark(listing, task, event, "+++");
}

static void write_superseded(struct listing *listing, struct listed_task *task,
                             const struct event *event)
{
    print_format(start_printing(listing), VALUE_SYMBOLS, "superseded by execve in pid %d",
                 (int)event->exec.former_tid);
    write_remark(listing, task, event, "+++");
}

static void write_probe(struct listing *listing, struct listed_task *task,
                        const struct event *event)
{
    struct buffer *out = start_printing(listing)->out;
    const char *captures = event_text(event, SLOT_MESSAGE);
    text_name(out, "probe ", event_text(event, SLOT_SUBJECT));
    if (*captures) {
        buffer_add_byte(out, ' ');
        text_harmless(out, captures, strlen(captures));
    }
    write_remark(listing, task, event, "***");
}

static void write_request(struct listing *listing, struct listed_task *task,
                          const struct event *event)
{
    struct printer *printer = start_printing(listing);
    struct event seen = *event;
    seen.time = (int64_t)((uint64_t)event->time + (uint64_t)event->duration);
    print_symbols(printer, event->kind == EVENT_SUBMIT ? "submitted " : "completed ");
    print_request(printer, event);
    write_remark(listing, task, &seen, "***");
}

const struct notation strace_notation = {write_entry,      write_call,  write_signal, write_exit,
                                         write_superseded, write_probe, write_request};
