#include "tracer/sample/usage.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

/* The shorter the period, the fewer files share the bytes that came from storage in it. */
#define BUSY_PERIOD (10 * MILLISECOND)
#define QUIET_PERIOD (50 * MILLISECOND)
#define TITLE_PERIOD SECOND

/* A task that makes no calls is read only for the sake of a report on the way. */
#define IDLE_TASK_PERIOD (2 * SECOND)

#define LONGEST_TURN (500 * MICROSECOND) /* Stopped tasks may be waiting. */

enum { TIME_PER_EFFORT = 200 };

enum counter { RUNNING, QUEUED, BYTES_READ, BYTES_WRITTEN, COUNTERS };

/* The process's own files are quicker to reach, but add up its threads and its reaped children. */
static int open_counters(const struct tracee *task, const char *name)
{
    struct proc_path path = task->process->is_one_task
                                ? proc_path(task->tid, name)
                                : proc_thread_path(task->process->pid, task->tid, name);
    return open(path.text, O_RDONLY | O_CLOEXEC);
}

int usage_open_storage(const struct tracee *task)
{
    return open_counters(task, "io");
}

static bool read_times(const struct tracee *task, uint64_t counters[COUNTERS])
{
    struct schedule_times times;
    int fd = open_counters(task, "schedstat");
    bool known = procfs_read_schedule(fd, &times);
    if (fd >= 0)
        close(fd);
    if (known) {
        counters[RUNNING] = times.running;
        counters[QUEUED] = times.queued;
    }
    return known;
}

static bool read_storage(int fd, uint64_t counters[COUNTERS])
{
    char bytes[320] = "";
    if (fd < 0)
        return false;
    bool known = read(fd, bytes, sizeof bytes - 1) > 0;
    close(fd);
    if (known) {
        counters[BYTES_READ] = proc_number(&(struct buffer){.bytes = bytes}, "read_bytes", 10);
        counters[BYTES_WRITTEN] = proc_number(&(struct buffer){.bytes = bytes}, "write_bytes", 10);
    }
    return known;
}

void usage_skip_past(struct tracee *task, bool storage_too)
{
    read_times(task, task->usage.counted);
    if (storage_too)
        read_storage(usage_open_storage(task), task->usage.counted);
    task->process->workers_are_old = storage_too;
    task->usage.stops = task->usage.held_time = 0;
}

void usage_forget_workers(struct thread_group *process)
{
    MAP_FOR_EACH (entry, &process->ring_workers)
        free(entry->value);
    map_free(&process->ring_workers);
}

/*
 * io_uring's workers are threads that cannot be traced, and fetch for the process. One that has
 * ended takes its figures with it, but only after some idle seconds.
 */
static void add_workers(struct tracee *task, struct event *event)
{
    struct thread_group *process = task->process;
    struct number_list tids;
    struct map still_there = {0};
    struct buffer name = {0};
    if (!task->space->async || !proc_list(process->pid, "task", &tids))
        return;
    for (size_t i = 0; i < tids.count; i++) {
        uint64_t now[COUNTERS],
            *counted = map_remove(&process->ring_workers, (uint64_t)tids.items[i]);
        if (!counted &&
            procfs_read(proc_thread_path(process->pid, tids.items[i], "comm").text, &name) &&
            strncmp(name.bytes, "iou-", 4) == 0)
            counted = allocate(COUNTERS, sizeof *counted);
        if (!counted)
            continue;
        map_put(&still_there, (uint64_t)tids.items[i], counted);
        if (!read_storage(open(proc_thread_path(process->pid, tids.items[i], "io").text,
                               O_RDONLY | O_CLOEXEC),
                          now))
            continue;
        for (enum counter counter = BYTES_READ; counter <= BYTES_WRITTEN; counter++) {
            event->args[counter] +=
                process->workers_are_old ? 0 : now[counter] - MIN(counted[counter], now[counter]);
            counted[counter] = now[counter];
        }
    }
    usage_forget_workers(process);
    process->ring_workers = still_there;
    process->workers_are_old = false;
    buffer_free(&name);
    free(tids.items);
}

static struct event count_usage(struct tracee *task, const uint64_t counters[COUNTERS],
                                uint32_t known, int64_t now)
{
    struct task_usage *usage = &task->usage;
    struct event event = {.kind = EVENT_USAGE,
                          .flags = KNOWN_TIME | USAGE_HAS_STOPS | known,
                          .tid = task->tid,
                          .pid = task->process->pid,
                          .time = now};

    for (enum counter i = 0; i < COUNTERS; i++) {
        event.args[i] = counters[i] > usage->counted[i] ? counters[i] - usage->counted[i] : 0;
        usage->counted[i] += event.args[i];
    }
    add_workers(task, &event);
    event.usage.stops = usage->stops;
    event.usage.held_time = usage->held_time;
    usage->stops = usage->held_time = 0;
    usage->read_at = now;
    usage->call_time = task->call.event.time;
    return event;
}

