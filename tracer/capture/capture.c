#include "tracer/capture/capture.h"

#include <errno.h>
#include <limits.h>

#include "tracer/capture/descriptor_detail.h"
#include "tracer/capture/descriptors.h"
#include "tracer/capture/network.h"
#include "tracer/capture/process_names.h"
#include "tracer/capture/stat_layouts.h"
#include "tracer/tracee/memory.h"

enum { PATH_PIECE = 512 };

static bool read_all(const struct memory_reader *memory, uint64_t address, void *out, size_t size)
{
    return address && memory->read(memory->context, address, out, size) == size;
}

static void capture_string(struct event_builder *call, int slot, const struct memory_reader *memory)
{
    uint64_t address = call->event.args[slot];
    if (!address)
        return;
    char *text = builder_room(call, PATH_MAX);
    /* The next page may be one that never comes, as under userfaultfd. No piece reaches into it. */
    size_t size = 0;
    for (bool goes_on = true; goes_on && size < PATH_MAX;) {
        size_t wanted = MIN(PATH_PIECE - (address + size) % PATH_PIECE, PATH_MAX - size);
        size_t got = memory->read(memory->context, address + size, text + size, wanted);
        goes_on = got == wanted && !memchr(text + size, '\0', got);
        size += got;
    }
    size_t length = strnlen(text, size);
    if (length < size)
        builder_commit(call, ATTACH_STRING, slot, length);
    else if (size == PATH_MAX)
        builder_commit(call, ATTACH_STRING, slot, size - 1)->flags = ATTACHMENT_TRUNCATED;
}

static void capture_words(struct event_builder *call, int slot, size_t count, size_t width,
                          const struct memory_reader *memory)
{
    char bytes[4 * sizeof(uint64_t)];
    uint64_t words[4] = {0};
    if (!read_all(memory, call->event.args[slot], bytes, count * width))
        return;
    for (size_t i = 0; i < count; i++)
        memcpy(&words[i], bytes + i * width, width);
    builder_attach(call, ATTACH_WORDS, slot, words, count * sizeof words[0]);
}

static void capture_pointers(struct event_builder *call, const struct memory_reader *memory)
{
    const struct event *event = &call->event;
    const struct syscall *row = syscall_row(event->call);
    for (int slot = 0; slot < row->argument_count; slot++) {
        enum role role = row->arguments[slot].role;
        bool narrow = event->call == CALL_sendfile && event->abi == ABI_I386;
        if (row->arguments[slot].kind == ARG_PATH || role == ROLE_PATH || role == ROLE_PATH2)
            capture_string(call, slot, memory);
        else if (role == ROLE_OFFSET_POINTER || role == ROLE_OFFSET2_POINTER ||
                 role == ROLE_FLAGS_POINTER)
            capture_words(call, slot, 1, narrow ? 4 : 8, memory);
    }
    if (event->flags & CALL_COUNTED)
        network_capture_entry(call, memory);
    if (row->operation == OP_IOCTL && event_value(event, ROLE_COMMAND, 0) == REQUEST_FICLONERANGE)
        capture_words(call, event_slot(event, ROLE_VALUE), 4, 8, memory);
}

static void identify_role(struct capture *capture, pid_t tid, struct event_builder *builder,
                          enum role role, bool follow, int destination)
{
    const struct event *call = &builder->event;
    enum role folder = role == ROLE_PATH ? ROLE_DIR : ROLE_DIR2;
    int slot = event_slot(call, role);
    const char *given = event_string(call, ATTACH_STRING, slot);
    if (!given)
        return;
    char *path = copy_string(given); /* Attaching moves the original. */
    identify_path(capture, tid, (int)event_value(call, folder, AT_FDCWD), path, follow,
                  (struct destination){builder, destination, 0});
    free(path);
}

