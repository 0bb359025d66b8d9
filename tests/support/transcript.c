#include "tests/support/transcript.h"

#include <inttypes.h>

#include "tracer/replay/replay.h"

static void add_call(struct buffer *text, const struct event *event)
{
    const struct syscall *row = syscall_row(event->call);
    buffer_format(text, "%s%s(", event->kind == EVENT_ENTER ? "enter " : "",
                  event->call == CALL_UNKNOWN ? "?" : row->name);
    for (int i = 0; i < row->argument_count && event->call != CALL_UNKNOWN; i++) {
        buffer_add_string(text, i ? "," : "");
        if (event->flags & KNOWN_ARGUMENT(i))
            buffer_format(text, "%" PRId64, (int64_t)event->args[i]);
        else
            buffer_add_byte(text, '_');
    }
    buffer_add_byte(text, ')');
    if (event->flags & KNOWN_RESULT)
        buffer_format(text, "=%" PRId64, event->result);
    buffer_add_string(text, event->flags & CALL_WAS_ENTERED ? " entered" : "");
    buffer_add_string(text, event->flags & CALL_DETACHED ? " detached" : "");
}

static void add_payload(struct buffer *text, const struct event *event)
{
    static const char *const kinds[] = {
        "start",     "end",   "note",   "task",       "exec",        "exit",
        "enter",     "call",  "signal", "descriptor", "mapping",     "sample",
        "residency", "frame", "probe",  "block",      "thread-name", "lost"};
    buffer_add_string(text, event->kind < COUNT_OF(kinds) ? kinds[event->kind] : "other");
    int count = MAX_ARGUMENTS;
    while (count && !event->args[count - 1])
        count--;
    for (int i = 0; i < count; i++)
        buffer_format(text, " %" PRId64, (int64_t)event->args[i]);
}

static void add_attachment(struct buffer *text, const struct attachment *attachment)
{
    static const char *const types[] = {"string", "name", "identity", "words",
                                        "detail", "in",   "out",      "text"};
    buffer_format(text, " %s%d", types[attachment->type], attachment->slot);
    if (attachment->index)
        buffer_format(text, ".%u", attachment->index);
    buffer_add_byte(text, '=');
    if (attachment->type == ATTACH_IDENTITY || attachment->type == ATTACH_WORDS) {
        const int64_t *words = attachment->data;
        for (size_t i = 0; i < attachment->size / sizeof *words; i++)
            buffer_format(text, "%s%" PRId64, i ? "," : "", words[i]);
    } else {
        const char *bytes = attachment->data;
        for (size_t i = 0; i < attachment->size; i++)
            buffer_add_byte(text, (char)(bytes[i] ? bytes[i] : '~'));
    }
    buffer_add_string(text, attachment->flags & ATTACHMENT_TRUNCATED ? "[cut]" : "");
    buffer_add_string(text, attachment->flags & ATTACHMENT_DELETED ? "[deleted]" : "");
}

static void add_event(struct consumer *consumer, const struct event *event)
{
    struct buffer *text = &((struct transcript *)consumer)->text;
    if (event->host)
        buffer_format(text, "%u:", event->host);
    buffer_format(text, event->pid == event->tid ? "%d " : "%d/%d ", event->tid, event->pid);
    if (event->flags & KNOWN_TIME)
        buffer_format(text, "@%" PRId64 " ", event->time);
    if (event->kind == EVENT_CALL || event->kind == EVENT_ENTER)
        add_call(text, event);
    else
        add_payload(text, event);
    if (event->flags & KNOWN_DURATION)
        buffer_format(text, " <%" PRId64 ">", event->duration);
    if (event->flags & KNOWN_NUMBER)
        buffer_format(text, " number=%u", event->number);
    if (event->flags & KNOWN_IP)
        buffer_format(text, " ip=%" PRIx64, event->ip);
    if (event->abi)
        buffer_format(text, " abi=%d", event->abi);
    if (event->stack)
        buffer_format(text, " stack=%u", event->stack);
    for (size_t i = 0; i < event->attachment_count; i++)
        add_attachment(text, &event->attachments[i]);
    buffer_add_byte(text, '\n');
}

static void tell_needs(struct consumer *consumer, struct needs *needs)
{
    *needs = ((struct transcript *)consumer)->needs;
}

struct transcript transcript_start(enum transcript_needs needs)
{
    struct transcript transcript = {.consumer = {tell_needs, add_event},
                                    .needs.analysed_calls = true};
    for (enum call_id call = CALL_UNKNOWN; needs == NEED_EVERYTHING && call < CALL_COUNT; call++) {
        call_set_add(&transcript.needs.contents, call);
        call_set_add(&transcript.needs.stacks, call);
    }
    return transcript;
}

const char *replayed(const char *paths, enum transcript_needs needs)
{
    static struct transcript transcript;
    buffer_free(&transcript.text);
    transcript = transcript_start(needs);
    ARRAY(char *) names = {0};
    char *copy = copy_string(paths);
    for (char *rest = copy; rest;)
        ARRAY_PUSH(names, strsep(&rest, " "));
    struct replay_options options = {names.items, names.count,
                                     needs == NEED_BLOCKS ? "blocks" : NULL};
    struct failure failure = {0};
    if (!replay_run(&options, &transcript.consumer, &failure))
        buffer_format(&transcript.text, "failure: %s\n", failure.message);
    free(names.items);
    free(copy);
    return buffer_string(&transcript.text);
}
