#include "analysis/timeline/observer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "stctrace/clock.h"

#define LATEST_TIME (INT64_MAX / 2)

struct entered_call {
    struct buffer file, target;
};

struct file_roles {
    enum role fd, folder, path;
};

static const struct file_roles first_file = {ROLE_FD, ROLE_DIR, ROLE_PATH};
static const struct file_roles second_file = {ROLE_FD2, ROLE_DIR2, ROLE_PATH2};

void observer_init(struct observer *observer)
{
    *observer = (struct observer){.lookup = descriptor_lookup_create()};
}

static void free_entered(struct entered_call *call)
{
    if (!call)
        return;
    buffer_free(&call->file);
    buffer_free(&call->target);
    free(call);
}

void observer_free(struct observer *observer)
{
    struct failure none = {0};
    observer->lookup->sink.finish(&observer->lookup->sink, &none);
    MAP_FOR_EACH (entry, &observer->entered)
        free_entered(entry->value);
    map_free(&observer->entered);
    buffer_free(&observer->file);
    buffer_free(&observer->target);
}

void observer_needs(struct observer *observer, struct needs *needs)
{
    observer->lookup->sink.needs(&observer->lookup->sink, needs);
    needs->analysed_calls = true;
    needs->samples = true;
}

const char *call_name(enum call_id call)
{
    return call == CALL_UNKNOWN ? "syscall" : syscall_row(call)->name;
}

const char *text_at(const struct event *event, int slot)
{
    const char *text = event_string(event, ATTACH_STRING, slot);
    if (!text)
        text = event_string(event, ATTACH_NAME, slot);
    return text ? text : "";
}

void add_command_line(struct buffer *out, const struct event *event, size_t limit)
{
    const struct attachment *command = event_attachment(event, ATTACH_STRING, SLOT_COMMAND);
    const char *bytes = command ? command->data : NULL;
    for (size_t i = 0; command && i < command->size && i < limit; i++)
        buffer_add_byte(out, (char)(bytes[i] ? bytes[i] : ' '));
    if (command && command->size > limit)
        buffer_add_string(out, "...");
}

static const char *descriptor_name(struct observer *observer, const struct event *event,
                                   enum role role, int64_t fallback)
{
    int slot = event_slot(event, role);
    const char *told = slot < 0 ? NULL : event_string(event, ATTACH_NAME, slot);
    if (told || (slot >= 0 && !event_has(event, role)))
        return told;
    int fd = (int)event_value(event, role, fallback);
    struct descriptor_facts facts;
    bool usable = fd >= 0 || (fd == AT_FDCWD && fallback == AT_FDCWD);
    return usable && observer->lookup->find(observer->lookup, event, fd, &facts) ? facts.name
                                                                                 : NULL;
}

static void name_file(struct observer *observer, const struct event *event,
                      const struct file_roles *roles, struct buffer *out)
{
    out->size = 0;
    int slot = event_slot(event, roles->path);
    const char *name = slot < 0 ? descriptor_name(observer, event, roles->fd, NOT_KNOWN)
                                : event_string(event, ATTACH_NAME, slot);
    if (name || slot < 0) {
        buffer_add_string(out, name ? name : "");
        return;
    }
    const char *path = event_string(event, ATTACH_STRING, slot);
    bool is_link_text = syscall_row(event->call)->operation == OP_SYMLINK && roles == &first_file;
    if (!path && event_value(event, roles->folder, AT_FDCWD) == AT_FDCWD)
        return;
    if (!is_link_text && (!path || path[0] != '/'))
        name = descriptor_name(observer, event, roles->folder, AT_FDCWD);
    buffer_add_string(out, name ? name : "");
    if (path && path[0] && out->size && out->bytes[out->size - 1] != '/')
        buffer_add_byte(out, '/');
    buffer_add_string(out, path ? path : "");
}

/* A descriptor means what it did on entry: another thread may have closed it since. */
static void remember_entry(struct observer *observer, const struct event *event)
{
    struct entered_call *call = allocate(1, sizeof *call);
    name_file(observer, event, &first_file, &call->file);
    name_file(observer, event, &second_file, &call->target);
    free_entered(map_remove(&observer->entered, task_key(event->host, event->tid)));
    map_put(&observer->entered, task_key(event->host, event->tid), call);
}