/* Once the call has run, the path no longer leads to the file that it acted on. */
static void identify_paths(struct capture *capture, pid_t tid, struct event_builder *builder)
{
    const struct event *call = &builder->event;
    enum operation operation = syscall_row(call->call)->operation;
    if (operation != OP_RENAME && operation != OP_LINK && operation != OP_UNLINK &&
        operation != OP_TRUNCATE)
        return;
    bool follow = operation == OP_TRUNCATE ||
                  (operation == OP_LINK && (event_value(call, ROLE_FLAGS, 0) & AT_SYMLINK_FOLLOW));
    identify_role(capture, tid, builder, ROLE_PATH, follow, event_slot(call, ROLE_PATH));
    identify_role(capture, tid, builder, ROLE_PATH2, false, event_slot(call, ROLE_PATH2));
}

static bool is_printed(const struct capture *capture, const struct event *call)
{
    return call_set_has(&capture->needs.contents, call->call);
}

/* The fast path's descriptors may be closed by now; the listing asks the model for those. */
static bool shows_names(const struct capture *capture, const struct event *call)
{
    return capture->needs.descriptor_names != NAMES_NONE && is_printed(capture, call) &&
           !(call->flags & CALL_UNSTOPPED);
}

static void decorate(struct capture *capture, struct tracee *task, int fd, struct destination place)
{
    if (fd < 0 && fd != AT_FDCWD)
        return;
    if (!event_attachment_at(&task->call.event, ATTACH_NAME, place.slot, place.index) &&
        !name_descriptor(task->tid, fd, place))
        return;
    if (capture->needs.descriptor_names == NAMES_DETAILS && fd >= 0)
        attach_descriptor_detail(task, fd, place);
}

static size_t read_stopped(void *context, uint64_t address, void *out, size_t size)
{
    return memory_read(((struct stopped_task *)context)->task, address, out, size);
}

static void decorate_nested(void *context, struct event_builder *call, int fd, int slot,
                            uint32_t index)
{
    struct stopped_task *source = context;
    if (shows_names(source->capture, &call->event))
        decorate(source->capture, source->task, fd, (struct destination){call, slot, index});
}

static int ask_netlink_protocol(void *context, int fd)
{
    return descriptor_netlink_protocol(((struct stopped_task *)context)->task, fd);
}

static void name_process(void *context, struct event_builder *event, int id)
{
    attach_process(((struct stopped_task *)context)->task, event, id);
}

struct memory_reader capture_reader(struct stopped_task *source)
{
    return (struct memory_reader){.read = read_stopped,
                                  .describe = decorate_nested,
                                  .netlink_protocol = ask_netlink_protocol,
                                  .name_process = name_process,
                                  .context = source};
}

static void decorate_arguments(struct capture *capture, struct tracee *task)
{
    const struct syscall *row = syscall_row(task->call.event.call);
    for (int slot = 0; slot < row->argument_count; slot++) {
        int fd = (int)task->call.event.args[slot];
        enum argument_kind kind = row->arguments[slot].kind;
        if (kind == ARG_DIRFD || (kind == ARG_FD && fd >= 0))
            decorate(capture, task, fd, (struct destination){&task->call, slot, 0});
    }
}

void capture_entry(struct capture *capture, struct tracee *task, const struct memory_reader *memory)
{
    const struct event *call = &task->call.event;
    capture_pointers(&task->call, memory);
    if (capture->needs.analysed_calls && !(call->flags & CALL_UNSTOPPED))
        identify_paths(capture, task->tid, &task->call);
    if (shows_names(capture, call))
        decorate_arguments(capture, task);
    if (is_printed(capture, call))
        contents_capture(&task->call, PHASE_ENTRY, memory, &capture->needs);
}

static void capture_stat(struct event_builder *call, const struct memory_reader *memory)
{
    const struct event *event = &call->event;
    int slot = event_slot(event, ROLE_STAT);
    char bytes[MAX_STAT_SIZE];
    if (slot < 0 || !read_all(memory, event->args[slot], bytes, stat_size(event->call, event->abi)))
        return;
    struct file_identity identity = identity_from_stat(event->call, event->abi, bytes);
    builder_attach(call, ATTACH_IDENTITY, slot, &identity, sizeof identity);
}

static void capture_new_descriptor(struct capture *capture, struct tracee *task, int fd,
                                   const struct found_file *found, struct destination place)
{
    if (found && found[place.index].identity)
        attach_found_file(capture, task->tid, found[place.index], place);
    else if (capture->needs.analysed_calls && !identify_descriptor(capture, task->tid, fd, place) &&
             errno == EACCES && !task->exiting)
        warn_of_hidden_task(capture, task);
}

