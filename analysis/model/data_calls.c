/* The calls that move data, the position or the end of a file. */
#include <linux/falloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include "analysis/model/state.h"

/* RWF_DSYNC or RWF_SYNC; RWF_APPEND; RWF_NOAPPEND. */
enum { WRITE_SYNCHRONOUS = 0x6, WRITE_APPEND = 0x10, WRITE_NO_APPEND = 0x20 };

struct transfer {
    uint64_t offset;
    bool write, positioned, offset_known;
};

/* Side 0 of a call is its FD, and side 1 its FD2. */
static inline struct transfer transfer_of(const struct event *event, int side)
{
    const struct syscall *row = syscall_row(event->call);
    struct transfer transfer = {.write = side || row->operation == OP_WRITE};
    if (row->operation == OP_COPY) {
        int slot = event_slot(event, side ? ROLE_OFFSET2_POINTER : ROLE_OFFSET_POINTER);
        const uint64_t *words = event_words(event, slot, 1);
        transfer.positioned = words || (slot >= 0 && event->args[slot]);
        transfer.offset_known = words;
        transfer.offset = words ? words[0] : 0;
    } else if (row->slot_of_role[ROLE_OFFSET] >= 0) {
        transfer.offset = event->args[row->slot_of_role[ROLE_OFFSET]];
        transfer.positioned = transfer.offset != UINT64_MAX;
        transfer.offset_known = event_has(event, ROLE_OFFSET);
    }
    return transfer;
}

bool call_uses_position(const struct event *event, int side)
{
    enum operation operation = syscall_row(event->call)->operation;
    if (operation == OP_READ || operation == OP_WRITE || operation == OP_COPY)
        return !transfer_of(event, side).positioned;
    return operation == OP_SEEK;
}

int call_changed_side(const struct event *event)
{
    enum operation operation = syscall_row(event->call)->operation;
    if (operation == OP_WRITE || operation == OP_TRUNCATE || operation == OP_ALLOCATE)
        return 0;
    return operation == OP_COPY ? 1 : -1;
}

static bool changed_meanwhile(const struct model *model, const struct file *file)
{
    return file->writers || file->changed_at > model->entered_at;
}

void set_size(struct model *model, struct file *file, uint64_t size)
{
    file->former_size = file_greatest_size(file);
    file->size = capped(size);
    file->size_known = true;
    file->changed_at = model->clock;
}

static void saw_size(struct model *model, struct file *file, uint64_t size)
{
    if (changed_meanwhile(model, file))
        return;
    if (size && !file->changed_at)
        file->created = false; /* O_CREAT found it there. */
    file->size = capped(size);
    file->size_known = true;
}

void observe_size(struct model *model, struct file *file, const struct file_identity *identity)
{
    if (identity_has(identity, IDENTITY_SIZE))
        saw_size(model, file, identity->size);
}

static inline bool appends(const struct event *event, const struct open_file *open)
{
    if (syscall_row(event->call)->operation != OP_WRITE || file_of(open)->type == FILE_BLOCK_DEVICE)
        return false;
    int64_t flags = event_value(event, ROLE_FLAGS, 0);
    return flags & WRITE_APPEND || (open->flags & OPEN_APPEND && !(flags & WRITE_NO_APPEND));
}

/* The kernel's position overrules the model's, unless another call may have moved it meanwhile. */
static void heed_positions(struct access *access, const int64_t positions[2])
{
    if (positions[1] < 0 || (uint64_t)positions[1] < access->length)
        return;
    uint64_t start = (uint64_t)positions[1] - access->length;
    bool is_alone = positions[0] < 0 || (uint64_t)positions[0] == start;
    if (access->appended && !access->length)
        return;
    access->offset = is_alone || access->appended ? start : (uint64_t)positions[0];
    access->assumed = false;
    access->unordered = !is_alone && (!access->appended || access->unordered);
}

/* Finds the offset and changes nothing, since both sides of a copy may be one open file. */
static inline struct access *locate(struct model *model, struct open_file *open, int fd,
                                    struct transfer transfer, uint64_t length)
{
    const struct event *event = model->event;
    struct file *file = file_of(open);
    struct access *access = add_access(model);
    *access = (struct access){.file = file,
                              .link = open->link,
                              .length = length,
                              .asked = (uint64_t)event_value(event, ROLE_LENGTH, 0),
                              .start = event->time,
                              .end = (int64_t)((uint64_t)event->time + (uint64_t)event->duration),
                              .tid = event->tid,
                              .fd = fd < FIRST_FIXED_FILE ? fd : -1,
                              .origin = event->kind == EVENT_REQUEST ? ORIGIN_REQUEST : ORIGIN_CALL,
                              .write = transfer.write,
                              .positioned = transfer.positioned,
                              .synchronous = open->flags & OPEN_DATA_SYNC};
    if (transfer.write && appends(event, open)) {
        access->offset = file->size;
        access->appended = true;
        access->assumed = !file->size_known;
        access->unordered = changed_meanwhile(model, file);
    } else if (transfer.positioned) {
        access->offset = capped(transfer.offset);
        access->assumed = !transfer.offset_known;
        if (file->type == FILE_UNKNOWN)
            file->type = FILE_REGULAR;
    } else {
        access->offset = open->position;
        access->assumed = !open->position_known;
        access->unordered = open->movers || open->moved_at > model->entered_at;
        access->after_seek = open->sought;
    }
    const struct call_meters *meters = event_meters(event);
    if (meters && !transfer.positioned && file_has_offsets(file))
        heed_positions(access, meters->positions[fd != event_fd(event, ROLE_FD)]);
    access->seekable = transfer.positioned || file_has_offsets(file);
    return access;
}

