#include "tracer/live/descriptors.h"

#include <errno.h>
#include <linux/close_range.h>
#include <linux/kcmp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/abi/contents.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/fastpath/protocol.h"
#include "tracer/live/emit.h"
#include "tracer/live/identity.h"
#include "tracer/proc/procfs.h"

/* An entry holds these bits and, if the file has positions, a hash of its identity above them. */
enum {
    ENTRY_KNOWN = 1,
    ENTRY_DOUBTED = 2, /* Copied while other threads could have been changing the table. */
    ENTRY_HASH_SHIFT = 2,
};

struct descriptor_table *descriptors_create(void)
{
    return descriptors_share(allocate(1, sizeof(struct descriptor_table)));
}

struct descriptor_table *descriptors_share(struct descriptor_table *table)
{
    table->users++;
    return table;
}

struct descriptor_table *descriptors_copy(const struct descriptor_table *table)
{
    struct descriptor_table *copy = descriptors_create();
    for (size_t fd = 0; fd < table->entries.count; fd++) {
        uint64_t entry = table->entries.items[fd];
        ARRAY_PUSH(copy->entries, entry && table->users > 1 ? entry | ENTRY_DOUBTED : entry);
    }
    return copy;
}

void descriptors_release(struct descriptor_table *table)
{
    if (--table->users > 0)
        return;
    free(table->entries.items);
    free(table);
}

void descriptors_drop_gate(struct task *task)
{
    if (task->descriptors->users == 1)
        task->descriptors->gate = NULL;
}

void descriptors_unshare(struct tracer *tracer, struct task *task)
{
    struct descriptor_table *shared = task->descriptors;
    if (shared->users == 1)
        return;
    fastpath_revoke_lane(tracer, task);
    task->descriptors = descriptors_copy(shared);
    descriptors_release(shared);
}

static uint64_t entry_of(const struct descriptor_table *table, int64_t fd)
{
    return (uint64_t)fd < table->entries.count ? table->entries.items[fd] : 0;
}

static bool is_known(uint64_t entry)
{
    return (entry & (ENTRY_KNOWN | ENTRY_DOUBTED)) == ENTRY_KNOWN;
}

/* The stub keeps the gate for its own calls, and has moved on by the time that we see them. */
static void set_entry(struct task *task, int64_t fd, uint64_t entry)
{
    struct descriptor_table *table = task->descriptors;
    if (fd < 0 || (!entry && (size_t)fd >= table->entries.count))
        return;
    if ((size_t)fd >= table->entries.count) {
        ARRAY_RESERVE(table->entries, (size_t)fd + 1);
        table->entries.count = (size_t)fd + 1;
    }
    table->entries.items[fd] = entry;
    if (table->gate && fd < GATE_SIZE && !(task->call.event.flags & CALL_UNSTOPPED))
        table->gate[fd] = is_known(entry) && !table->replacements &&
                          (entry >> ENTRY_HASH_SHIFT || !table->gate_files_only);
}