static void capture_pair(struct capture *capture, struct tracee *task,
                         const struct memory_reader *memory, const struct found_file *found)
{
    int slot = event_slot(&task->call.event, ROLE_FD_PAIR);
    capture_words(&task->call, slot, 2, sizeof(int), memory);
    for (uint32_t i = 0; i < 2; i++) {
        const uint64_t *pair = event_words(&task->call.event, slot, 2);
        if (!pair)
            return;
        int fd = (int)pair[i];
        capture_new_descriptor(capture, task, fd, found,
                               (struct destination){&task->call, slot, i});
        if (shows_names(capture, &task->call.event))
            decorate(capture, task, fd, (struct destination){&task->call, slot, i});
    }
}

static void capture_outcome(struct capture *capture, struct tracee *task,
                            const struct memory_reader *memory, const struct found_file *found)
{
    const struct event *call = &task->call.event;
    struct destination result = {&task->call, SLOT_RESULT, 0};
    switch (syscall_row(call->call)->operation) {
    case OP_OPEN:
    case OP_NEW_FD:
        capture_new_descriptor(capture, task, (int)call->result, found, result);
        break;
    case OP_ACCEPT:
        if (call->flags & CALL_COUNTED)
            capture_new_descriptor(capture, task, (int)call->result, found, result);
        break;
    case OP_NEW_FD_PAIR:
        capture_pair(capture, task, memory, found);
        break;
    case OP_STAT:
        capture_stat(&task->call, memory);
        break;
    case OP_SEEK:
        if (event_has(call, ROLE_RESULT_POINTER))
            capture_words(&task->call, event_slot(call, ROLE_RESULT_POINTER), 1, 8, memory);
        break;
    case OP_CHDIR:
        result.slot = event_slot(call, ROLE_PATH);
        if (result.slot >= 0 && found && found->name)
            attach_found_file(capture, task->tid, *found, result);
        else if (result.slot >= 0)
            name_descriptor(task->tid, AT_FDCWD, result);
        break;
    default:
        break;
    }
    if (call->flags & CALL_COUNTED)
        network_capture_exit(task, &task->call, memory);
    if (shows_names(capture, call) && call_returned_descriptor(call))
        decorate(capture, task, (int)call->result, result);
}

void capture_exit(struct capture *capture, struct tracee *task, const struct memory_reader *memory,
                  const struct found_file *found)
{
    if (event_succeeded(&task->call.event))
        capture_outcome(capture, task, memory, found);
    if (is_printed(capture, &task->call.event))
        contents_capture(&task->call, PHASE_EXIT, memory, &capture->needs);
}

void capture_request(struct capture *capture, struct tracee *task, struct event_builder *request,
                     bool opens_into_ring)
{
    struct stopped_task source = {capture, task};
    struct memory_reader memory = capture_reader(&source);
    capture_pointers(request, &memory);
    if (!capture->needs.analysed_calls)
        return;
    identify_paths(capture, task->tid, request);
    if (opens_into_ring)
        identify_role(capture, task->tid, request, ROLE_PATH, true, SLOT_SUBJECT);
}

/* A file that is opened straight into a ring has no descriptor to ask. */
void capture_opened_by_request(struct capture *capture, struct tracee *task,
                               struct event_builder *request)
{
    const struct event *event = &request->event;
    if (event->result < FIRST_FIXED_FILE) {
        identify_descriptor(capture, task->tid, (int)event->result,
                            (struct destination){request, SLOT_RESULT, 0});
        descriptors_after_request(task, event);
    } else if ((event_flags(event, 0) & O_TMPFILE) != O_TMPFILE) {
        identify_role(capture, task->tid, request, ROLE_PATH, true, SLOT_RESULT);
        /* The requests that were linked to it may have written since. */
        const struct file_identity *before = event_identity(event, SLOT_SUBJECT, 0);
        struct file_identity *after = (struct file_identity *)event_identity(event, SLOT_RESULT, 0);
        if (after)
            after->size = before ? before->size : 0;
    }
}
