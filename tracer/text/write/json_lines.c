/* --json: one object for each line that the listing would have. A call is never split. */
#include <sys/wait.h>

#include "tracer/abi/constants.h"
#include "tracer/text/read/syntax.h"
#include "tracer/text/write/explain.h"
#include "tracer/text/write/json_value.h"
#include "tracer/text/write/state.h"

static struct buffer *put_key(struct buffer *out, const char *key)
{
    buffer_add_string(out, ",\"");
    buffer_add_string(out, key);
    buffer_add_string(out, "\":");
    return out;
}

static void put_text(struct buffer *out, const char *key, const char *text)
{
    if (text)
        json_put_bytes(put_key(out, key), text, strlen(text));
}

static void put_true(struct buffer *out, const char *key, bool value)
{
    if (value)
        buffer_add_string(put_key(out, key), "true");
}

static void put_address_text(struct buffer *out, const char *key, uint64_t address)
{
    buffer_format(put_key(out, key), "\"0x%jx\"", (uintmax_t)address);
}

static struct span all_of(struct buffer *text)
{
    const char *start = buffer_string(text);
    return (struct span){start, start + text->size};
}

static struct buffer *begin_object(struct listing *listing, struct listed_task *task,
                                   const char *type, const struct event *event)
{
    struct buffer *out = &task->stream->pending;
    listing->text.size = 0;
    buffer_add_string(out, "{\"type\":\"");
    buffer_add_string(out, type);
    buffer_add_byte(out, '"');
    if (event->flags & KNOWN_TIME)
        put_seconds(put_key(out, "time"), event->time, 0, 9);
    text_signed(put_key(out, "pid"), event->pid);
    text_signed(put_key(out, "tid"), event->tid);
    if (listing->options->instruction_pointer && (event->flags & KNOWN_IP))
        put_address_text(out, "ip", event->ip);
    return out;
}

static void end_object(struct listing *listing, struct buffer *out, const struct event *event)
{
    struct stack_walk walk = stack_of(listing, event);
    size_t count = 0;
    for (const struct frame *frame; (frame = next_frame(listing, &walk)); count++) {
        buffer_add_string(out, count ? ",{\"offset\":" : ",\"stack\":[{\"offset\":");
        text_unsigned(out, frame->module_offset);
        put_text(out, "module", frame->module);
        put_text(out, "function", frame->function);
        put_text(out, "source", frame->source);
        if (frame->source)
            text_unsigned(put_key(out, "line"), frame->line);
        put_true(out, "inlined", frame->inlined);
        buffer_add_byte(out, '}');
    }
    buffer_add_string(out, count ? "]}\n" : "}\n");
}

static void put_arguments(struct listing *listing, struct buffer *out, const struct event *call)
{
    struct argument_spans spans;
    listing->text.size = 0;
    write_arguments(&listing->text, call, &listing->style, &spans);
    const char *start = buffer_string(&listing->text);
    bool truncated = false;
    buffer_add_byte(put_key(out, "args"), '{');
    for (int i = 0; i < spans.count; i++) {
        struct span text = {start + spans.spans[i].start, start + spans.spans[i].end};
        struct span label = take_label(&text);
        const char *name = syscall_row(call->call)->arguments[spans.spans[i].slot].name;
        buffer_add_string(out, i ? "," : "");
        if (span_size(label))
            json_put_bytes(out, label.at, span_size(label));
        else if (name)
            json_put_bytes(out, name, strlen(name));
        else
            buffer_format(out, "\"arg%d\"", i + 1);
        buffer_add_byte(out, ':');
        truncated |= json_put_value(out, text);
    }
    buffer_add_byte(out, '}');
    put_true(out, "truncated", truncated);
}

/* The result is always a number or null; what strace adds to it has keys of its own. */
static void put_result(struct listing *listing, struct buffer *out, const struct event *call)
{
    put_key(out, "result");
    if (!(call->flags & KNOWN_RESULT) || result_is_restart(call->result))
        buffer_add_string(out, "null");
    else
        text_signed(out, result_is_error(call->result) ? -1 : call->result);
    if (result_is_error(call->result)) {
        put_text(out, "error", errno_name((int)-call->result));
        text_signed(put_key(out, "errno"), -call->result);
        return;
    }
    listing->text.size = 0;
    write_result(&listing->text, call, &listing->style);
    const char *text = buffer_string(&listing->text);
    if (call_returned_descriptor(call) && strchr(text, '<'))
        json_put_value(put_key(out, "descriptor"), all_of(&listing->text));
    else if (text[strspn(text, "-0123456789?")])
        put_text(out, "result_text", text);
}

static void write_call(struct listing *listing, struct listed_task *task, const struct event *call)
{
    struct buffer *out = begin_object(listing, task, "call", call);
    write_call_name(&listing->text, call);
    put_text(out, "name", buffer_string(&listing->text));
    if (listing->options->call_number)
        text_unsigned(put_key(out, "number"), task->last_number);
    put_arguments(listing, out, call);
    put_result(listing, out, call);
    if (call->flags & KNOWN_DURATION)
        put_seconds(put_key(out, "duration"), call->duration, 0, 9);
    put_true(out, "detached", call->flags & CALL_DETACHED);
    if (listing->options->explain) {
        listing->text.size = 0;
        explain_call(&listing->text, call, listing->style.lookup);
        put_text(out, "explanation", buffer_string(&listing->text));
    }
    end_object(listing, out, call);
}

static void put_signal(struct listing *listing, struct buffer *out, int64_t number)
{
    write_signal_name(&listing->text, number);
    put_text(out, "signal", buffer_string(&listing->text));
    listing->text.size = 0;
}

static void write_signal(struct listing *listing, struct listed_task *task,
                         const struct event *event)
{
    struct buffer *out =
        begin_object(listing, task, event->signal.group_stop ? "stop" : "signal", event);
    put_signal(listing, out, event->signal.number);
    if (!event->signal.group_stop && write_signal_details(&listing->text, event, &listing->style))
        json_put_value(put_key(out, "info"), all_of(&listing->text));
    end_object(listing, out, event);
}

static void write_exit(struct listing *listing, struct listed_task *task, const struct event *event)
{
    struct buffer *out = begin_object(listing, task, "exit", event);
    int status = (int)event->exit.wait_status;
    if (WIFSIGNALED(status)) {
        put_signal(listing, out, WTERMSIG(status));
        put_true(out, "core_dumped", WCOREDUMP(status));
    } else {
        text_signed(put_key(out, "status"), WEXITSTATUS(status));
    }
    end_object(listing, out, event);
}

static void write_superseded(struct listing *listing, struct listed_task *task,
                             const struct event *event)
{
    struct buffer *out = begin_object(listing, task, "superseded", event);
    text_signed(put_key(out, "former_tid"), event->exec.former_tid);
    end_object(listing, out, event);
}

static void write_probe(struct listing *listing, struct listed_task *task,
                        const struct event *event)
{
    struct buffer *out = begin_object(listing, task, "probe", event);
    put_text(out, "name", event_string(event, ATTACH_STRING, SLOT_SUBJECT));
    put_true(out, "return", event->probe.is_return);
    put_text(out, "captures", event_string(event, ATTACH_STRING, SLOT_MESSAGE));
    end_object(listing, out, event);
}

const struct notation json_notation = {NULL,       write_call,       write_signal,
                                       write_exit, write_superseded, write_probe};
