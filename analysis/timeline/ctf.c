/*
 * The sink of --ctf: one stream of Common Trace Format 1.8, with nothing merged.
 *
 * Readers refuse a stream whose time runs backwards. Calls arrive as they end, so that is when
 * they are stamped, and a stamp is never earlier than the last. A call's own fields are exact.
 */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/model/files.h"
#include "analysis/timeline/observer.h"
#include "stctrace/analysis.h"
#include "stctrace/output_file.h"
#include "stctrace/version.h"

#define CTF_MAGIC UINT32_C(0xc1fc1fc1)

/* Each call is a class of event too, with the id CTF_FIRST_CALL + its call_id. */
enum ctf_event {
    CTF_TASK,
    CTF_EXEC,
    CTF_EXIT,
    CTF_SIGNAL,
    CTF_SAMPLE,
    CTF_RESIDENCY,
    CTF_PROBE,
    CTF_BLOCK,
    CTF_NOTE,
    CTF_REQUEST,
    CTF_TOUCH,
    CTF_SCHEDULE,
    CTF_DISK,
    CTF_FAULT,
    CTF_FIRST_CALL
};

struct __attribute__((packed)) ctf_packet_header {
    uint32_t magic, stream;
    uint64_t begin, end, content_bits, packet_bits;
};

struct __attribute__((packed)) ctf_event_header {
    uint16_t id;
    uint64_t time;
    uint32_t host;
    int32_t pid, tid;
};

/* The metadata describes those layouts to a reader. */
static const char types[] =
    "/* CTF 1.8 */\n\n"
    "typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
    "typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
    "typealias integer { size = 64; align = 8; signed = true; } := int64_t;\n\n"
    "trace {\n"
    "    major = 1;\n"
    "    minor = 8;\n"
    "    byte_order = le;\n"
    "    packet.header := struct { uint32_t magic; uint32_t stream_id; };\n"
    "};\n\n";

static const char stream_class[] =
    "typealias integer { size = 64; align = 8; signed = false; map = clock.main.value; }"
    " := timestamp_t;\n\n"
    "stream {\n"
    "    id = 0;\n"
    "    packet.context := struct {\n"
    "        timestamp_t timestamp_begin; timestamp_t timestamp_end;\n"
    "        uint64_t content_size; uint64_t packet_size;\n"
    "    };\n"
    "    event.header := struct { uint16_t id; timestamp_t timestamp; };\n"
    "    event.context := struct { uint32_t host; int32_t pid; int32_t tid; };\n"
    "};\n\n";

#define CALL_FIELDS                                                                                \
    "string file; string target; int64_t fd; int64_t offset; int64_t length; int64_t result; "     \
    "string error; uint64_t start; int64_t duration;"