static inline void advance(struct model *model, struct open_file *open, struct access *access)
{
    struct file *file = file_of(open);
    uint64_t end = add_capped(access->offset, access->length);
    file->accessed = true;
    open->sought = false;
    if (!access->length)
        return;

    access->step = model->submitted
                       ? model->submitted->step
                       : follow_trail(&open->trails[access->write], access->offset, end);
    open->last_length = access->length;
    if (!access->positioned) {
        open->position = end;
        open->position_known = !access->assumed;
        open->moved_at = model->clock;
    }
    /* A read past the known end shows a writer that is not traced, unless one is in flight. */
    if (end > file->size &&
        (access->write || (!access->assumed && !changed_meanwhile(model, file)))) {
        file->size = end;
        file->size_known &= !access->assumed;
    }
    if (access->write)
        file->changed_at = model->clock;
}

/* A short read of a regular file stops at its end. */
static void learn_end(struct model *model, const struct access *access)
{
    struct file *file = access->file;
    uint64_t end = add_capped(access->offset, access->length);
    if (file->type == FILE_REGULAR && !access->assumed && access->length < access->asked &&
        access->asked < INT32_MAX / 2 && end == file->size)
        saw_size(model, file, end);
}

__attribute__((flatten)) void apply_read_or_write(struct model *model)
{
    const struct event *event = model->event;
    struct open_file *open = model->effect.open[0];
    if (!open || event->result < 0)
        return;
    struct transfer transfer = transfer_of(event, 0);
    if (event->call == CALL_vmsplice) /* It goes the way that its end of the pipe does. */
        transfer.write = open->flags & (OPEN_WRITE_ONLY | OPEN_READ_WRITE) ||
                         !(open->witnessed || promised(model->task, PROMISE_DESCRIPTORS));
    /* A request gives an offset even to a pipe. */
    transfer.positioned &= event->kind != EVENT_REQUEST || file_has_offsets(file_of(open));
    struct access *access =
        locate(model, open, event_fd(event, ROLE_FD), transfer, (uint64_t)event->result);
    access->synchronous |= transfer.write && event_value(event, ROLE_FLAGS, 0) & WRITE_SYNCHRONOUS;
    advance(model, open, access);
    if (!transfer.write && !access->file->size_known)
        learn_end(model, access);
}

/* Requests complete in any order. A vector's length is taken to be that of the one before. */
void step_at_submission(struct model *model)
{
    const struct event *event = model->event;
    struct pending_call *pending = &model->task->pending;
    enum operation operation = syscall_row(event->call)->operation;
    struct transfer transfer = transfer_of(event, 0);
    struct open_file *open = pending->open[0];
    if ((operation != OP_READ && operation != OP_WRITE) || !open || !transfer.positioned ||
        !file_is_storage(file_of(open)) || appends(event, open))
        return;
    uint64_t start = capped(transfer.offset),
             length = (uint64_t)event_value(event, ROLE_LENGTH, (int64_t)open->last_length);
    pending->has_step = length;
    if (length)
        pending->step =
            follow_trail(&open->trails[transfer.write], start, add_capped(start, capped(length)));
}

/* What is only looked at, or is a notice of an error, has not been received. */
void apply_socket_transfer(struct model *model, bool sends)
{
    const struct event *event = model->event;
    const uint64_t *total = event_words(event, SLOT_RESULT, 1);
    struct open_file *open = model->effect.open[0];
    if (!open || event->result < 0 ||
        (!sends && event_value(event, ROLE_FLAGS, 0) & (MSG_PEEK | MSG_ERRQUEUE)) ||
        (is_batch_of_messages(event->call) && !total))
        return;
    uint64_t length = capped(total ? *total : (uint64_t)event->result);
    if (event_value(event, ROLE_LENGTH, 0) > 0)
        length = MIN(length, (uint64_t)event_value(event, ROLE_LENGTH, 0));
    advance(
        model, open,
        locate(model, open, event_fd(event, ROLE_FD), (struct transfer){.write = sends}, length));
}