static void name_files(struct observer *observer, const struct event *event)
{
    struct entered_call *call = map_remove(&observer->entered, task_key(event->host, event->tid));
    if (call && (event->flags & CALL_WAS_ENTERED)) {
        observer->file.size = observer->target.size = 0;
        buffer_add(&observer->file, call->file.bytes, call->file.size);
        buffer_add(&observer->target, call->target.bytes, call->target.size);
    } else {
        name_file(observer, event, &first_file, &observer->file);
        name_file(observer, event, &second_file, &observer->target);
    }
    free_entered(call);

    const char *opened = event_string(event, ATTACH_NAME, SLOT_RESULT);
    if (opened && (syscall_row(event->call)->operation == OP_OPEN || !observer->file.size)) {
        observer->file.size = 0;
        buffer_add_string(&observer->file, opened);
    }
}

static int64_t offset_of(struct observer *observer, const struct event *event, int fd)
{
    enum operation operation = syscall_row(event->call)->operation;
    int64_t given = event_value(event, ROLE_OFFSET, NOT_KNOWN);
    if (operation != OP_READ && operation != OP_WRITE)
        return operation == OP_MAP && fd >= 0 && given >= 0 ? given : NOT_KNOWN;

    struct descriptor_facts facts;
    bool found = (given < 0 || operation == OP_WRITE) && fd >= 0 &&
                 observer->lookup->find(observer->lookup, event, fd, &facts) && facts.name &&
                 strcmp(facts.name, buffer_string(&observer->file)) == 0;
    if (operation == OP_WRITE && ((found && (facts.open_flags & O_APPEND)) ||
                                  (event_value(event, ROLE_FLAGS, 0) & RWF_APPEND)))
        return NOT_KNOWN;
    if (given >= 0)
        return given;
    bool positioned = found && facts.offset_known && facts.offset <= INT64_MAX &&
                      facts.name[0] == '/' &&
                      (!(facts.identity.known & IDENTITY_MODE) || S_ISREG(facts.identity.mode));
    return positioned ? (int64_t)facts.offset : NOT_KNOWN;
}

static const char *error_of(struct observer *observer, const struct event *event)
{
    if (!(event->flags & KNOWN_RESULT) || !result_is_error(event->result))
        return "";
    const char *name = errno_name((int)-event->result);
    if (name)
        return name;
    snprintf(observer->error, sizeof observer->error, "errno %d", (int)-event->result);
    return observer->error;
}

static int64_t value_or_unknown(const struct event *event, enum role role)
{
    int64_t value = event_value(event, role, NOT_KNOWN);
    return value < 0 ? NOT_KNOWN : value;
}

static void observe_call(struct observer *observer, const struct event *event,
                         struct observation *seen)
{
    name_files(observer, event);
    seen->file = buffer_string(&observer->file);
    seen->target = buffer_string(&observer->target);
    seen->error = error_of(observer, event);
    seen->fd = value_or_unknown(event, ROLE_FD);
    seen->length = value_or_unknown(event, ROLE_LENGTH);
    seen->offset = offset_of(observer, event, (int)seen->fd);
    enum operation operation = syscall_row(event->call)->operation;
    if ((operation == OP_READ || operation == OP_WRITE || operation == OP_COPY) &&
        event_succeeded(event) && event->result > 0)
        seen->bytes = (uint64_t)event->result;
}

static int64_t within_time(int64_t time)
{
    return time < 0 ? 0 : time > LATEST_TIME ? LATEST_TIME : time;
}

static void place_in_time(struct observer *observer, const struct event *event,
                          struct observation *seen)
{
    if (event->flags & KNOWN_TIME) {
        observer->timed = true;
        observer->clock = within_time(event->time);
    }
    seen->time = observer->clock;
    if (event->flags & KNOWN_DURATION)
        seen->duration = within_time(event->duration);
    if (!observer->timed && (event->kind == EVENT_CALL || event->kind == EVENT_BLOCK))
        observer->clock =
            within_time(seen->time + (seen->duration > 0 ? seen->duration : MICROSECOND));
}

struct observation observe(struct observer *observer, const struct event *event)
{
    struct observation seen = {0, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN, 0, "", "", ""};
    place_in_time(observer, event, &seen);
    if (event->kind == EVENT_ENTER)
        remember_entry(observer, event);
    else if (event->kind == EVENT_CALL)
        observe_call(observer, event, &seen);
    else if (event->kind == EVENT_EXIT)
        free_entered(map_remove(&observer->entered, task_key(event->host, event->tid)));
    observer->lookup->sink.event(&observer->lookup->sink, event);
    return seen;
}

struct signal_name name_signal(int64_t number)
{
    struct signal_name name;
    const char *known = number > 0 && number < NSIG ? sigabbrev_np((int)number) : NULL;
    if (known)
        snprintf(name.text, sizeof name.text, "SIG%s", known);
    else
        snprintf(name.text, sizeof name.text, "signal %" PRId64, number);
    return name;
}
