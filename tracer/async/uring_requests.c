/* What an entry of io_uring asks for, as the call that does the same. */
#include "tracer/async/decoding.h"
#include "tracer/async/state.h"
#include "tracer/capture/capture.h"
#include "tracer/capture/descriptors.h"
#include "tracer/tracee/memory.h"

enum opcode {
    URING_FSYNC = 3,
    URING_ACCEPT = 13,
    URING_FILES_UPDATE = 20,
    URING_SOCKET = 45,
    URING_COMMAND = 46,
    URING_SEND_ZC = 47,
    URING_SENDMSG_ZC = 48,
    URING_OPCODES = 63,
};

#define SPLICE_SOURCE_IS_FIXED (1U << 31)

/* Where in an entry an argument is. */
enum field { NOTHING, FD, OFFSET, ADDRESS, LENGTH, FLAGS, FILE_INDEX };

enum trait {
    NEEDS_STOP = 1 << 0, /* It points to memory that matters. */
    NEEDS_LOOK = 1 << 1, /* It changes what a name or a descriptor stands for. */
    VECTORED = 1 << 2,
    ON_SOCKET = 1 << 3, /* Only --network counts it. */
};

static const struct equivalent {
    enum call_id call;
    uint8_t arguments[MAX_ARGUMENTS], traits;
} equivalents[URING_OPCODES] = {
    [1] = {CALL_preadv2, {FD, ADDRESS, LENGTH, OFFSET, FLAGS}, VECTORED},
    [2] = {CALL_pwritev2, {FD, ADDRESS, LENGTH, OFFSET, FLAGS}, VECTORED},
    [URING_FSYNC] = {CALL_fsync, {FD}, 0},
    [4] = {CALL_pread64, {FD, ADDRESS, LENGTH, OFFSET}, 0},
    [5] = {CALL_pwrite64, {FD, ADDRESS, LENGTH, OFFSET}, 0},
    [8] = {CALL_sync_file_range, {FD, OFFSET, LENGTH, FLAGS}, 0},
    [9] = {CALL_sendmsg, {FD, ADDRESS, FLAGS}, ON_SOCKET},
    [10] = {CALL_recvmsg, {FD, ADDRESS, FLAGS}, ON_SOCKET},

    [16] = {CALL_connect, {FD, ADDRESS, OFFSET}, ON_SOCKET | NEEDS_STOP},
    [17] = {CALL_fallocate, {FD, LENGTH, OFFSET, ADDRESS}, 0},
    [18] = {CALL_openat, {FD, ADDRESS, FLAGS, LENGTH}, NEEDS_STOP | NEEDS_LOOK},
    [URING_CLOSE] = {CALL_close, {FD}, 0},
    [URING_FILES_UPDATE] = {CALL_UNKNOWN, {ADDRESS, LENGTH, OFFSET}, NEEDS_STOP | NEEDS_LOOK},
    [21] = {CALL_statx, {FD, ADDRESS, FLAGS, LENGTH, OFFSET}, NEEDS_STOP},
    [22] = {CALL_pread64, {FD, ADDRESS, LENGTH, OFFSET}, 0},
    [23] = {CALL_pwrite64, {FD, ADDRESS, LENGTH, OFFSET}, 0},
    [26] = {CALL_sendto, {FD, ADDRESS, LENGTH, FLAGS}, ON_SOCKET},
    [27] = {CALL_recvfrom, {FD, ADDRESS, LENGTH, FLAGS}, ON_SOCKET},
    [28] = {CALL_openat2, {FD, ADDRESS, OFFSET, LENGTH}, NEEDS_STOP | NEEDS_LOOK},
    [30] = {CALL_splice, {FILE_INDEX, NOTHING, FD, NOTHING, LENGTH, FLAGS}, NEEDS_STOP},
    [35] = {CALL_renameat2, {FD, ADDRESS, LENGTH, OFFSET, FLAGS}, NEEDS_STOP | NEEDS_LOOK},
    [36] = {CALL_unlinkat, {FD, ADDRESS, FLAGS}, NEEDS_STOP | NEEDS_LOOK},
    [37] = {CALL_mkdirat, {FD, ADDRESS, LENGTH}, NEEDS_STOP},
    [38] = {CALL_symlinkat, {ADDRESS, FD, OFFSET}, NEEDS_STOP},
    [39] = {CALL_linkat, {FD, ADDRESS, LENGTH, OFFSET, FLAGS}, NEEDS_STOP | NEEDS_LOOK},
    [URING_SEND_ZC] = {CALL_sendto, {FD, ADDRESS, LENGTH, FLAGS}, ON_SOCKET},
    [URING_SENDMSG_ZC] = {CALL_sendmsg, {FD, ADDRESS, FLAGS}, ON_SOCKET},
    [49] = {CALL_read, {FD, ADDRESS}, 0},
    [54] = {CALL_dup, {FD}, NEEDS_STOP | NEEDS_LOOK},
    [55] = {CALL_ftruncate, {FD, OFFSET}, 0},
    [60] = {CALL_preadv2, {FD, ADDRESS, LENGTH, OFFSET, FLAGS}, VECTORED},
    [61] = {CALL_pwritev2, {FD, ADDRESS, LENGTH, OFFSET, FLAGS}, VECTORED},
};