void descriptors_after_exec(struct tracer *tracer, struct task *task)
{
    descriptors_unshare(tracer, task);
    struct descriptor_table *table = task->descriptors;
    struct number_list open;
    if (!table->entries.count || !proc_list(task->tid, "fd", &open))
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

static bool find_twin_in(const struct task *other, uint64_t entry, struct event *event)
{
    const struct descriptor_table *table = other->descriptors;
    for (size_t fd = 0; fd < table->entries.count; fd++) {
        if (table->entries.items[fd] == entry &&
            syscall(SYS_kcmp, event->tid, other->tid, KCMP_FILE, event->descriptor.fd, fd) == 0) {
            event->descriptor.twin_tid = other->tid;
            event->descriptor.twin_fd = (int64_t)fd;
            return true;
        }
    }
    return false;
}

static void find_twin(struct tracer *tracer, struct task *task, uint64_t entry, struct event *event)
{
    task->descriptors->last_search = ++tracer->twin_search;
    if (find_twin_in(task, entry, event))
        return;
    MAP_FOR_EACH (item, &tracer->tasks) {
        struct task *other = item->value;
        if (other->held || other->exiting || other->descriptors->last_search == tracer->twin_search)
            continue;
        other->descriptors->last_search = tracer->twin_search;
        if (find_twin_in(other, entry, event))
            return;
    }
}

void warn_of_hidden_task(struct tracer *tracer, const struct task *task)
{
    emit_warning(tracer,
                 "process %d is not dumpable, so /proc hides its files: they go by the names that "
                 "it opened, or are unknown; trace as root to see them",
                 task->process->pid);
}

static void describe(struct tracer *tracer, struct task *task, int fd)
{
    struct event *event = emit_begin(tracer, EVENT_DESCRIPTOR, task);
    if (!identify_descriptor(tracer, task->tid, fd,
                             (struct place){&tracer->scratch, SLOT_SUBJECT, 0})) {
        if (errno == EACCES && !task->exiting)
            warn_of_hidden_task(tracer, task);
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
        find_twin(tracer, task, entry, event);
    emit_send(tracer);
    set_entry(task, fd, entry);
}

void descriptors_require(struct tracer *tracer, struct task *task, int fd)
{
    uint64_t entry = entry_of(task->descriptors, fd);
    if (is_known(entry))
        set_entry(task, fd, entry);
    else if (fd >= 0)
        describe(tracer, task, fd);
}

static void forget_range(struct task *task, uint64_t first, uint64_t last)
{
    for (uint64_t fd = first; fd <= last && fd < task->descriptors->entries.count; fd++)
        set_entry(task, (int64_t)fd, 0);
}

static void require_role(struct tracer *tracer, struct task *task, enum role role)
{
    descriptors_require(tracer, task, (int)event_value(&task->call.event, role, -1));
}

static void require_clone_source(struct tracer *tracer, struct task *task)
{
    const struct event *call = &task->call.event;
    const uint64_t *range = event_words(call, event_slot(call, ROLE_VALUE), 4);
    if (range)
        descriptors_require(tracer, task, (int)range[0]);
    else if (event_value(call, ROLE_COMMAND, 0) == REQUEST_FICLONE)
        require_role(tracer, task, ROLE_VALUE);
}

/* A number is free as soon as the call starts, and another thread may be given it at once. */
static void forget_closed(struct tracer *tracer, struct task *task, enum operation operation)
{
    const struct event *call = &task->call.event;
    if (operation == OP_CLOSE) {
        set_entry(task, event_value(call, ROLE_FD, -1), 0);
        return;
    }
    int64_t flags = event_value(call, ROLE_FLAGS, 0);
    if (flags & CLOSE_RANGE_UNSHARE)
        descriptors_unshare(tracer, task);
    if (!(flags & CLOSE_RANGE_CLOEXEC))
        forget_range(task, (uint32_t)event_value(call, ROLE_VALUE, 0),
                     (uint32_t)event_value(call, ROLE_VALUE2, 0));
}

/* Until we see dup2 end, the stub would log calls on the new file as if they were on the old. */
static void begin_replacement(struct task *task, int64_t fd)
{
    task->replacing = true;
    task->descriptors->replacements++;
    set_entry(task, fd, entry_of(task->descriptors, fd));
}

void descriptors_end_call(struct task *task)
{
    task->descriptors->replacements -= task->replacing;
    task->replacing = false;
}

void descriptors_before_call(struct tracer *tracer, struct task *task)
{
    const struct event *call = &task->call.event;
    enum operation operation = syscall_row(call->call)->operation;
    if (operation == OP_MAP && (event_value(call, ROLE_FLAGS, 0) & MAP_ANONYMOUS))
        return;
    require_role(tracer, task, ROLE_FD);
    if (operation == OP_READ || operation == OP_WRITE)
        return;
    require_role(tracer, task, ROLE_DIR);
    require_role(tracer, task, ROLE_DIR2);
    if (operation == OP_COPY)
        require_role(tracer, task, ROLE_FD2);
    else if (operation == OP_DUP && event_has(call, ROLE_FD2))
        begin_replacement(task, event_value(call, ROLE_FD2, -1));
    else if (operation == OP_IOCTL)
        require_clone_source(tracer, task);
    else if (operation == OP_CLOSE || operation == OP_CLOSE_RANGE)
        forget_closed(tracer, task, operation);
}

void descriptors_after_call(struct tracer *tracer, struct task *task)
{
    const struct event *call = &task->call.event;
    descriptors_end_call(task);
    if (!event_succeeded(call))
        return;
    const uint64_t *pair;
    switch (syscall_row(call->call)->operation) {
    case OP_OPEN:
    case OP_NEW_FD:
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
            descriptors_unshare(tracer, task);
        break;
    default:
        break;
    }
}
