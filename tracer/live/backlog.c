#include "tracer/live/backlog.h"

#include "stctrace/event_batch.h"

enum { MAX_BATCHES = (64 << 20) / BATCH_SIZE };

struct backlog {
    struct consumer entrance, *next;
    struct buffer batches[MAX_BATCHES], spare;
    size_t first, count;
    bool busy, overflowed;
};

static void deliver_oldest(struct backlog *backlog)
{
    struct buffer *oldest = &backlog->batches[backlog->first];
    batch_deliver(oldest, backlog->next);
    buffer_free(&backlog->spare);
    backlog->spare = *oldest;
    *oldest = (struct buffer){0};
    backlog->first = (backlog->first + 1) % MAX_BATCHES;
    backlog->count--;
}

static void take_event(struct consumer *entrance, const struct event *event)
{
    struct backlog *backlog = (struct backlog *)entrance;
    if (!backlog->count && !backlog->busy) {
        backlog->next->event(backlog->next, event);
        return;
    }
    size_t end = (backlog->first + backlog->count) % MAX_BATCHES;
    if (backlog->count &&
        batch_add(&backlog->batches[(end + MAX_BATCHES - 1) % MAX_BATCHES], event))
        return;
    if (backlog->count == MAX_BATCHES)
        deliver_oldest(backlog);
    backlog->batches[end] = backlog->spare;
    backlog->spare = (struct buffer){0};
    batch_begin_with(&backlog->batches[end], event);
    backlog->count++;
}

struct backlog *backlog_create(struct consumer *next)
{
    struct backlog *backlog = allocate(1, sizeof *backlog);
    backlog->entrance.event = take_event;
    backlog->next = next;
    return backlog;
}

struct consumer *backlog_entrance(struct backlog *backlog)
{
    return &backlog->entrance;
}

/* Once it is full, waiting saves nothing and copying costs more. So it is emptied, busy or not. */
bool backlog_tick(struct backlog *backlog, bool busy)
{
    backlog->overflowed = busy && (backlog->overflowed || backlog->count == MAX_BATCHES);
    backlog->busy = busy && !backlog->overflowed;
    if (backlog->count && !backlog->busy)
        deliver_oldest(backlog);
    return backlog->count && !backlog->busy;
}

void backlog_deliver_all(struct backlog *backlog)
{
    while (backlog && backlog->count)
        deliver_oldest(backlog);
}

void backlog_destroy(struct backlog *backlog)
{
    if (!backlog)
        return;
    for (size_t i = 0; i < MAX_BATCHES; i++)
        buffer_free(&backlog->batches[i]);
    buffer_free(&backlog->spare);
    free(backlog);
}
