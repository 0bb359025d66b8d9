/* Finding io_uring's rings in a task's memory, and reading what is submitted to them. */
#include "tracer/async/state.h"
#include "tracer/proc/mappings.h"
#include "tracer/tracee/memory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum setup_flag {
    SETUP_POLLS_SUBMISSIONS = 1 << 1,
    SETUP_WIDE_SUBMISSIONS = 1 << 10,
    SETUP_WIDE_COMPLETIONS = 1 << 11,
    SETUP_USER_MEMORY = 1 << 14,
    SETUP_REGISTERED_ONLY = 1 << 15,
    SETUP_NO_ARRAY = 1 << 16,
    SETUP_KNOWN_FLAGS = (1 << 18) - 1,
};

enum { OFFSET_OF_SQ_RING = 0, OFFSET_OF_CQ_RING = 0x8000000, OFFSET_OF_SQES = 0x10000000 };
enum { SQ_RING, CQ_RING, SQES };

enum register_opcode {
    REGISTER_FILES = 2,
    REGISTER_FILES_UPDATE = 6,
    REGISTER_FILES2 = 13,
    REGISTER_FILES_UPDATE2 = 14,
    REGISTER_RING_FDS = 20,
    REGISTER_RESIZE_RINGS = 33,
};

#define REGISTER_BY_REGISTERED_RING (1U << 31)

/* Each ring has an inode of its own. 0 for a descriptor of anything else. */
static uint64_t ring_inode(const struct tracee *task, int fd)
{
    static const char wanted[] = "anon_inode:[io_uring]";
    struct proc_path link = proc_numbered_path(task->tid, "fd", fd);
    char name[sizeof wanted];
    struct stat status;
    return readlink(link.text, name, sizeof name) == sizeof wanted - 1 &&
                   memcmp(name, wanted, sizeof wanted - 1) == 0 && stat(link.text, &status) == 0
               ? status.st_ino
               : 0;
}

static void register_ring(struct async *async, pid_t tid, uint32_t number,
                          const struct request_queue *queue)
{
    map_put(&async->registered_rings, ring_key(number, (uint64_t)tid),
            (void *)(uintptr_t)queue->id);
}

static struct request_queue *ring_create(struct async *async, uint64_t inode,
                                         const struct ring_parameters *parameters)
{
    struct request_queue *queue = queue_create(async, false);
    queue->parameters = *parameters;
    queue->unreadable =
        parameters->flags & (SETUP_POLLS_SUBMISSIONS | ~(uint32_t)SETUP_KNOWN_FLAGS);
    async->doubts[DOUBT_UNKNOWN_LAYOUT] += parameters->flags > SETUP_KNOWN_FLAGS;
    if ((queue->inode = inode))
        map_put(&async->rings_by_inode, inode, queue);
    return queue;
}

void ring_after_setup(struct async *async, struct tracee *task, int fd)
{
    struct ring_parameters parameters;
    if (memory_read(task, task->call.event.args[1], &parameters, sizeof parameters) !=
            sizeof parameters ||
        !parameters.sq_count || !parameters.cq_count)
        return;
    bool registered = parameters.flags & SETUP_REGISTERED_ONLY;
    VIEW_FOR_EACH (view, task) {
        if (view->may_be_logged && view->number == fd && !view->registrar == !registered) {
            view->may_be_logged = false;
            view->changed = true;
        }
    }
    struct request_queue *queue =
        ring_create(async, registered ? 0 : ring_inode(task, fd), &parameters);
    if (registered)
        register_ring(async, task->tid, (uint32_t)fd, queue);
    view_create(task, queue);
}

