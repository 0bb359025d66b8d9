#include "tracer/fastpath/logged_memory.h"
#include "stctrace/system.h"
#include "tracer/arch/registers.h"
#include "tracer/capture/stat_layouts.h"
#include "tracer/tracee/memory.h"

/* A handle follows the statx that it belongs to. */
static void take_fact(struct logged_memory *logged, struct piece piece, const char *bytes,
                      const struct statx **status)
{
    struct found_file *file = &logged->files[piece.index];
    struct file_identity *identity = &logged->identities[piece.index];
    union handle_room room;
    if (piece.kind == PIECE_NAME) {
        file->name = bytes;
        file->name_length = piece.size;
    } else if (piece.kind == PIECE_STAT &&
               piece.size >= stat_size(CALL_fstat, native_abis[0].abi)) {
        *identity = identity_from_stat(CALL_fstat, native_abis[0].abi, bytes);
    } else if (piece.kind == PIECE_STATX && piece.size >= USED_STATX_SIZE) {
        *identity = identity_of_file(*status = (const struct statx *)bytes, NULL);
    } else if (*status && piece.size >= sizeof room.handle && piece.size <= sizeof room) {
        memcpy(&room, bytes, piece.size);
        room.handle.handle_bytes = piece.size - (uint32_t)sizeof room.handle;
        *identity = identity_of_file(*status, &room.handle);
    }
    file->identity = identity->known ? identity : NULL;
}

void logged_take_pieces(struct logged_memory *logged, const char *start, const char *end)
{
    const struct statx *status = NULL;
    logged->logged = true;
    while (end - start >= (ptrdiff_t)sizeof(struct piece)) {
        struct piece piece = *(const volatile struct piece *)start;
        start += sizeof piece;
        if (piece.size > end - start)
            return;
        if (piece.kind == PIECE_MEMORY && piece.index < MAX_ARGUMENTS)
            logged->copies[piece.index] = (struct logged_copy){start, piece.size};
        else if (piece.kind == PIECE_SUBMISSIONS)
            logged->submissions = (struct logged_batch){start, piece.size};
        else if (piece.kind == PIECE_COMPLETIONS)
            logged->completions = (struct logged_batch){start, piece.size};
        else if (piece.kind != PIECE_MEMORY && piece.index < COUNT_OF(logged->files))
            take_fact(logged, piece, start, &status);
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
