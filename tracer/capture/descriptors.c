#include "tracer/capture/descriptors.h"

#include <errno.h>
#include <linux/close_range.h>
#include <linux/kcmp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/abi/contents.h"
#include "tracer/arch/protocol.h"
#include "tracer/capture/emit.h"
#include "tracer/capture/identity.h"
#include "tracer/capture/network.h"
#include "tracer/capture/twins.h"
#include "tracer/proc/procfs.h"

static uint64_t entry_of(const struct known_descriptors *table, int64_t fd)
{
    return (uint64_t)fd < table->entries.count ? table->entries.items[fd] & ~(uint64_t)ENTRY_SORTED
                                               : 0;
}

struct known_descriptors *descriptors_create(void)
{
    return descriptors_share(allocate(1, sizeof(struct known_descriptors)));
}

struct known_descriptors *descriptors_share(struct known_descriptors *table)
{
    table->users++;
    return table;
}

struct known_descriptors *descriptors_copy(const struct known_descriptors *table)
{
    struct known_descriptors *copy = descriptors_create();
    for (size_t fd = 0; fd < table->entries.count; fd++) {
        uint64_t entry = entry_of(table, (int64_t)fd);
        ARRAY_PUSH(copy->entries, entry && table->users > 1 ? entry | ENTRY_DOUBTED : entry);
    }
    return copy;
}

void descriptors_release(struct known_descriptors *table)
{
    if (--table->users > 0)
        return;
    twins_free(table);
    free(table->entries.items);
    free(table);
}

static void unshare_table(struct tracee *task)
{
    struct known_descriptors *shared = task->descriptors;
    if (shared->users == 1)
        return;
    task->descriptors = descriptors_copy(shared);
    descriptors_release(shared);
}

static bool is_known(uint64_t entry)
{
    return (entry & (ENTRY_KNOWN | ENTRY_DOUBTED)) == ENTRY_KNOWN;
}

static bool may_pass(const struct known_descriptors *table, uint64_t entry)
{
    return is_known(entry) && !table->replacements &&
           (entry >> ENTRY_HASH_SHIFT || !table->gate_files_only);
}

void descriptors_set_gate(struct known_descriptors *table, uint8_t *gate, bool files_only)
{
    table->gate = gate;
    table->gate_files_only = files_only;
    for (size_t fd = 0; gate && fd < table->entries.count && fd < GATE_SIZE; fd++)
        gate[fd] = may_pass(table, table->entries.items[fd]);
}

uint8_t *descriptors_remove_gate(struct known_descriptors *table)
{
    uint8_t *gate = table->gate;
    memset(gate, 0, table->entries.count < GATE_SIZE ? table->entries.count : GATE_SIZE);
    table->gate = NULL;
    return gate;
}

/* The stub keeps the gate for its own calls, and has moved on by the time that we see them. */
static void set_entry(struct tracee *task, int64_t fd, uint64_t entry)
{
    struct known_descriptors *table = task->descriptors;
    if (fd < 0 || (!entry && (size_t)fd >= table->entries.count))
        return;
    if ((size_t)fd >= table->entries.count) {
        ARRAY_RESERVE(table->entries, (size_t)fd + 1);
        table->entries.count = (size_t)fd + 1;
    }
    table->entries.items[fd] = entry;
    if (table->gate && fd < GATE_SIZE && !(task->call.event.flags & CALL_UNSTOPPED))
        table->gate[fd] = may_pass(table, entry);
}

/* For a few descriptors, this is quicker than listing them. False if the kernel will not say. */
static bool forget_closed_one_by_one(struct tracee *task)
{
    enum { MOST_TRIED = 24 };
    struct known_descriptors *table = task->descriptors;
    for (size_t fd = 0, tried = 0; fd < table->entries.count; fd++) {
        if (!table->entries.items[fd] ||
            (++tried <= MOST_TRIED &&
             syscall(SYS_kcmp, task->tid, task->tid, KCMP_FILE, fd, fd) == 0))
            continue;
        if (tried > MOST_TRIED || errno != EBADF)
            return false;
        table->entries.items[fd] = 0;
    }
    return true;
}