static const struct {
    const char *name, *fields;
} classes[CTF_FIRST_CALL] = {
    [CTF_TASK] = {"task_start", "int64_t creator_tid; int64_t parent_pid; string command;"},
    [CTF_EXEC] = {"task_exec", "int64_t former_tid; string executable; string command;"},
    [CTF_EXIT] = {"task_exit", "int64_t wait_status; uint64_t detached;"},
    [CTF_SIGNAL] = {"task_signal", "int64_t number; string name;"},
    [CTF_SAMPLE] = {"sample", NULL},
    [CTF_RESIDENCY] = {"residency", "string file; uint64_t mapped_bytes; uint64_t resident_bytes;"},
    [CTF_PROBE] = {"probe", "string label; string captures;"},
    [CTF_BLOCK] = {"block", "uint64_t number;"},
    [CTF_SCHEDULE] = {"sched", "string state; uint64_t cpu; uint64_t start; int64_t duration;"},
    [CTF_DISK] =
        {"block_request",
         "string device; string operation; uint64_t device_offset; uint64_t length; string file; "
         "int64_t offset; uint64_t failed; uint64_t start; int64_t queued; int64_t duration;"},
    [CTF_FAULT] = {"page_fault", "uint64_t address; string cause; string file; int64_t offset;"},
    [CTF_NOTE] = {"note", "string message;"},
    [CTF_REQUEST] = {"request", CALL_FIELDS " string like;"},
    [CTF_TOUCH] = {"page_touch", "string file; uint64_t offset; uint64_t length; uint64_t write;"},
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the stream is in the machine's order");

static void write_class(FILE *stream, int id, const char *name, const char *fields)
{
    fprintf(stream, "event {\n    name = \"%s\";\n    id = %d;\n    stream_id = 0;\n", name, id);
    fputs("    fields := struct { ", stream);
    if (fields)
        fputs(fields, stream);
    for (size_t i = 0; !fields && i < SAMPLE_WORDS; i++)
        fprintf(stream, "%suint64_t %s;", i ? " " : "", sample_fields[i].name);
    fputs(" };\n};\n\n", stream);
}

static void write_metadata(FILE *stream, const struct call_set *calls, bool timed, bool since_epoch)
{
    fputs(types, stream);
    fputs("env {\n    tracer_name = \"stctrace\";\n    tracer_version = \"" STCTRACE_VERSION
          "\";\n};\n\n",
          stream);
    fprintf(stream,
            "clock {\n    name = main;\n    description = \"%s\";\n    freq = 1000000000;\n"
            "    absolute = %s;\n};\n\n",
            timed ? "The times of the trace" : "The trace has no times: calls are laid end to end",
            timed && since_epoch ? "true" : "false");
    fputs(stream_class, stream);
    for (int id = 0; id < CTF_FIRST_CALL; id++)
        write_class(stream, id, classes[id].name, classes[id].fields);
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (call_set_has(calls, call))
            write_class(stream, CTF_FIRST_CALL + (int)call, call_name(call), CALL_FIELDS);
}

enum { PACKET_SIZE = 1 << 18, LONGEST_COMMAND = 4096 };

struct ctf {
    struct sink sink;
    char *new_folder; /* Removed again if nothing comes to be in it. */
    struct output_file events, metadata;
    struct observer observer;
    struct buffer packet, command;
    uint64_t packet_begin, clock;
    struct call_set calls;
    bool started, since_epoch;
};

static void write_packet(struct ctf *ctf)
{
    if (ctf->packet.size == 0)
        return;
    uint64_t bits = 8 * (sizeof(struct ctf_packet_header) + ctf->packet.size);
    struct ctf_packet_header header = {CTF_MAGIC, 0, ctf->packet_begin, ctf->clock, bits, bits};
    fwrite(&header, sizeof header, 1, ctf->events.stream);
    fwrite(ctf->packet.bytes, ctf->packet.size, 1, ctf->events.stream);
    ctf->packet.size = 0;
}

static void begin_event(struct ctf *ctf, int id, const struct event *event, int64_t time)
{
    if (ctf->packet.size >= PACKET_SIZE)
        write_packet(ctf);
    ctf->clock = MAX(ctf->clock, (uint64_t)time);
    if (ctf->packet.size == 0)
        ctf->packet_begin = ctf->clock;
    struct ctf_event_header header = {(uint16_t)id, ctf->clock, event->host, event->pid,
                                      event->tid};
    buffer_add(&ctf->packet, &header, sizeof header);
}

static void add_number(struct ctf *ctf, int64_t number)
{
    buffer_add(&ctf->packet, &number, sizeof number);
}

static void add_text(struct ctf *ctf, const char *text)
{
    text_escape(&ctf->packet, text, TEXT_KEEP_LINES);
    buffer_add_byte(&ctf->packet, '\0');
}

static void add_command(struct ctf *ctf, const struct event *event)
{
    ctf->command.size = 0;
    add_command_line(&ctf->command, event, LONGEST_COMMAND);
    add_text(ctf, buffer_string(&ctf->command));
}

static void add_call(struct ctf *ctf, const struct event *event, const struct observation *seen)
{
    bool is_request = event->kind == EVENT_REQUEST;
    if (!is_request)
        call_set_add(&ctf->calls, event->call);
    begin_event(ctf, is_request ? CTF_REQUEST : CTF_FIRST_CALL + (int)event->call, event,
                seen->time + MAX(seen->duration, 0));
    add_text(ctf, seen->file);
    add_text(ctf, seen->target);
    add_number(ctf, seen->fd);
    add_number(ctf, seen->offset);
    add_number(ctf, seen->length);
    add_number(ctf, event_succeeded(event) ? event->result : -1);
    add_text(ctf, event->flags & KNOWN_RESULT ? seen->error : "?");
    add_number(ctf, seen->time);
    add_number(ctf, seen->duration);
    if (is_request)
        add_text(ctf, call_name(event->call));
}

static void add_touches(struct ctf *ctf, const struct event *event, const struct effect *effect,
                        int64_t time)
{
    for (size_t i = 0; i < effect->access_count; i++) {
        const struct access *access = &effect->accesses[i];
        begin_event(ctf, CTF_TOUCH, event, time);
        add_text(ctf, path_text(access->link->path, &ctf->command));
        add_number(ctf, (int64_t)access->offset);
        add_number(ctf, (int64_t)access->length);
        add_number(ctf, access->write);
    }
}

static void add_kernel_event(struct ctf *ctf, const struct event *event,
                             const struct observation *seen)
{
    int64_t end = seen->time + MAX(seen->duration, 0);
    if (event->kind == EVENT_SCHEDULE) {
        begin_event(ctf, CTF_SCHEDULE, event, end);
        add_text(ctf, kernel_event_name(event));
        add_number(ctf, (int64_t)event->schedule.cpu);
        add_number(ctf, seen->time);
        add_number(ctf, seen->duration);
    } else if (event->kind == EVENT_DISK) {
        begin_event(ctf, CTF_DISK, event, end);
        add_text(ctf, event_text(event, SLOT_SUBJECT));
        add_text(ctf, kernel_event_name(event));
        add_number(ctf, (int64_t)event->disk.offset);
        add_number(ctf, (int64_t)event->disk.length);
        add_text(ctf, seen->file);
        add_number(ctf, seen->offset);
        add_number(ctf, (int64_t)event->disk.failed);
        add_number(ctf, seen->time);
        add_number(ctf, (int64_t)event->disk.queue_time);
        add_number(ctf, seen->duration);
    } else {
        begin_event(ctf, CTF_FAULT, event, end);
        add_number(ctf, (int64_t)event->fault.address);
        add_text(ctf, kernel_event_name(event));
        add_text(ctf, seen->file);
        add_number(ctf, seen->offset);
    }
}

static void add_other_event(struct ctf *ctf, const struct event *event,
                            const struct observation *seen)
{
    int64_t time = seen->time;
    const uint64_t *words = event_words(event, SLOT_SUBJECT, SAMPLE_WORDS);
    switch (event->kind) {
    case EVENT_TASK:
        begin_event(ctf, CTF_TASK, event, time);
        add_number(ctf, event->task.creator_tid);
        add_number(ctf, event->task.parent_pid);
        add_command(ctf, event);
        break;
    case EVENT_EXEC:
        begin_event(ctf, CTF_EXEC, event, time);
        add_number(ctf, event->exec.former_tid);
        add_text(ctf, event_text(event, SLOT_EXECUTABLE));
        add_command(ctf, event);
        break;
    case EVENT_EXIT:
        begin_event(ctf, CTF_EXIT, event, time);
        add_number(ctf, event->exit.wait_status);
        add_number(ctf, (int64_t)event->exit.detached);
        break;
    case EVENT_SIGNAL:
        begin_event(ctf, CTF_SIGNAL, event, time);
        add_number(ctf, event->signal.number);
        add_text(ctf, seen->signal);
        break;
    case EVENT_SAMPLE:
        if (!words)
            break;
        begin_event(ctf, CTF_SAMPLE, event, time);
        buffer_add(&ctf->packet, words, sizeof(struct process_sample));
        break;
    case EVENT_RESIDENCY:
        begin_event(ctf, CTF_RESIDENCY, event, time);
        add_text(ctf, event_text(event, SLOT_SUBJECT));
        add_number(ctf, (int64_t)event->residency.mapped_bytes);
        add_number(ctf, (int64_t)event->residency.resident_bytes);
        break;
    case EVENT_PROBE:
        begin_event(ctf, CTF_PROBE, event, time);
        add_text(ctf, event_text(event, SLOT_SUBJECT));
        add_text(ctf, event_text(event, SLOT_MESSAGE));
        break;
    case EVENT_BLOCK:
        begin_event(ctf, CTF_BLOCK, event, time);
        add_number(ctf, (int64_t)event->block.number);
        break;
    case EVENT_SCHEDULE:
    case EVENT_DISK:
    case EVENT_FAULT:
        add_kernel_event(ctf, event, seen);
        break;
    case EVENT_NOTE:
        begin_event(ctf, CTF_NOTE, event, time);
        add_text(ctf, event_text(event, SLOT_MESSAGE));
        break;
    default:
        break;
    }
}

static void take_event(struct sink *sink, const struct event *event, const struct effect *effect)
{
    struct ctf *ctf = (struct ctf *)sink;
    struct observation seen = observe_event(&ctf->observer, event, effect);
    ctf->started = true;
    if (event->kind == EVENT_START)
        ctf->since_epoch = event->start.time_base == TIME_EPOCH;
    if (event->kind == EVENT_TOUCH)
        add_touches(ctf, event, effect, seen.time);
    else if (event->kind != EVENT_CALL &&
             !(event->kind == EVENT_REQUEST && event_is_analysed(event)))
        add_other_event(ctf, event, &seen);
    else if (!(event->flags & CALL_WITHDRAWN))
        add_call(ctf, event, &seen);
}

/* The two files belong together, so a full disk must show before either replaces an older one. */
static bool commit(struct ctf *ctf, struct failure *failure)
{
    write_packet(ctf);
    write_metadata(ctf->metadata.stream, &ctf->calls, ctf->observer.timed, ctf->since_epoch);
    if (fflush(ctf->metadata.stream) != 0)
        return FAIL(failure, "cannot write %s: %m", ctf->metadata.path);
    return output_commit(&ctf->events, failure) && output_commit(&ctf->metadata, failure);
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct ctf *ctf = (struct ctf *)sink;
    bool written = !ctf->started || commit(ctf, failure);
    output_discard(&ctf->events);
    output_discard(&ctf->metadata);
    if (ctf->new_folder && (!ctf->started || !written))
        rmdir(ctf->new_folder);
    observer_free(&ctf->observer);
    buffer_free(&ctf->packet);
    buffer_free(&ctf->command);
    free(ctf->new_folder);
    free(ctf);
    return written;
}

bool ctf_has_file(const char *name)
{
    return strcmp(name, "events") == 0 || strcmp(name, "metadata") == 0;
}

struct sink *ctf_open(const char *folder, struct failure *failure)
{
    bool created = mkdir(folder, 0777) == 0;
    if (!created && errno != EEXIST) {
        failure_set(failure, "cannot create the folder %s: %m", folder);
        return NULL;
    }
    struct ctf *ctf = allocate(1, sizeof *ctf);
    ctf->sink = (struct sink){observer_needs, take_event, NULL, finish, .uses_effects = true};
    ctf->new_folder = created ? copy_string(folder) : NULL;
    if (output_open(&ctf->events, folder, "events", failure) &&
        output_open(&ctf->metadata, folder, "metadata", failure))
        return &ctf->sink;
    finish(&ctf->sink, failure);
    return NULL;
}