static struct equivalent equivalent_of(const struct needs *needs, unsigned opcode)
{
    struct equivalent found = opcode < URING_OPCODES ? equivalents[opcode] : (struct equivalent){0};
    return found.traits & ON_SOCKET && !needs->network ? (struct equivalent){0} : found;
}

void uring_sort_opcodes(const struct needs *needs, uint64_t *plain, uint64_t *ignored)
{
    for (unsigned opcode = 0; opcode < URING_OPCODES; opcode++) {
        struct equivalent found = equivalent_of(needs, opcode);
        bool binds = found.call != CALL_UNKNOWN && needs->analysed_calls;
        if (!(found.traits & NEEDS_STOP))
            *(binds ? plain : ignored) |= UINT64_C(1) << opcode;
    }
}

/* A flag of a read or a write has a place only in the vectored calls. */
static struct equivalent choose_call(const struct needs *needs, const struct uring_entry *entry)
{
    struct equivalent found = equivalent_of(needs, entry->opcode);
    if (entry->opcode == URING_FSYNC && entry->operation_flags)
        found.call = CALL_fdatasync;
    if (found.call == CALL_pwrite64 && entry->operation_flags)
        found = (struct equivalent){CALL_pwritev2, {FD, ADDRESS, NOTHING, OFFSET, FLAGS}, 0};
    return found;
}

static int descriptor_of_slot(const struct queue_visit *visit, uint32_t slot)
{
    return visit ? fixed_file(visit, slot) : slot_in_range(FIRST_FIXED_FILE, slot);
}

static void fill_arguments(const struct queue_visit *visit, const struct uring_entry *entry,
                           const struct equivalent *equivalent, struct event *event)
{
    bool closes_fixed = entry->opcode == URING_CLOSE && entry->file_index;
    int fd = closes_fixed                      ? descriptor_of_slot(visit, entry->file_index - 1)
             : entry->flags & ENTRY_FIXED_FILE ? descriptor_of_slot(visit, (uint32_t)entry->fd)
                                               : entry->fd;
    int source = event->call == CALL_splice && entry->operation_flags & SPLICE_SOURCE_IS_FIXED
                     ? descriptor_of_slot(visit, entry->file_index)
                     : (int)entry->file_index;
    const uint64_t fields[] = {0,
                               (uint64_t)fd,
                               entry->offset,
                               entry->address,
                               entry->length,
                               entry->operation_flags,
                               (uint64_t)source};
    for (int slot = 0; slot < MAX_ARGUMENTS; slot++)
        event->args[slot] = fields[equivalent->arguments[slot]];
    int second_folder = event_slot(event, ROLE_DIR2);
    if (second_folder >= 0)
        event->args[second_folder] = (uint64_t)(int32_t)event->args[second_folder];
}

void uring_decode(const struct needs *needs, const struct uring_entry *entry, struct event *event)
{
    struct equivalent equivalent = choose_call(needs, entry);
    event->call = equivalent.call;
    event->flags |= KNOWN_ARGUMENT(syscall_row(event->call)->argument_count) - 1;
    event->flags |= equivalent.traits & ON_SOCKET ? CALL_COUNTED : 0;
    fill_arguments(NULL, entry, &equivalent, event);
}

static int64_t vector_size(struct tracee *task, uint64_t address, uint32_t count)
{
    enum { MOST_VECTORS = 1024 };
    uint64_t vectors[MOST_VECTORS][2], size = 0;
    size_t got = memory_read(task, address, vectors, MIN(count, MOST_VECTORS) * sizeof *vectors);
    for (size_t i = 0; i < got / sizeof *vectors; i++)
        size += vectors[i][1];
    return (int64_t)MIN(size, INT32_MAX);
}

static int64_t full_result(struct tracee *task, const struct uring_entry *entry,
                           const struct equivalent *equivalent)
{
    enum operation operation = syscall_row(equivalent->call)->operation;
    if (equivalent->traits & VECTORED)
        return entry->flags & ENTRY_SKIPS_SUCCESS ? vector_size(task, entry->address, entry->length)
                                                  : 0;
    bool moves_data = operation == OP_READ || operation == OP_WRITE || operation == OP_COPY ||
                      equivalent->call == CALL_sendto || equivalent->call == CALL_recvfrom;
    return moves_data || entry->opcode == URING_FILES_UPDATE ? entry->length : 0;
}

