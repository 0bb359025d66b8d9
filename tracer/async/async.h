/*
 * Requests to io_uring and AIO. Submissions are read as the call that makes them begins, and
 * completions whenever a call could lead to their being overwritten or unmapped.
 *
 * Every function here does nothing if `async` is NULL.
 */
#pragma once

#include "tracer/arch/queue.h"
#include "tracer/capture/state.h"

/* One queue as an address space has it. */
struct queue_view {
    struct request_queue *queue; /* NULL if this place is free. */
    struct known_queue known;
    int number;         /* By which a call last named the ring. */
    pid_t registrar;    /* The task to which that number means something; 0 for a descriptor. */
    unsigned misses;    /* Searches for its memory that have failed. */
    bool located;       /* Its layout is known. */
    bool may_be_logged; /* Its calls need no stop. */
    bool changed;       /* Since the fast path was last told. */
};

struct async_space {
    ARRAY(struct queue_view) views;
};

/* NULL if no output has a use for requests. */
struct async *async_create(struct capture *capture);
void async_destroy(struct async *async);

/* Has to send every call that has been logged so far: a completion may be of one of those. */
void async_set_catch_up(struct async *async, void (*catch_up)(void *), void *context);

static inline bool is_queue_call(enum call_id call)
{
    return syscall_row(call)->operation == OP_QUEUE ||
           syscall_row(call)->operation == OP_ASYNC_SETUP;
}

/* At any call's entry stop, before all else. Returns whether a view has been withdrawn. */
bool async_before_call(struct async *async, struct tracee *task);

/* For a queue call: before its EVENT_ENTER could be sent, and after its EVENT_CALL has been. */
void async_on_entry(struct async *async, struct tracee *task);
void async_on_exit(struct async *async, struct tracee *task, int64_t result);

/* The same for a call that was logged. Each is a struct queue_batch that cannot be trusted. */
struct logged_batch {
    const void *bytes;
    size_t size;
};

void async_take_completions(struct async *async, struct tracee *task, struct logged_batch batch,
                            int64_t time);
void async_take_submissions(struct async *async, struct tracee *task, struct logged_batch batch,
                            int64_t time);
void async_settle(struct async *async, struct tracee *task, int64_t result);

/* Nothing more will be seen of the task's space. Its memory is read a last time if it still can be.
 */
void async_end_space(struct async *async, struct tracee *task, bool readable);
void async_free_space(struct async *async, struct async_space *space);

/* Sends the warnings about what was lost or assumed. */
void async_finish(struct async *async);

/* The opcodes of io_uring that need only a known descriptor, and those that need nothing. */
void uring_sort_opcodes(const struct needs *needs, uint64_t *plain, uint64_t *ignored);