/* A ring that is older than the trace. One of our own shows where this kernel keeps things. */
static struct request_queue *adopt(struct async *async, struct tracee *task, int fd, uint64_t inode)
{
    struct ring_parameters parameters = {0};
    struct buffer info = {0};
    int own = (int)syscall(SYS_io_uring_setup, 1, &parameters);
    if (own >= 0)
        close(own);
    procfs_read(proc_numbered_path(task->tid, "fdinfo", fd).text, &info);
    parameters.sq_count = (uint32_t)proc_number(&info, "SqMask", 16) + 1;
    parameters.cq_count = (uint32_t)proc_number(&info, "CqMask", 16) + 1;
    const char *poller = procfs_field(&info, "SqThread");
    parameters.flags = poller && *poller != '-' ? SETUP_POLLS_SUBMISSIONS : 0;
    bool understood =
        own >= 0 && procfs_field(&info, "SqMask") && parameters.sq_count && parameters.cq_count;
    parameters.flags |= understood ? 0 : SETUP_KNOWN_FLAGS + 1;
    struct request_queue *queue = ring_create(async, inode, &parameters);
    queue->adopted = true;
    fixed_files_adopt(&(struct queue_visit){async, queue, task, 0}, info.bytes);
    buffer_free(&info);
    return queue;
}

static struct queue_view *ring_by_number(struct async *async, struct tracee *task, int number,
                                         bool registered)
{
    uint64_t inode = registered ? 0 : ring_inode(task, number);
    uintptr_t id = (uintptr_t)map_get(&async->registered_rings,
                                      ring_key((uint32_t)number, (uint64_t)task->tid));
    struct request_queue *queue =
        registered ? map_get(&async->queues, id) : map_get(&async->rings_by_inode, inode);
    if (!queue && !inode)
        return NULL;
    queue = queue ? queue : adopt(async, task, number, inode);
    VIEW_FOR_EACH (view, task)
        if (view->queue == queue)
            return view;
    return view_create(task, queue);
}

struct queue_view *ring_of_call(struct async *async, struct tracee *task)
{
    const struct event *call = &task->call.event;
    bool enters = call->call == CALL_io_uring_enter;
    bool registered = enters ? call->args[3] & URING_ENTER_REGISTERED
                             : call->args[1] & REGISTER_BY_REGISTERED_RING;
    struct queue_view *view = ring_by_number(async, task, (int)call->args[0], registered);
    if (view && enters) {
        view->number = (int)call->args[0];
        view->registrar = registered ? task->tid : 0;
    }
    return view;
}

static uint64_t size_of(struct address_range range)
{
    return range.end - range.start;
}

static void find_memory(struct tracee *task, const struct request_queue *queue,
                        struct address_range *memory)
{
    struct buffer maps = {0};
    struct proc_mapping mapping;
    procfs_read(proc_path(task->tid, "maps").text, &maps);
    for (char *cursor = maps.bytes; procfs_next_mapping(&cursor, &mapping);) {
        int part = mapping.offset == OFFSET_OF_SQ_RING   ? SQ_RING
                   : mapping.offset == OFFSET_OF_CQ_RING ? CQ_RING
                   : mapping.offset == OFFSET_OF_SQES    ? SQES
                                                         : -1;
        if (part >= 0 && mapping.inode == queue->inode && strstr(mapping.name, "[io_uring]"))
            memory[part] = (struct address_range){mapping.start, mapping.end};
    }
    buffer_free(&maps);
}

/* The kernel does not tell a ring's flags, but the sizes of its mappings mostly do. */
static void infer_flags(struct tracee *task, struct ring_parameters *parameters,
                        const struct address_range *memory)
{
    enum { LINE = 64 };
    uint64_t page = (uint64_t)getpagesize(),
             narrow = parameters->cq_count * sizeof(struct uring_completion);
    uint64_t array_size = parameters->sq_count * sizeof(uint32_t);
    if (size_of(memory[SQES]) > roundup(parameters->sq_count * sizeof(struct uring_entry), page))
        parameters->flags |= SETUP_WIDE_SUBMISSIONS;
    if (size_of(memory[CQ_RING]) > roundup(parameters->cq.cqes + narrow + LINE + array_size, page))
        parameters->flags |= SETUP_WIDE_COMPLETIONS;
    uint64_t end =
        parameters->cq.cqes + (parameters->flags & SETUP_WIDE_COMPLETIONS ? 2 : 1) * narrow;
    parameters->sq.array = (uint32_t)roundup(end, (uint64_t)LINE);
    uint32_t *array = allocate(1, array_size), any = 0;
    if (parameters->sq.array + array_size <= size_of(memory[SQ_RING]))
        memory_read(task, memory[SQ_RING].start + parameters->sq.array, array, array_size);
    for (uint32_t i = 0; i < parameters->sq_count; i++)
        any |= array[i];
    parameters->flags |= any ? 0 : SETUP_NO_ARRAY;
    free(array);
}