static void capture_memory(const struct queue_visit *visit, const struct uring_entry *entry,
                           struct request *request)
{
    struct event_builder *builder = &request->builder;
    if (entry->opcode == URING_FILES_UPDATE) {
        size_t size = MIN(entry->length, FIXED_FILES_OF_A_RING) * sizeof(int);
        size = memory_read(visit->task, entry->address, builder_room(builder, size), size);
        builder_commit(builder, ATTACH_MEMORY_IN, 0, size);
    } else if (builder->event.call == CALL_splice) {
        if (entry->address != UINT64_MAX)
            builder_attach(builder, ATTACH_WORDS, event_slot(&builder->event, ROLE_OFFSET_POINTER),
                           &entry->address, 8);
        if (entry->offset != UINT64_MAX)
            builder_attach(builder, ATTACH_WORDS, event_slot(&builder->event, ROLE_OFFSET2_POINTER),
                           &entry->offset, 8);
    } else {
        capture_request(visit->async->capture, visit->task, builder, request->file_index);
    }
}

void uring_submit(const struct queue_visit *visit, const struct uring_entry *entry,
                  uint32_t position, struct chain *chain)
{
    enum { HARD_LINK = 1 << 3 };
    struct capture *capture = visit->async->capture;
    struct equivalent equivalent = choose_call(&capture->needs, entry);
    struct request *request = request_begin(visit, equivalent.call, entry->user_data);
    struct event *event = &request->builder.event;
    fill_arguments(visit, entry, &equivalent, event);
    event->flags |= equivalent.traits & ON_SOCKET ? CALL_COUNTED : 0;
    request->tag.opcode = entry->opcode;
    request->tag.user_data = entry->user_data;
    request->position = position;
    request->quiet = entry->flags & ENTRY_SKIPS_SUCCESS;
    request->outlives_failure = entry->flags & HARD_LINK;
    request->needs_look = equivalent.traits & NEEDS_LOOK;
    request->success = full_result(visit->task, entry, &equivalent);
    if (syscall_row(event->call)->operation == OP_OPEN || entry->opcode == URING_ACCEPT ||
        entry->opcode == URING_SOCKET)
        request->file_index = entry->file_index;
    if (equivalent.traits & NEEDS_STOP)
        capture_memory(visit, entry, request);
    if (capture->needs.analysed_calls && event->call != CALL_UNKNOWN)
        descriptors_before_request(capture, visit->task, event);
    visit->async->doubts[DOUBT_UNKNOWN_OPCODE] +=
        entry->opcode == URING_COMMAND || entry->opcode >= URING_OPCODES;

    /* A slot stands for whatever the links before this one put there. */
    bool waits_for_slot =
        (chain->changes_fixed_files || entry->flags & ENTRY_DRAINS) &&
        MAX(event_value(event, ROLE_FD, 0), event_value(event, ROLE_FD2, 0)) >= FIRST_FIXED_FILE;
    request->chain = chain->id ? chain->id : request->chain;
    chain->id = request->chain;
    chain->changes_fixed_files |= request->file_index || entry->opcode == URING_FILES_UPDATE;
    if (!(entry->flags & ENTRY_LINKS))
        *chain = (struct chain){0};
    request_submit(visit, request, !waits_for_slot);
}

/* The kernel writes the slots that it has chosen over the descriptors. */
static void follow_update(const struct queue_visit *visit, const struct event *event)
{
    const struct attachment *given = event_attachment(event, ATTACH_MEMORY_IN, 0);
    uint32_t first = (uint32_t)event->args[2];
    for (uint32_t i = 0; i < event->result && i < given->size / sizeof(int); i++)
        fixed_file_register(visit,
                            first == UINT32_MAX
                                ? read_position(visit->task, event->args[0] + i * sizeof(int))
                                : first + i,
                            ((const int *)given->data)[i]);
}

void uring_add_outcome(const struct queue_visit *visit, struct request *request)
{
    struct capture *capture = visit->async->capture;
    struct event *event = &request->builder.event;
    uint32_t slot =
        request->file_index == UINT32_MAX ? (uint32_t)event->result : request->file_index - 1;
    bool opens = syscall_row(event->call)->operation == OP_OPEN;
    if (request->file_index)
        event->result = fixed_file(visit, slot);
    if (!capture->needs.analysed_calls)
        return;
    if (request->tag.opcode == URING_FILES_UPDATE)
        follow_update(visit, event);
    else if (request->file_index && !opens)
        fixed_file_is_socket(visit, slot);
    else if (opens)
        capture_opened_by_request(capture, visit->task, &request->builder);
}
