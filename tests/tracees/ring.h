/* Just enough of io_uring for the tracees. Each function aborts if the kernel refuses. */
#pragma once

#include <linux/io_uring.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RING_USER_MEMORY = 1 << 14, RING_NO_ARRAY = 1 << 16 };

struct completion {
    uint64_t user_data;
    int32_t res;
};

struct ring {
    int fd;
    unsigned enter_flags, queued;
    struct io_uring_params parameters;
    char *rings, *entries;
    size_t rings_size, entries_size;
};

static inline _Atomic unsigned *ring_word(const struct ring *ring, unsigned offset)
{
    return (_Atomic unsigned *)(ring->rings + offset);
}

static inline char *ring_map(size_t size, int fd, off_t offset)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, offset);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

/* The descriptor is negative if this kernel has no such ring. */
static inline struct ring ring_open(unsigned count, unsigned flags)
{
    struct ring ring = {.parameters.flags = flags, .rings_size = 4096, .entries_size = 4096};
    struct io_uring_params *parameters = &ring.parameters;
    if (flags & RING_USER_MEMORY) { /* Each address is the last word of its structure. */
        ((uint64_t *)(&parameters->cq_off + 1))[-1] =
            (uintptr_t)(ring.rings = ring_map(4096, -1, 0));
        ((uint64_t *)(&parameters->sq_off + 1))[-1] =
            (uintptr_t)(ring.entries = ring_map(4096, -1, 0));
    }
    ring.fd = (int)syscall(SYS_io_uring_setup, count, parameters);
    if (ring.fd < 0 || flags & RING_USER_MEMORY)
        return ring;
    ring.rings_size = flags & RING_NO_ARRAY
                          ? parameters->cq_off.cqes +
                                parameters->cq_entries * (flags & IORING_SETUP_CQE32 ? 32 : 16)
                          : parameters->sq_off.array + parameters->sq_entries * 4;
    ring.entries_size = (size_t)parameters->sq_entries * (flags & IORING_SETUP_SQE128 ? 128 : 64);
    ring.rings = ring_map(ring.rings_size, ring.fd, IORING_OFF_SQ_RING);
    ring.entries = ring_map(ring.entries_size, ring.fd, IORING_OFF_SQES);
    return ring;
}

static inline void ring_close(struct ring *ring)
{
    munmap(ring->entries, ring->entries_size);
    munmap(ring->rings, ring->rings_size);
    close(ring->fd);
}

/* Where there is an array, the entries are used from the last to the first. */
static inline void ring_queue(struct ring *ring, struct io_uring_sqe entry)
{
    const struct io_uring_params *parameters = &ring->parameters;
    unsigned mask = parameters->sq_entries - 1, tail = *ring_word(ring, parameters->sq_off.tail);
    unsigned index = (parameters->flags & RING_NO_ARRAY ? tail : ~tail) & mask;
    memcpy(ring->entries + (size_t)index * (parameters->flags & IORING_SETUP_SQE128 ? 128 : 64),
           &entry, sizeof entry);
    if (!(parameters->flags & RING_NO_ARRAY))
        ring_word(ring, parameters->sq_off.array)[tail & mask] = index;
    *ring_word(ring, parameters->sq_off.tail) = tail + 1;
    ring->queued++;
}

static inline long ring_enter(const struct ring *ring, unsigned submitted, unsigned awaited)
{
    return syscall(SYS_io_uring_enter, ring->fd, submitted, awaited,
                   ring->enter_flags | (awaited ? IORING_ENTER_GETEVENTS : 0), NULL, 0);
}

static inline void ring_submit(struct ring *ring, unsigned awaited)
{
    if (ring_enter(ring, ring->queued, awaited) != ring->queued)
        abort();
    ring->queued = 0;
}

/* It makes no call, unless `may_wait`. */
static inline struct completion ring_reap(struct ring *ring, int may_wait)
{
    const struct io_uring_params *parameters = &ring->parameters;
    unsigned head = *ring_word(ring, parameters->cq_off.head);
    while (head == *ring_word(ring, parameters->cq_off.tail))
        if (may_wait)
            ring_enter(ring, 0, 1);
    size_t place = (size_t)(head & (parameters->cq_entries - 1)) *
                   (parameters->flags & IORING_SETUP_CQE32 ? 32 : 16);
    struct completion completion =
        *(struct completion *)(ring->rings + parameters->cq_off.cqes + place);
    *ring_word(ring, parameters->cq_off.head) = head + 1;
    return completion;
}

static inline int ring_run(struct ring *ring, struct io_uring_sqe entry)
{
    ring_queue(ring, entry);
    ring_submit(ring, 1);
    return ring_reap(ring, 1).res;
}

static inline struct io_uring_sqe ring_transfer(int opcode, int fd, const void *bytes,
                                                unsigned length, uint64_t offset)
{
    return (struct io_uring_sqe){.opcode = opcode,
                                 .fd = fd,
                                 .addr = (uintptr_t)bytes,
                                 .len = length,
                                 .off = offset,
                                 .user_data = offset};
}

static inline long ring_register(const struct ring *ring, unsigned opcode, const void *argument,
                                 unsigned count)
{
    return syscall(SYS_io_uring_register, ring->fd, opcode, argument, count);
}