void descriptors_after_exec(struct tracee *task)
{
    unshare_table(task);
    struct known_descriptors *table = task->descriptors;
    struct number_list open;
    if (forget_closed_one_by_one(task) || !proc_list(task->tid, "fd", &open))
        return;
    uint64_t *survivors = allocate(table->entries.capacity, sizeof *survivors);
    for (size_t i = 0; i < open.count; i++)
        if (entry_of(table, open.items[i]))
            survivors[open.items[i]] = table->entries.items[open.items[i]];
    free(table->entries.items);
    table->entries.items = survivors;
    free(open.items);
}

static uint64_t entry_for(const struct file_identity *identity)
{
    if (!identity || S_ISFIFO(identity->mode) || S_ISSOCK(identity->mode) ||
        S_ISCHR(identity->mode) || !(identity->mode & S_IFMT))
        return ENTRY_KNOWN;
    uint64_t hash = identity->inode * 0x9e3779b97f4a7c15U + identity->device;
    return (hash | 1) << ENTRY_HASH_SHIFT | ENTRY_KNOWN;
}

void warn_of_hidden_task(struct capture *capture, const struct tracee *task)
{
    emit_warning(capture,
                 "process %d is not dumpable, so /proc hides its files: they go by the names that "
                 "it opened, or are unknown; trace as root to see them",
                 task->process->pid);
}

static void describe(struct capture *capture, struct tracee *task, int fd)
{
    struct event *event = emit_begin(capture, EVENT_DESCRIPTOR, task);
    if (!identify_descriptor(capture, task->tid, fd,
                             (struct destination){&capture->scratch, SLOT_SUBJECT, 0})) {
        if (errno == EACCES && !task->exiting)
            warn_of_hidden_task(capture, task);
        return;
    }
    struct buffer info = {0};
    procfs_read(proc_numbered_path(task->tid, "fdinfo", fd).text, &info);
    event->descriptor.fd = fd;
    event->descriptor.offset = proc_number(&info, "pos", 10);
    event->descriptor.open_flags = proc_number(&info, "flags", 8);
    buffer_free(&info);

    uint64_t entry = entry_for(event_identity(event, SLOT_SUBJECT, 0));
    if (entry >> ENTRY_HASH_SHIFT)
        find_twin(capture, task, entry, event);
    else if (capture->needs.network)
        attach_peer(task, fd, event_identity(event, SLOT_SUBJECT, 0), &capture->scratch);
    emit_send(capture);
    set_entry(task, fd, entry);
}

void descriptors_require(struct capture *capture, struct tracee *task, int fd)
{
    uint64_t entry = entry_of(task->descriptors, fd);
    if (is_known(entry))
        set_entry(task, fd, task->descriptors->entries.items[fd]);
    else if (fd >= 0)
        describe(capture, task, fd);
}

static void forget_range(struct tracee *task, uint64_t first, uint64_t last)
{
    for (uint64_t fd = first; fd <= last && fd < task->descriptors->entries.count; fd++)
        set_entry(task, (int64_t)fd, 0);
}

static bool has_open_gate(const struct known_descriptors *table, int fd)
{
    return table->gate && (unsigned)fd < GATE_SIZE && table->gate[fd];
}

static int64_t clone_source(const struct event *call)
{
    const uint64_t *range = event_words(call, event_slot(call, ROLE_VALUE), 4);
    if (range)
        return (int64_t)range[0];
    return event_value(call, ROLE_COMMAND, 0) == REQUEST_FICLONE ? event_value(call, ROLE_VALUE, -1)
                                                                 : -1;
}

