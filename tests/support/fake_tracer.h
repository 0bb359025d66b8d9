/* Sends a report the events of a live tracer. A suite takes start() and end() for its own. */
#pragma once

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include "stctrace/analysis.h"
#include "stctrace/event_builder.h"
#include "tests/support/shell.h"

static struct event_builder builder;
static struct sink *sink;
static struct consumer *outputs;
static uint32_t host;
static int64_t now;

static inline struct event *begin(enum event_kind kind, int tid)
{
    struct event *event = builder_begin(&builder, kind);
    event->host = host;
    event->tid = tid;
    event->pid = 1;
    event->flags = KNOWN_TIME;
    event->time = now += 1000;
    return event;
}

static inline void send(void)
{
    outputs->event(outputs, &builder.event);
}

/* One process with threads 1 and 2. */
static inline void start_trace(const char *host_name)
{
    if (!outputs)
        outputs = fan_out_open(&sink, 1, NULL);
    begin(EVENT_START, 0)->start.promises = PROMISES_OF_A_TRACER;
    builder_attach_string(&builder, ATTACH_STRING, SLOT_HOST, host_name);
    send();
    begin(EVENT_TASK, 1);
    send();
    struct event *thread = begin(EVENT_TASK, 2);
    thread->task.creator_tid = 1;
    thread->task.clone_flags = CLONE_THREAD | CLONE_FILES | CLONE_VM;
    send();
}

static inline void start(void)
{
    struct failure failure = {0};
    enter_scratch();
    cr_assert(freopen("summary", "w", stderr));
    sink = analysis_open(
        &(struct analysis_options){
            .report = true, .folder = "out", .tables = true, .policies = "lru"},
        &failure);
    start_trace("one");
}

static inline void end(void)
{
    builder_free(&builder);
    leave_scratch();
}

static inline struct event *call(int tid, enum call_id id, int fd, int64_t result, uint32_t flags)
{
    struct event *event = begin(EVENT_CALL, tid);
    event->call = id;
    event->flags |= KNOWN_ARGUMENTS | KNOWN_RESULT | flags;
    event->args[0] = (uint64_t)fd;
    event->args[2] = (uint64_t)result;
    event->result = result;
    return event;
}

static inline void called(int tid, enum call_id id, int fd, int64_t result, uint32_t flags)
{
    call(tid, id, fd, result, flags);
    send();
}

static inline void entered(int tid, enum call_id id, int fd)
{
    call(tid, id, fd, 0, 0)->kind = EVENT_ENTER;
    builder.event.flags &= ~(uint32_t)KNOWN_RESULT;
    send();
}

/* A file's inode is the letter after its slash. */
static inline void attach_file(int slot, const char *path, uint64_t size, uint64_t generation)
{
    struct file_identity identity = {
        IDENTITY_INODE | IDENTITY_MODE | IDENTITY_SIZE | IDENTITY_GENERATION,
        .inode = (uint64_t)path[1], .generation = generation, .mode = S_IFREG, .size = size};
    builder_attach_string(&builder, ATTACH_NAME, slot, path);
    builder_attach(&builder, ATTACH_IDENTITY, slot, &identity, sizeof identity);
}

static inline void opened(int tid, const char *path, int flags, int fd, uint64_t size,
                          uint32_t event_flags)
{
    call(tid, CALL_openat, AT_FDCWD, fd, event_flags)->args[2] = (uint64_t)flags;
    attach_file(SLOT_RESULT, path, size, 0);
    send();
}
