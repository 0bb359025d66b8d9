#include "analysis/timeline/observer.h"

#include <inttypes.h>

#include "analysis/model/model.h"
#include "stctrace/clock.h"

#define LATEST_TIME (INT64_MAX / 2)

const struct sample_field sample_fields[SAMPLE_WORDS] = {
    {"user_time", "sampled CPU time (ms)", "user", true},
    {"system_time", "sampled CPU time (ms)", "system", true},
    {"resident_bytes", "sampled RSS (bytes)", "total", false},
    {"anonymous_resident_bytes", "sampled resident bytes", "anonymous", false},
    {"file_resident_bytes", "sampled resident bytes", "file", false},
    {"anonymous_mapped_bytes", "sampled mapped bytes", "anonymous", false},
    {"file_mapped_bytes", "sampled mapped bytes", "file", false},
    {"minor_faults", "sampled page faults", "minor", false},
    {"major_faults", "sampled page faults", "major", false},
    {"voluntary_switches", "sampled context switches", "voluntary", false},
    {"involuntary_switches", "sampled context switches", "involuntary", false},
    {"storage_read_bytes", "sampled storage bytes", "read", false},
    {"storage_written_bytes", "sampled storage bytes", "written", false},
};

void observer_free(struct observer *observer)
{
    buffer_free(&observer->file);
    buffer_free(&observer->target);
}

void observer_needs(struct sink *sink, struct needs *needs)
{
    (void)sink;
    needs->analysed_calls = needs->samples = needs->kernel_events = true;
}

static const char *one_of(const char *const *names, size_t count, uint64_t index)
{
    return index < count ? names[index] : "other";
}

const char *kernel_event_name(const struct event *event)
{
    static const char *const states[] = {"running", "runnable", "sleeping", "blocked", "stopped"};
    static const char *const operations[] = {"read", "write", "flush", "discard"};
    static const char *const causes[] = {"read", "write", "fetch"};
    if (event->kind == EVENT_SCHEDULE)
        return one_of(states, COUNT_OF(states), event->schedule.state);
    return event->kind == EVENT_DISK
               ? one_of(operations, COUNT_OF(operations), event->disk.operation)
               : one_of(causes, COUNT_OF(causes), event->fault.cause);
}

const char *call_name(enum call_id call)
{
    return call == CALL_UNKNOWN ? "syscall" : syscall_row(call)->name;
}

void add_command_line(struct buffer *out, const struct event *event, size_t limit)
{
    const struct attachment *command = event_attachment(event, ATTACH_STRING, SLOT_COMMAND);
    if (command)
        text_command(out, command->data, command->size, limit);
}

static const char *or_number(struct observer *observer, const char *name, const char *kind,
                             int64_t number)
{
    if (!name)
        snprintf(observer->unnamed, sizeof observer->unnamed, "%s %" PRId64, kind, number);
    return name ? name : observer->unnamed;
}

static int64_t value_or_unknown(const struct event *event, enum role role)
{
    int64_t value = event_value(event, role, NOT_KNOWN);
    return value < 0 ? NOT_KNOWN : value;
}

static void observe_call(struct observer *observer, const struct event *event,
                         const struct effect *effect, struct observation *seen)
{
    seen->file = model_name_file(effect->model, 0, &observer->file);
    seen->target = model_name_file(effect->model, 1, &observer->target);
    if ((event->flags & KNOWN_RESULT) && result_is_error(event->result))
        seen->error = or_number(observer, errno_name((int)-event->result), "errno", -event->result);
    seen->fd = value_or_unknown(event, ROLE_FD);
    bool has_file = seen->fd >= 0;
    seen->fd = seen->fd < FIRST_FIXED_FILE ? seen->fd : NOT_KNOWN;
    seen->length = value_or_unknown(event, ROLE_LENGTH);
    enum operation operation = syscall_row(event->call)->operation;
    if (effect->access_count) {
        seen->bytes = effect->accesses[0].length;
        if (access_has_offset(&effect->accesses[0]))
            seen->offset = (int64_t)effect->accesses[0].offset;
    } else if (has_file && (operation == OP_READ || operation == OP_WRITE || operation == OP_MAP)) {
        seen->offset = value_or_unknown(event, ROLE_OFFSET);
    }
}

static void observe_file(struct observer *observer, const struct event *event,
                         const struct effect *effect, struct observation *seen)
{
    seen->file = path_text(effect->subject->path, &observer->file);
    seen->offset = event->kind == EVENT_FAULT ? (int64_t)effect->map_offset
                                              : MAX(event->disk.file_offset, NOT_KNOWN);
}

static int64_t within_time(int64_t time)
{
    return MIN(MAX(time, 0), LATEST_TIME);
}

struct observation observe_event(struct observer *observer, const struct event *event,
                                 const struct effect *effect)
{
    struct observation seen = {0, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN, 0, "", "", "", ""};
    if (event->flags & KNOWN_TIME) {
        observer->timed = true;
        observer->clock = within_time(event->time);
    }
    seen.time = observer->clock;
    if (event->flags & KNOWN_DURATION)
        seen.duration = within_time(event->duration);
    if (!observer->timed && (event->kind == EVENT_CALL || event->kind == EVENT_BLOCK))
        observer->clock =
            within_time(seen.time + (seen.duration > 0 ? seen.duration : MICROSECOND));
    if (event->kind == EVENT_CALL || event->kind == EVENT_REQUEST)
        observe_call(observer, event, effect, &seen);
    else if ((event->kind == EVENT_DISK || event->kind == EVENT_FAULT) && effect->subject)
        observe_file(observer, event, effect, &seen);
    else if (event->kind == EVENT_SIGNAL)
        seen.signal =
            or_number(observer, signal_name(event->signal.number), "signal", event->signal.number);
    return seen;
}
