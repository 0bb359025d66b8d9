/*
 * The code that runs in the tracee in place of a stop: it makes the program's call and logs it.
 *
 * Invariants:
 *  - It never waits. What is unusual before the call goes to the site's fallback, and stops there.
 *    What is unusual after it goes to ask_tracer().
 *  - It can be abandoned at any instruction, since the tracer finishes or withdraws the call.
 *  - It follows a pointer of the program's only if the kernel has just done so, and the memory
 *    cannot have gone since. Otherwise it has the kernel make the copy.
 */
#pragma once

#include <asm/unistd.h>
#include <linux/fcntl.h>

#include "stctrace/event.h"
#include "tracer/arch/protocol.h"

enum { PAGE = 4096 };

/* entry.S */
int64_t program_call(struct stub_slot *slot);
int64_t own_call(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t number);
void ask_tracer(struct stub_slot *slot, uint64_t number);

/* The tracer fills them in. */
extern const struct stub_tables stub_tables;

struct stub_call {
    const struct stub_slot *slot;
    const uint64_t *args;
    const struct rule *rule;
    struct shared_space *space;
    volatile uint8_t *gate;
    char *next; /* Where the next piece goes. */
    int64_t result;
    struct known_queue *queue; /* Whose completions have been copied, up to `cq_end`. */
    uint32_t cq_end;
};

/* Whatever the offset, `size` bytes from the result are inside the arena. */
static inline void *in_arena(const struct stub_slot *slot, uint32_t offset, uint32_t size)
{
    return (void *)(slot->settings.arena + (offset <= ARENA_SIZE - size ? offset : 0));
}

static inline bool may_use(const struct stub_call *call, enum helper helper)
{
    return call->space->helpers >> helper & 1;
}

static inline uint64_t argument(const struct stub_call *call, int slot, uint64_t otherwise)
{
    return slot < 0 ? otherwise : call->args[slot];
}

static inline int descriptor(const struct stub_call *call, int side)
{
    return (int)argument(call, call->rule->fd[side], (uint64_t)AT_FDCWD);
}

static inline uint64_t flags_of(const struct stub_call *call)
{
    return argument(call, call->rule->flags_slot, 0);
}

static inline bool is_known(const struct stub_call *call, int fd)
{
    return fd < 0 || (fd < GATE_SIZE && call->gate[fd]);
}

static inline void set_gate(const struct stub_call *call, int64_t fd, uint8_t open)
{
    if ((uint64_t)fd < GATE_SIZE)
        call->gate[fd] = open;
}

static inline char *piece_room(const struct stub_call *call)
{
    return call->next + sizeof(struct piece);
}

static inline void add_piece(struct stub_call *call, enum piece_kind kind, int index, uint64_t size)
{
    struct piece *piece = (struct piece *)call->next;
    piece->kind = (uint16_t)kind;
    piece->index = (uint16_t)index;
    piece->size = (uint32_t)size;
    call->next += sizeof *piece + ((size + 7) & ~UINT64_C(7));
}

/* admission.c */
bool can_take(const struct stub_call *call);
bool is_watched(const struct stub_call *call, uint64_t start, uint64_t length);
uint32_t find_stack(const struct stub_call *call, uint64_t word);

/* copies.c. Each returns false if the tracer has to look for itself. */
bool copy_bytes(struct stub_call *call, int slot, uint64_t size, bool kernel_used_them);
bool copy_path(struct stub_call *call, int side, bool kernel_read_it, bool *is_one_name);
int64_t gather_by_kernel(const struct stub_call *call, void *to, uint64_t size,
                         const uint64_t *from_and_size, uint64_t count);
bool kernel_read_path(int64_t result, int side);

/* identities.c. The same. */
bool identify_paths(struct stub_call *call);
bool identify_descriptor(struct stub_call *call, int index, int fd, bool name_is_derived);

/* queues.c. The same. */
bool copy_completions(struct stub_call *call, uint64_t number);
bool copy_submissions(struct stub_call *call, uint64_t number);