static struct event take_usage(struct tracee *task, int storage_fd, int64_t now)
{
    uint64_t counters[COUNTERS] = {0};
    uint32_t known = read_times(task, counters) ? USAGE_HAS_TIMES : 0;
    known |= read_storage(storage_fd, counters) ? USAGE_HAS_STORAGE : 0;
    return count_usage(task, counters, known, now);
}

void usage_send_totals(struct consumer *consumer, struct tracee *task, const uint64_t totals[4],
                       int64_t now)
{
    struct event event = count_usage(task, totals, USAGE_HAS_TIMES | USAGE_HAS_STORAGE, now);
    consumer->event(consumer, &event);
}

void usage_send(struct consumer *consumer, struct tracee *task, int storage_fd, int64_t now)
{
    struct event event = take_usage(task, storage_fd, now);
    consumer->event(consumer, &event);
}

/* The workers of a server are forks of one program, and say in their titles what they are. */
static bool read_new_title(struct tracee *task, struct buffer *title, int64_t now)
{
    if (task->tid != task->process->pid || now - task->usage.titled_at < TITLE_PERIOD)
        return false;
    task->usage.titled_at = now;
    procfs_read(proc_path(task->tid, "cmdline").text, title);
    while (title->size && (!title->bytes[title->size - 1] || title->bytes[title->size - 1] == ' '))
        title->size--;
    uint64_t hash = XXH3_64bits(buffer_string(title), title->size);
    bool changed = title->size && hash != task->usage.title_hash;
    task->usage.title_hash = hash;
    return changed;
}

static void send_with_title(struct consumer *consumer, struct tracee *task, int64_t now)
{
    struct buffer title = {0};
    struct event event = take_usage(task, usage_open_storage(task), now);
    event.attachment_count = read_new_title(task, &title, now);
    event.attachments = &(struct attachment){
        .type = ATTACH_STRING, .slot = SLOT_COMMAND, .size = title.size, .data = title.bytes};
    consumer->event(consumer, &event);
    buffer_free(&title);
}

/* Where one turn cannot read them all, those that have waited longest must not be left out. */
static int by_last_reading(const void *left, const void *right)
{
    const struct tracee *const *a = left, *const *b = right;
    return descending((uint64_t)(*b)->usage.read_at, (uint64_t)(*a)->usage.read_at);
}

int64_t usage_tick(struct consumer *consumer, const struct tracees *tracees, int64_t now)
{
    int64_t began = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID), spent = 0;
    ARRAY(struct tracee *) due = {0};
    bool busy = false;
    MAP_FOR_EACH (entry, &tracees->tasks) {
        struct tracee *task = entry->value;
        bool active = task->call.event.time != task->usage.call_time;
        busy |= active;
        if (!task->usage.read_at) /* Most tasks end before they are worth a reading. */
            task->usage.read_at = now;
        else if (!task->held && !task->exiting &&
                 (active || now - task->usage.read_at >= IDLE_TASK_PERIOD))
            ARRAY_PUSH(due, task);
    }
    ARRAY_SORT(due, by_last_reading);
    for (size_t i = 0; i < due.count && spent < LONGEST_TURN; i++) {
        send_with_title(consumer, due.items[i], tracees_now(tracees));
        spent = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began;
    }
    free(due.items);
    return now + MAX(busy ? BUSY_PERIOD : QUIET_PERIOD, spent * TIME_PER_EFFORT);
}

struct schedule_times usage_of_tracer(const struct tracees *tracees)
{
    struct schedule_times times = {0};
    procfs_read_schedule(tracees->waiter.schedule_fd, &times);
    times.running = (uint64_t)clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    return times;
}

void usage_send_own(struct consumer *consumer, const struct tracees *tracees,
                    struct schedule_times since)
{
    struct schedule_times now = usage_of_tracer(tracees);
    struct event event = {.kind = EVENT_USAGE, .flags = USAGE_HAS_TIMES};
    event.usage.cpu_time = now.running - since.running;
    event.usage.run_queue_time = now.queued - MIN(since.queued, now.queued);
    consumer->event(consumer, &event);
}
