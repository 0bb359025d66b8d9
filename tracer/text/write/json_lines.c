/* --json: one object for each line that the listing would have. A call is never split. */
#include <sys/wait.h>

#include "stctrace/json.h"
#include "tracer/text/write/dump.h"
#include "tracer/text/write/explain.h"
#include "tracer/text/write/requests.h"
#include "tracer/text/write/state.h"

static struct printer *start_member(struct listing *listing, struct buffer *out, const char *key)
{
    printer_start(&listing->printer, &json_writer, json_key(out, key));
    return &listing->printer;
}

static struct printer *start_text(struct listing *listing)
{
    listing->text.size = 0;
    printer_start(&listing->printer, &text_writer, &listing->text);
    return &listing->printer;
}

static struct buffer *begin_object(struct listing *listing, struct listed_task *task,
                                   const char *type, const struct event *event)
{
    struct buffer *out = &task->stream->pending;
    listing->text.size = 0;
    buffer_add_byte(out, '{');
    json_text_member(out, "type", type);
    if (event->flags & KNOWN_TIME)
        text_seconds(json_key(out, "time"), event->time, 0, 9);
    text_signed(json_key(out, "pid"), event->pid);
    text_signed(json_key(out, "tid"), event->tid);
    if (listing->style.ids & DECODE_COMMAND)
        json_text_member(out, "comm", task->name);
    if (listing->options->instruction_pointer && (event->flags & KNOWN_IP))
        buffer_format(json_key(out, "ip"), "\"0x%jx\"", (uintmax_t)event->ip);
    return out;
}

static void end_object(struct listing *listing, struct buffer *out, const struct event *event)
{
    size_t count = 0;
    for (const struct frame *frame = shown_stack(listing, event);
         frame && !is_frame_limit(listing, count);
         frame = shown_frame(listing, frame->caller), count++) {
        buffer_add_string(out, count ? ",{\"offset\":" : ",\"stack\":[{\"offset\":");
        text_unsigned(out, frame->module_offset);
        json_text_member(out, "module", frame->module);
        json_text_member(out, "function", frame->function);
        json_text_member(out, "source", frame->source);
        if (frame->source[0])
            text_unsigned(json_key(out, "line"), frame->line);
        json_flag_member(out, "inlined", frame->inlined);
        buffer_add_byte(out, '}');
    }
    buffer_add_string(out, count ? "]}\n" : "}\n");
}

/* The result is always a number or null; what strace adds to it has keys of its own. */
static void put_result(struct listing *listing, struct buffer *out, const struct event *call)
{
    json_key(out, "result");
    if (!(call->flags & KNOWN_RESULT) || result_is_restart(call->result))
        buffer_add_string(out, "null");
    else
        text_signed(out, result_is_error(call->result) ? -1 : call->result);
    if (result_is_error(call->result)) {
        json_text_member(out, "error", errno_name((int)-call->result));
        text_signed(json_key(out, "errno"), -call->result);
        return;
    }
    if (call_returned_descriptor(call) && listing->style.descriptors) {
        size_t before = out->size;
        print_result(start_member(listing, out, "descriptor"), call, &listing->style);
        if (!(listing->printer.kinds & 1U << VALUE_FILE))
            out->size = before;
    } else if (call->flags & KNOWN_RESULT) {
        print_result(start_text(listing), call, &listing->style);
        if (listing->printer.kinds & ~(1U << VALUE_SIGNED | 1U << VALUE_UNSIGNED))
            json_text_member(out, "result_text", buffer_string(&listing->text));
    }
}

static void write_call(struct listing *listing, struct listed_task *task, const struct event *call)
{
    struct buffer *out = begin_object(listing, task, "call", call);
    write_call_name(&listing->text, call);
    json_text_member(out, "name", buffer_string(&listing->text));
    if (listing->options->call_number)
        text_unsigned(json_key(out, "number"), task->last_number);
    print_arguments(start_member(listing, out, "args"), call, &listing->style);
    json_flag_member(out, "truncated", listing->printer.truncated);
    put_result(listing, out, call);
    if (call->flags & KNOWN_DURATION)
        text_seconds(json_key(out, "duration"), call->duration, 0, 9);
    json_flag_member(out, "detached", call->flags & CALL_DETACHED);
    json_flag_member(out, "injected", call->flags & CALL_INJECTED);
    json_flag_member(out, "poked", call->flags & CALL_POKED);
    json_flag_member(out, "delayed", call->flags & CALL_DELAYED);
    if (shows_dump(listing, call)) {
        buffer_add_byte(json_key(out, "data"), '"');
        write_dump_digits(out, call);
        buffer_add_byte(out, '"');
    }
    if (listing->options->explain) {
        listing->text.size = 0;
        explain_call(&listing->text, call, listing->style.effect);
        json_text_member(out, "explanation", buffer_string(&listing->text));
    }
    end_object(listing, out, call);
}

static void put_signal(struct listing *listing, struct buffer *out, int64_t number)
{
    print_signal(start_text(listing), number);
    json_text_member(out, "signal", buffer_string(&listing->text));
}

static void write_signal(struct listing *listing, struct listed_task *task,
                         const struct event *event)
{
    struct buffer *out =
        begin_object(listing, task, event->signal.group_stop ? "stop" : "signal", event);
    put_signal(listing, out, event->signal.number);
    if (!event->signal.group_stop && has_signal_details(event))
        print_signal_details(start_member(listing, out, "info"), event, &listing->style);
    end_object(listing, out, event);
}

static void write_exit(struct listing *listing, struct listed_task *task, const struct event *event)
{
    struct buffer *out = begin_object(listing, task, "exit", event);
    int status = (int)event->exit.wait_status;
    if (WIFSIGNALED(status)) {
        put_signal(listing, out, WTERMSIG(status));
        json_flag_member(out, "core_dumped", WCOREDUMP(status));
    } else {
        text_signed(json_key(out, "status"), WEXITSTATUS(status));
    }
    end_object(listing, out, event);
}

static void write_superseded(struct listing *listing, struct listed_task *task,
                             const struct event *event)
{
    struct buffer *out = begin_object(listing, task, "superseded", event);
    text_signed(json_key(out, "former_tid"), event->exec.former_tid);
    end_object(listing, out, event);
}

static void write_probe(struct listing *listing, struct listed_task *task,
                        const struct event *event)
{
    struct buffer *out = begin_object(listing, task, "probe", event);
    json_text_member(out, "name", event_string(event, ATTACH_STRING, SLOT_SUBJECT));
    json_flag_member(out, "return", event->probe.is_return);
    json_text_member(out, "captures", event_string(event, ATTACH_STRING, SLOT_MESSAGE));
    end_object(listing, out, event);
}

static void write_request(struct listing *listing, struct listed_task *task,
                          const struct event *event)
{
    struct buffer *out = begin_object(
        listing, task, event->kind == EVENT_SUBMIT ? "submission" : "completion", event);
    print_request(start_member(listing, out, "request"), event);
    if (event->flags & KNOWN_DURATION)
        text_seconds(json_key(out, "duration"), event->duration, 0, 9);
    end_object(listing, out, event);
}

const struct notation json_notation = {
    NULL, write_call, write_signal, write_exit, write_superseded, write_probe, write_request};
