/*
 * From faults and present pages to first reads and first writes.
 *
 * A sample does not say which of the two a fault was. But a shared mapping is write-protected, so a
 * write to an absent page faults twice at one instruction: once for the page, and once for leave.
 */
#include "tracer/capture/emit.h"
#include "tracer/pages/state.h"

#include <unistd.h>

enum { WAS_READ = 1, WAS_WRITTEN = 2, ID_SHIFT = 2 };

static uint64_t page_of(uint64_t address)
{
    return address & -(uint64_t)getpagesize();
}

static unsigned history_of(const struct touch_space *space, const struct followed_mapping *mapping,
                           uint64_t page)
{
    uintptr_t entry = (uintptr_t)map_get(&space->touched, page);
    return entry >> ID_SHIFT == mapping->id ? entry & (WAS_READ | WAS_WRITTEN) : 0;
}

static void remember(struct touch_space *space, const struct followed_mapping *mapping,
                     uint64_t page, bool write)
{
    uintptr_t entry = mapping->id << ID_SHIFT | history_of(space, mapping, page) |
                      (write ? WAS_WRITTEN : WAS_READ);
    map_put(&space->touched, page, (void *)entry);
}

static void send_touch(struct pages *pages, const struct tracee *task, int64_t time,
                       uint64_t address, uint64_t length, bool write)
{
    struct event event = {.kind = EVENT_TOUCH,
                          .flags = KNOWN_TIME,
                          .tid = task->tid,
                          .pid = task->process->pid,
                          .time = time,
                          .touch = {address, length, write}};
    emit_event(pages->capture, &event);
}

static void send_fault(struct pages *pages, const struct tracee *task, const struct fault *fault,
                       bool write)
{
    send_touch(pages, task, fault->time + pages->tracees->clock_origin, page_of(fault->address),
               (uint64_t)getpagesize(), write);
}

static void take_fault(struct pages *pages, const struct fault *fault)
{
    struct tracee *task = task_by_tid(pages->tracees, (pid_t)fault->tid);
    struct touch_space *space = task && !task->held ? task->space->touches : NULL;
    if (!space)
        return;
    uint64_t page = page_of(fault->address);
    struct fault *earlier = map_remove(&space->undecided, fault->tid);
    bool is_second_half = earlier && earlier->ip == fault->ip && page_of(earlier->address) == page;
    if (earlier && !is_second_half)
        send_fault(pages, task, earlier, false);
    free(earlier);

    const struct followed_mapping *mapping = followed_from(space, page);
    if (!mapping || page < mapping->start || page >= mapping->exact_end)
        return;
    unsigned history = history_of(space, mapping, page);
    if (!history) {
        remember(space, mapping, page, false);
        if (mapping->shared)
            map_put(&space->undecided, fault->tid,
                    memcpy(allocate(1, sizeof *fault), fault, sizeof *fault));
        else
            send_fault(pages, task, fault, false);
    } else if (mapping->shared && !(history & WAS_WRITTEN) &&
               (is_second_half || pagemap_is_written(space->pagemap, page))) {
        remember(space, mapping, page, true);
        send_fault(pages, task, fault, true);
    }
}

static int compare_faults(const void *left, const void *right)
{
    int64_t a = ((const struct fault *)left)->time, b = ((const struct fault *)right)->time;
    return (a > b) - (a < b);
}

void touches_take_faults(struct pages *pages)
{
    pages->batch.count = 0;
    if (faults_collect(pages))
        emit_warning(pages->capture,
                     "pages were touched too fast to see every fault: all are counted, "
                     "but the order and the thread of some are not known");
    ARRAY_SORT(pages->batch, compare_faults);
    for (size_t i = 0; i < pages->batch.count; i++)
        take_fault(pages, &pages->batch.items[i]);
}

/* A fault that is old enough, or whose page is about to go, was a read. */
void touches_decide(struct pages *pages, struct space *space, int64_t before, uint64_t start,
                    uint64_t end)
{
    SPACE_FOR_EACH (task, space) {
        struct fault *fault = map_get(&space->touches->undecided, (uint32_t)task->tid);
        if (!fault || (fault->time + pages->tracees->clock_origin >= before &&
                       (fault->address < start || fault->address >= end)))
            continue;
        send_fault(pages, task, fault, false);
        free(map_remove(&space->touches->undecided, (uint32_t)task->tid));
    }
}

void touches_take_span(struct pages *pages, struct tracee *task,
                       const struct followed_mapping *mapping, struct page_span span)
{
    struct touch_space *space = task->space->touches;
    bool write = span.written && mapping->shared;
    uint64_t size = (uint64_t)getpagesize(), first = span.start;
    int64_t now = tracees_now(pages->tracees);
    for (uint64_t page = span.start; page <= span.end; page += size) {
        if (page < span.end &&
            !(history_of(space, mapping, page) & (write ? WAS_WRITTEN : WAS_READ | WAS_WRITTEN))) {
            remember(space, mapping, page, write);
            continue;
        }
        if (first < page)
            send_touch(pages, task, now, first, page - first, write);
        first = page + size;
    }
}