static struct queue_layout layout_of(const struct ring_parameters *parameters,
                                     const struct address_range *memory)
{
    uint64_t sq = memory[SQ_RING].start, cq = memory[CQ_RING].start;
    return (struct queue_layout){
        .sq_head = sq + parameters->sq.head,
        .sq_tail = sq + parameters->sq.tail,
        .sq_array = parameters->flags & SETUP_NO_ARRAY ? 0 : sq + parameters->sq.array,
        .sqes = memory[SQES].start,
        .cq_tail = cq + parameters->cq.tail,
        .cqes = cq + parameters->cq.cqes,
        .sq_count = parameters->sq_count,
        .cq_count = parameters->cq_count,
        .sqe_size = parameters->flags & SETUP_WIDE_SUBMISSIONS ? 128 : 64,
        .cqe_size = parameters->flags & SETUP_WIDE_COMPLETIONS ? 32 : 16,
    };
}

/* The stub reads without asking, so all that the layout leads to must be in the mappings. */
static bool lies_within(const struct queue_layout *layout, const struct address_range *memory)
{
    return layout->sqes + (uint64_t)layout->sq_count * layout->sqe_size <= memory[SQES].end &&
           layout->cqes + (uint64_t)layout->cq_count * layout->cqe_size <= memory[CQ_RING].end &&
           layout->sq_array + layout->sq_count * sizeof(uint32_t) <= memory[SQ_RING].end;
}

bool ring_locate(struct async *async, struct tracee *task, struct queue_view *view)
{
    struct request_queue *queue = view->queue;
    struct ring_parameters *parameters = &queue->parameters;
    struct address_range memory[3] = {0};
    if (parameters->flags & SETUP_USER_MEMORY) {
        memory[SQ_RING].start = parameters->cq.user_address;
        memory[SQES].start = parameters->sq.user_address;
    } else {
        find_memory(task, queue, memory);
    }
    memory[CQ_RING] = memory[CQ_RING].start ? memory[CQ_RING] : memory[SQ_RING];
    if (!memory[SQ_RING].start || !memory[SQES].start)
        return false;
    bool is_first_sight = queue->adopted;
    queue->adopted = false;
    if (is_first_sight)
        infer_flags(task, parameters, memory);
    struct queue_layout layout = layout_of(parameters, memory);
    if (parameters->flags & SETUP_USER_MEMORY) {
        memory[SQES].end = layout.sqes + (uint64_t)layout.sq_count * layout.sqe_size;
        memory[CQ_RING].end = layout.cqes + (uint64_t)layout.cq_count * layout.cqe_size;
        memory[SQ_RING].end =
            MAX(layout.sq_array + layout.sq_count * sizeof(uint32_t), memory[CQ_RING].end);
    }
    uint32_t head = 0;
    if (!queue->unreadable &&
        (!lies_within(&layout, memory) ||
         memory_read(task, layout.sq_head, &head, sizeof head) != sizeof head)) {
        queue->unreadable = true;
        async->doubts[DOUBT_UNKNOWN_LAYOUT]++;
    }
    if (is_first_sight) {
        queue->sq_cursor = read_position(task, layout.sq_head);
        queue->cq_cursor = read_position(task, layout.cq_tail);
    }
    view->known.layout = layout;
    memcpy(view->known.memory, memory, sizeof memory);
    return view->located = view->changed = true;
}

static void register_files(const struct queue_visit *visit, uint64_t address, uint32_t first,
                           uint64_t count)
{
    count = address ? MIN(count, FIXED_FILES_OF_A_RING) : 0;
    int *fds = allocate(count, sizeof *fds);
    count = memory_read(visit->task, address, fds, count * sizeof *fds) / sizeof *fds;
    for (uint32_t i = 0; i < count; i++)
        fixed_file_register(visit, first + i, fds[i]);
    free(fds);
}

