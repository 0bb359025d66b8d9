/* The queues of io_uring and of AIO in a task's memory, which the tracer and the stub both read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct address_range {
    uint64_t start, end;
};

/* io_uring_sqe, as far as it matters here. */
struct uring_entry {
    uint8_t opcode, flags;
    uint16_t priority;
    int32_t fd;
    uint64_t offset, address;
    uint32_t length, operation_flags;
    uint64_t user_data;
    uint32_t unused;
    uint32_t file_index; /* Where a new file is registered, plus one; or splice's source. */
    uint64_t more[2];
};

enum uring_entry_flag {
    ENTRY_FIXED_FILE = 1 << 0,
    ENTRY_DRAINS = 1 << 1,
    ENTRY_LINKS = 3 << 2,
    ENTRY_LINKS_PAST_FAILURE = 1 << 3,
    ENTRY_SKIPS_SUCCESS = 1 << 6,
};

enum { URING_CLOSE = 19, URING_ENTER_REGISTERED = 1 << 4 };

struct uring_completion {
    uint64_t user_data;
    int32_t result;
    uint32_t flags;
};

/* iocb and io_event. */
struct aio_entry {
    uint64_t user_data;
    uint32_t key, operation_flags;
    uint16_t opcode, priority;
    int32_t fd;
    uint64_t address, length, offset, more[2];
};

struct aio_completion {
    uint64_t user_data, entry;
    int64_t result, unused;
};

/* Addresses. AIO has only the second half, and `sq_array` may be 0. */
struct queue_layout {
    uint64_t sq_head, sq_tail, sq_array, sqes;
    uint64_t cq_tail, cqes;
    uint32_t sq_count, cq_count;
    uint16_t sqe_size, cqe_size;
    bool is_aio;
};

/* io_uring's positions run on, and AIO's go round. */
static inline uint32_t completions_between(const struct queue_layout *layout, uint32_t from,
                                           uint32_t to)
{
    return layout->is_aio ? (to + layout->cq_count - from) % layout->cq_count : to - from;
}

static inline uint32_t completion_size(const struct queue_layout *layout)
{
    return layout->is_aio ? sizeof(struct aio_completion) : sizeof(struct uring_completion);
}

struct known_queue {
    uint64_t key; /* AIO's context, or ring_key(); 0 while its calls have to stop. */
    uint32_t id;
    uint32_t cq_cursor; /* The completions before it have been logged. */
    struct queue_layout layout;
    struct address_range memory[3];
};

/* A registered ring's number means something only to one task, which `owner` stands for. */
static inline uint64_t ring_key(uint64_t number, uint64_t owner)
{
    return UINT64_C(1) << 63 | owner << 32 | (uint32_t)number;
}

/*
 * A copy of `count` entries of a queue, from position `first` on. They follow it. AIO's
 * submissions have no positions, and their addresses come before them.
 */
struct queue_batch {
    uint32_t queue, first, count, unused;
};

_Static_assert(sizeof(struct uring_entry) == 64 && sizeof(struct aio_entry) == 64, "the kernel's");
