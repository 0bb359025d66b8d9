/* What the files of this folder share. */
#pragma once

#include "tracer/async/async.h"

struct request {
    TAILQ_ENTRY(request) link;
    struct request *next_namesake, *previous_namesake; /* A ring of those with the same key. */
    uint64_t key;                                      /* By which its completion names it. */
    struct request_tag tag;
    uint64_t chain;        /* The id of the first of those that it is linked with. */
    uint32_t position;     /* In io_uring's queue. */
    uint32_t file_index;   /* As in its entry, if it makes a file. */
    int64_t success;       /* The result that it has if no completion comes. */
    bool quiet;            /* It has a completion only if it fails. */
    bool outlives_failure; /* Those that are linked to it run even if it fails. */
    bool shown;            /* It has events. */
    bool needs_look;       /* What it does has to be seen before the program's next call. */
    struct event_builder builder;
};

TAILQ_HEAD(request_list, request);

/* io_uring_params. */
struct ring_parameters {
    uint32_t sq_count, cq_count, flags, unused[7];
    struct {
        uint32_t head, tail, mask, count, flags, dropped, array, unused;
        uint64_t user_address;
    } sq;
    struct {
        uint32_t head, tail, mask, count, overflow, cqes, flags, unused;
        uint64_t user_address;
    } cq;
};

struct request_queue {
    uint32_t id;
    int views;
    bool is_aio;
    bool adopted;    /* It is older than the trace, and its memory has not been looked at yet. */
    bool unreadable; /* Its requests are only counted, as missed. */
    uint64_t inode;
    struct ring_parameters parameters;
    int first_fixed_file;          /* 0 until it has one. */
    uint32_t sq_cursor, cq_cursor; /* All before them has been taken. */
    struct request_list pending, quiet;
    struct map by_key;
    size_t pending_count, awaited_looks;
    uint64_t overwritten; /* Completions that were lost, and whose requests are still pending. */
};

/* What the warnings count. */
enum async_doubt {
    DOUBT_OVERWRITTEN,
    DOUBT_MISSED,
    DOUBT_POLLED,
    DOUBT_UNKNOWN_LAYOUT,
    DOUBT_UNKNOWN_OPCODE,
    DOUBT_NAMESAKES,
    DOUBT_INFERRED,
    DOUBT_COUNT
};

struct async {
    struct capture *capture;
    void (*catch_up)(void *);
    void *catch_up_context;
    struct map queues, rings_by_inode, registered_rings;
    uint32_t queue_count;
    uint64_t request_count;
    bool fixed_range_taken[FIXED_FILE_RANGES];
    struct request_list spare;
    struct buffer submissions, completions;
    uint64_t doubts[DOUBT_COUNT];
};

/* A task that is at work on a queue, and when. */
struct queue_visit {
    struct async *async;
    struct request_queue *queue;
    struct tracee *task;
    int64_t time;
};

/* requests.c: from submission to completion. */
struct request *request_begin(const struct queue_visit *visit, enum call_id call, uint64_t key);
void request_submit(const struct queue_visit *visit, struct request *request, bool binds_now);
void request_complete(const struct queue_visit *visit, uint64_t key, int64_t result, bool is_last);
void requests_withdraw(const struct queue_visit *visit, uint64_t first_id, uint64_t end_id);
void requests_infer_successes(const struct queue_visit *visit, int64_t submitted_before);
void requests_abandon(const struct queue_visit *visit, uint32_t sq_head);
void requests_free(struct request_list *list);

/* queues.c */
struct request_queue *queue_create(struct async *async, bool is_aio);
struct queue_view *view_create(struct tracee *task, struct request_queue *queue);
void view_read_completions(const struct queue_visit *visit, const struct queue_view *view);
void view_end(struct async *async, struct tracee *task, struct queue_view *view, bool readable);
uint32_t read_position(struct tracee *task, uint64_t address);

static inline struct queue_view *next_view(const struct tracee *task, struct queue_view *view)
{
    const struct async_space *space = task->space->async;
    size_t place = view ? (size_t)(view - space->views.items) + 1 : 0;
    return space && place < space->views.count ? &space->views.items[place] : NULL;
}

#define VIEW_FOR_EACH(view, task)                                                                  \
    for (struct queue_view * (view) = next_view(task, NULL); (view); (view) = next_view(task, view))

/* rings.c: io_uring's rings. Returns the one that the task's call names, or NULL. */
struct queue_view *ring_of_call(struct async *async, struct tracee *task);
bool ring_locate(struct async *async, struct tracee *task, struct queue_view *view);
void ring_after_setup(struct async *async, struct tracee *task, int fd);
void ring_after_register(struct async *async, struct tracee *task, int64_t result);
void ring_read_submissions(const struct queue_visit *visit, const struct queue_view *view);
void ring_take_submissions(const struct queue_visit *visit, uint32_t first,
                           const struct uring_entry *entries, uint32_t count);

/* Counts what the kernel has taken up to `head` without our seeing it. */
void ring_note_head(const struct queue_visit *visit, uint32_t head);

/* fixed_files.c */
int fixed_file(const struct queue_visit *visit, uint32_t slot);
void fixed_file_register(const struct queue_visit *visit, uint32_t slot, int fd);
void fixed_file_is_socket(const struct queue_visit *visit, uint32_t slot);
void fixed_files_adopt(const struct queue_visit *visit, char *fdinfo);
void fixed_files_release(struct async *async, const struct request_queue *queue);

/* The slot's descriptor in the range that begins at `first`, or -1 if no ring has such a slot. */
static inline int slot_in_range(int first, uint32_t slot)
{
    return slot < FIXED_FILES_OF_A_RING ? first + (int)slot : -1;
}

/* uring_requests.c. `chain` starts as zeros, and is carried from each entry to the next. */
struct chain {
    uint64_t id;
    bool changes_fixed_files;
};

void uring_submit(const struct queue_visit *visit, const struct uring_entry *entry,
                  uint32_t position, struct chain *chain);

/* The request's event has its result, and is about to be sent. */
void uring_add_outcome(const struct queue_visit *visit, struct request *request);

/* aio.c */
struct queue_view *aio_of_call(struct async *async, struct tracee *task);
void aio_read_submissions(const struct queue_visit *visit);
void aio_take_submissions(const struct queue_visit *visit, const uint64_t *addresses,
                          const struct aio_entry *entries, uint32_t count);