void ring_after_register(struct async *async, struct tracee *task, int64_t result)
{
    const uint64_t *args = task->call.event.args;
    struct queue_view *view = ring_of_call(async, task);
    if (!view)
        return;
    struct queue_visit visit = {async, view->queue, task, 0};
    struct {
        uint32_t number, flags;
        uint64_t data, data2;
    } update = {0};
    memory_read(task, args[2], &update, sizeof update);
    switch (args[1] & ~REGISTER_BY_REGISTERED_RING) {
    case REGISTER_FILES:
        register_files(&visit, args[2], 0, args[3]);
        break;
    case REGISTER_FILES2:
        register_files(&visit, update.data2, 0, update.number);
        break;
    case REGISTER_FILES_UPDATE:
    case REGISTER_FILES_UPDATE2:
        register_files(&visit, update.data, update.number, (uint64_t)result);
        break;
    case REGISTER_RING_FDS:
        for (uint64_t i = 0;
             i < (uint64_t)result && memory_read(task, args[2] + 16 * i, &update, 16) == 16; i++)
            if ((view = ring_by_number(async, task, (int)update.data, false)))
                register_ring(async, task->tid, update.number, view->queue);
        break;
    case REGISTER_RESIZE_RINGS: /* The new memory is found as that of a ring from before the trace.
                                 */
        view_end(async, task, view, true);
        break;
    default:
        break;
    }
}

void ring_note_head(const struct queue_visit *visit, uint32_t head)
{
    struct request_queue *queue = visit->queue;
    uint32_t flags = queue->parameters.flags, missed = head - queue->sq_cursor;
    if ((int32_t)missed <= 0 || flags > SETUP_KNOWN_FLAGS)
        return;
    visit->async->doubts[flags & SETUP_POLLS_SUBMISSIONS ? DOUBT_POLLED : DOUBT_MISSED] += missed;
    queue->sq_cursor = head;
}

void ring_take_submissions(const struct queue_visit *visit, uint32_t first,
                           const struct uring_entry *entries, uint32_t count)
{
    struct request_queue *queue = visit->queue;
    struct chain chain = {0};
    ring_note_head(visit, first);
    for (uint32_t i = queue->sq_cursor - first; i < count; i++) {
        struct uring_entry entry = *(const volatile struct uring_entry *)&entries[i];
        uring_submit(visit, &entry, queue->sq_cursor++, &chain);
    }
}

/* One read of a whole queue costs less than one of each entry, unless only a few are new. */
void ring_read_submissions(const struct queue_visit *visit, const struct queue_view *view)
{
    enum { ENTRIES_WORTH_A_READ = 64 };
    const struct queue_layout *layout = &view->known.layout;
    struct tracee *task = visit->task;
    uint32_t first = read_position(task, layout->sq_head);
    uint32_t count = MIN(read_position(task, layout->sq_tail) - first, layout->sq_count);
    count = visit->queue->unreadable ? 0 : MIN(count, (uint32_t)task->call.event.args[1]);
    size_t whole = layout->sq_count <= count * ENTRIES_WORTH_A_READ ? layout->sq_count : 0;
    struct uring_entry *entries = (struct uring_entry *)buffer_room(
        &visit->async->submissions,
        count * sizeof *entries + whole * (layout->sqe_size + sizeof(uint32_t)));
    char *all = (char *)(entries + count);
    uint32_t *array = (uint32_t *)(all + whole * layout->sqe_size), taken = 0;
    if (whole &&
        (memory_read(task, layout->sqes, all, whole * layout->sqe_size) !=
             whole * layout->sqe_size ||
         (layout->sq_array && !memory_read(task, layout->sq_array, array, whole * sizeof *array))))
        return;
    for (; taken < count; taken++) {
        uint64_t index = (first + taken) & (layout->sq_count - 1);
        if (layout->sq_array)
            index = whole ? array[index] : read_position(task, layout->sq_array + 4 * index);
        if (index >= layout->sq_count)
            break;
        if (whole)
            memcpy(&entries[taken], all + index * layout->sqe_size, sizeof *entries);
        else if (!memory_read(task, layout->sqes + index * layout->sqe_size, &entries[taken],
                              sizeof *entries))
            break;
    }
    ring_take_submissions(visit, first, entries, taken);
}
