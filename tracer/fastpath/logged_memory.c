#include "tracer/fastpath/logged_memory.h"
#include "tracer/capture/stat_layouts.h"
#include "tracer/tracee/memory.h"

static void take_fact(struct logged_memory *logged, struct piece piece, const char *bytes)
{
    struct found_file *file = &logged->files[piece.index];
    enum call_id layout = piece.kind == PIECE_STAT ? CALL_fstat : CALL_statx;
    union handle_room room;
    if (piece.kind == PIECE_NAME) {
        file->name = bytes;
        file->name_length = piece.size;
    } else if (piece.kind != PIECE_HANDLE && piece.size >= stat_size(layout, ABI_X86_64)) {
        file->identity = &logged->identities[piece.index];
        *file->identity = identity_from_stat(layout, ABI_X86_64, bytes);
    } else if (file->identity && piece.size >= sizeof room.handle && piece.size <= sizeof room) {
        memcpy(&room, bytes, piece.size);
        room.handle.handle_bytes = piece.size - (uint32_t)sizeof room.handle;
        identity_set_generation(file->identity, &room.handle);
    }
}

void logged_take_pieces(struct logged_memory *logged, const char *start, const char *end)
{
    logged->logged = true;
    while (end - start >= (ptrdiff_t)sizeof(struct piece)) {
        struct piece piece = *(const volatile struct piece *)start;
        start += sizeof piece;
        if (piece.size > end - start)
            return;
        if (piece.kind == PIECE_MEMORY && piece.index < MAX_ARGUMENTS)
            logged->copies[piece.index] = (struct logged_copy){start, piece.size};
        else if (piece.kind != PIECE_MEMORY && piece.index < COUNT_OF(logged->files))
            take_fact(logged, piece, start);
        start += (piece.size + 7) & ~7U;
    }
}

static size_t read_copies(const struct logged_memory *logged, uint64_t address, void *out,
                          size_t size)
{
    const struct logged_copy *best = NULL;
    uint64_t least = UINT64_MAX;
    for (int slot = 0; slot < MAX_ARGUMENTS; slot++) {
        uint64_t offset = address - logged->task->call.event.args[slot];
        if (offset < logged->copies[slot].size && offset < least) {
            best = &logged->copies[slot];
            least = offset;
        }
    }
    if (!best)
        return 0;
    size = size < best->size - least ? size : best->size - least;
    memcpy(out, best->bytes + least, size);
    return size;
}

static size_t read_logged(void *context, uint64_t address, void *out, size_t size)
{
    const struct logged_memory *logged = context;
    size = logged->logged ? read_copies(logged, address, out, size)
                          : memory_read(logged->task, address, out, size);
    /* A copy call has advanced its offsets by what it returned. */
    uint64_t offset;
    if (logged->phase == PHASE_ENTRY && logged->result > 0 && size == sizeof offset &&
        syscall_row(logged->task->call.event.call)->operation == OP_COPY) {
        memcpy(&offset, out, size);
        offset -= (uint64_t)logged->result;
        memcpy(out, &offset, size);
    }
    return size;
}

struct memory_reader logged_reader(struct logged_memory *logged, enum call_phase phase)
{
    logged->phase = phase;
    return (struct memory_reader){.read = read_logged, .context = logged};
}
