#include "tracer/live/backlog.h"

#include <sys/mman.h>

#include "stctrace/event_batch.h"

enum { ROOM = 64 << 20, KEPT_ROOM = 2 << 20, MAX_BATCHES = ROOM / BATCH_SIZE };

struct backlog {
    struct consumer entrance, *next;
    char *room; /* In huge pages: faults on small ones would cost more than the copying. */
    struct buffer batches[MAX_BATCHES];
    size_t first, count;
    bool busy, overflowed;
};

static void deliver_oldest(struct backlog *backlog)
{
    batch_deliver(&backlog->batches[backlog->first], backlog->next);
    size_t used = ++backlog->first * BATCH_SIZE;
    backlog->first %= MAX_BATCHES;
    if (--backlog->count)
        return;
    if (used > KEPT_ROOM)
        madvise(backlog->room + KEPT_ROOM, ROOM - KEPT_ROOM, MADV_DONTNEED);
    backlog->first = 0;
}

static bool has_room(struct backlog *backlog)
{
    if (backlog->room)
        return true;
    char *room = mmap(NULL, ROOM, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return backlog->busy = false;
    madvise(room, ROOM, MADV_HUGEPAGE);
    backlog->room = room;
    return true;
}

static bool keep(struct backlog *backlog, const struct event *event)
{
    size_t end = (backlog->first + backlog->count) % MAX_BATCHES;
    if (backlog->count &&
        batch_add(&backlog->batches[(end + MAX_BATCHES - 1) % MAX_BATCHES], event))
        return true;
    if (packed_size(event) > BATCH_SIZE || !has_room(backlog))
        return false;
    if (backlog->count == MAX_BATCHES)
        deliver_oldest(backlog);
    backlog->batches[end] = (struct buffer){backlog->room + end * BATCH_SIZE, 0, BATCH_SIZE};
    backlog->count++;
    return batch_add(&backlog->batches[end], event);
}

static void take_event(struct consumer *entrance, const struct event *event)
{
    struct backlog *backlog = (struct backlog *)entrance;
    if ((backlog->count || backlog->busy) && keep(backlog, event))
        return;
    backlog_deliver_all(backlog);
    backlog->next->event(backlog->next, event);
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
    if (backlog && backlog->room)
        munmap(backlog->room, ROOM);
    free(backlog);
}