bool descriptors_require_used(struct capture *capture, struct tracee *task)
{
    const struct event *call = &task->call.event;
    enum operation operation = syscall_row(call->call)->operation;
    if (operation == OP_MAP && (event_value(call, ROLE_FLAGS, 0) & MAP_ANONYMOUS))
        return false;
    int64_t used[] = {event_value(call, ROLE_FD, event_value(call, ROLE_DIR, -1)),
                      operation == OP_COPY    ? event_value(call, ROLE_FD2, -1)
                      : operation == OP_IOCTL ? clone_source(call)
                                              : event_value(call, ROLE_DIR2, -1)};
    bool opened = false;
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        int fd = (int)used[i];
        /* The stub is at work on the gate's memory, and has passed it already. */
        if (fd < 0 || (call->flags & CALL_UNSTOPPED && is_known(entry_of(task->descriptors, fd))))
            continue;
        bool was_open = has_open_gate(task->descriptors, fd);
        descriptors_require(capture, task, fd);
        opened |= !was_open && has_open_gate(task->descriptors, fd);
    }
    return opened;
}

/* A number is free as soon as the call starts, and another thread may be given it at once. */
static void forget_closed(struct tracee *task, enum operation operation)
{
    const struct event *call = &task->call.event;
    if (operation == OP_CLOSE) {
        set_entry(task, event_value(call, ROLE_FD, -1), 0);
        return;
    }
    int64_t flags = event_value(call, ROLE_FLAGS, 0);
    if (flags & CLOSE_RANGE_UNSHARE)
        unshare_table(task);
    if (!(flags & CLOSE_RANGE_CLOEXEC))
        forget_range(task, (uint32_t)event_value(call, ROLE_VALUE, 0),
                     (uint32_t)event_value(call, ROLE_VALUE2, 0));
}

/* Until we see dup2 end, the stub would log calls on the new file as if they were on the old. */
static void begin_replacement(struct tracee *task, int64_t fd)
{
    task->replacing = true;
    task->descriptors->replacements++;
    set_entry(task, fd, entry_of(task->descriptors, fd));
}

void descriptors_end_call(struct tracee *task)
{
    task->descriptors->replacements -= task->replacing;
    task->replacing = false;
}

void descriptors_before_call(struct capture *capture, struct tracee *task)
{
    const struct event *call = &task->call.event;
    enum operation operation = syscall_row(call->call)->operation;
    descriptors_require_used(capture, task);
    if (operation == OP_DUP && event_has(call, ROLE_FD2))
        begin_replacement(task, event_value(call, ROLE_FD2, -1));
    else if (operation == OP_CLOSE || operation == OP_CLOSE_RANGE)
        forget_closed(task, operation);
}

void descriptors_after_call(struct tracee *task)
{
    const struct event *call = &task->call.event;
    descriptors_end_call(task);
    if (!event_succeeded(call))
        return;
    const uint64_t *pair;
    switch (syscall_row(call->call)->operation) {
    case OP_OPEN:
    case OP_NEW_FD:
    case OP_ACCEPT:
        set_entry(task, call->result, entry_for(event_identity(call, SLOT_RESULT, 0)));
        break;
    case OP_NEW_FD_PAIR:
        pair = event_words(call, event_slot(call, ROLE_FD_PAIR), 2);
        for (int i = 0; pair && i < 2; i++)
            set_entry(task, (int64_t)pair[i], ENTRY_KNOWN);
        break;
    case OP_DUP:
    case OP_FCNTL:
        if (call_returned_descriptor(call))
            set_entry(task, call->result,
                      entry_of(task->descriptors, event_value(call, ROLE_FD, -1)));
        break;
    case OP_UNSHARE:
        if (event_value(call, ROLE_FLAGS, 0) & CLONE_FILES)
            unshare_table(task);
        break;
    default:
        break;
    }
}

void descriptors_before_request(struct capture *capture, struct tracee *task,
                                const struct event *request)
{
    static const enum role roles[] = {ROLE_FD, ROLE_FD2, ROLE_DIR, ROLE_DIR2};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        int64_t fd = event_value(request, roles[i], -1);
        if (fd >= 0 && fd < FIRST_FIXED_FILE)
            descriptors_require(capture, task, (int)fd);
    }
    if (request->call == CALL_close)
        set_entry(task, event_value(request, ROLE_FD, -1), 0);
}

void descriptors_after_request(struct tracee *task, const struct event *request)
{
    set_entry(task, request->result, entry_for(event_identity(request, SLOT_RESULT, 0)));
}