void apply_copy(struct model *model)
{
    const struct event *event = model->event;
    struct effect *effect = &model->effect;

    if (event->result < 0)
        return;
    for (int side = 0; side < 2; side++) {
        if (!effect->open[side])
            continue;
        locate(model, effect->open[side], event_fd(event, side ? ROLE_FD2 : ROLE_FD),
               transfer_of(event, side), (uint64_t)event->result);
    }
    for (size_t i = 0; i < effect->access_count; i++)
        advance(model, effect->open[effect->accesses[i].write], &model->accesses.items[i]);
}

/* FICLONE and FICLONERANGE copy a range, though the file system shares it instead of moving it. */
void apply_clone(struct model *model)
{
    const struct event *event = model->event;
    int slot = event_slot(event, ROLE_VALUE);
    const uint64_t whole[4] = {(uint64_t)event_value(event, ROLE_VALUE, -1)};
    bool ranged = event_value(event, ROLE_COMMAND, 0) == REQUEST_FICLONERANGE;
    const uint64_t *words = ranged ? event_words(event, slot, 4) : whole;
    struct open_file *target = model->effect.open[0];
    if (!target)
        return;
    ARRAY_PUSH(model->held, open_file_hold(target));
    struct open_file *source = words ? bind_descriptor(model, (int)words[0], slot, true) : NULL;
    if (!source || (!words[2] && !file_of(source)->size_known)) {
        model->doubts.unsized_clones++;
        file_of(target)->size_known = false;
        return;
    }
    uint64_t size = file_of(source)->size, rest = size > words[1] ? size - words[1] : 0;
    uint64_t length = words[2] ? capped(words[2]) : rest;
    locate(model, source, (int)words[0], (struct transfer){words[1], false, true, true}, length);
    locate(model, target, event_fd(event, ROLE_FD), (struct transfer){words[3], true, true, true},
           length);
    for (int side = 0; side < 2; side++) {
        model->accesses.items[side].cloned = true;
        advance(model, side ? target : source, &model->accesses.items[side]);
    }
}

void apply_seek(struct model *model)
{
    const struct event *event = model->event;
    struct open_file *open = model->effect.open[0];
    int slot = event_slot(event, ROLE_RESULT_POINTER);
    const uint64_t *reached =
        slot < 0 ? (const uint64_t *)&event->result : event_words(event, slot, 1);
    if (!open)
        return;
    open->position_known = reached && *reached <= INT64_MAX;
    if (!reached || !open->position_known)
        return;
    int64_t whence = event_value(event, ROLE_WHENCE, SEEK_SET);
    uint64_t distance = (uint64_t)event_value(event, ROLE_OFFSET, 0);
    /* Merely asking must not take in a transfer that overlaps, and that is applied later. */
    bool asks = whence == SEEK_CUR && !distance;
    if (asks && (open->movers || open->moved_at > model->entered_at))
        return;
    open->sought |= whence == SEEK_SET || *reached != open->position;
    open->position = *reached;
    open->moved_at = asks ? open->moved_at : model->clock;
    if (*reached && file_of(open)->type == FILE_UNKNOWN)
        file_of(open)->type = FILE_REGULAR;
    if (whence == SEEK_END && event_has(event, ROLE_OFFSET))
        saw_size(model, file_of(open), *reached - distance);
}

void apply_allocate(struct model *model)
{
    const struct event *event = model->event;
    if (!model->effect.open[0])
        return;
    struct file *file = file_of(model->effect.open[0]);
    int64_t mode = event_value(event, ROLE_FLAGS, 0);
    uint64_t length = capped((uint64_t)event_value(event, ROLE_LENGTH, 0));
    uint64_t end = add_capped(capped((uint64_t)event_value(event, ROLE_OFFSET, 0)), length);
    if (mode & FALLOC_FL_COLLAPSE_RANGE)
        file->size -= length < file->size ? length : file->size;
    else if (mode & FALLOC_FL_INSERT_RANGE)
        file->size = add_capped(file->size, length);
    else if (!(mode & FALLOC_FL_KEEP_SIZE) && end > file->size)
        file->size = end;
    file->changed_at = model->clock;
}

/* The task died or was let go inside the call, which may have done all, part or none of its work.
 */
void apply_unfinished(struct model *model)
{
    const struct event *event = model->event;
    enum operation operation = syscall_row(event->call)->operation;
    bool stored = false;
    for (int side = 0; side < 2; side++) {
        struct open_file *open = model->effect.open[side];
        if (!open)
            continue;
        stored |= file_is_storage(file_of(open));
        open->position_known &= !call_uses_position(event, side);
        file_of(open)->size_known &= call_changed_side(event) != side;
    }
    model->doubts.unfinished_transfers +=
        stored && (operation == OP_READ || operation == OP_WRITE || operation == OP_COPY);
}
